package run

import (
	"context"

	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A run keeps its first and its latest steps. Each turn's steps are one row,
// and the rows in between are removed now and then. When they take too many bytes,
// the oldest lose their items, except those at the very start.
const (
	firstSteps  = 1000
	latestSteps = 9000
	cutEvery    = 500
	stepBytes   = 64 << 10
	runBytes    = 16 << 20
	// firstBytes at the start keep their items. stripBytes more than needed are stripped, so that it is seldom done.
	firstBytes = 1 << 20
	stripBytes = 1 << 20
)

// step is a stored [view.Step].
type step struct {
	Node   string `json:"n,omitempty"`
	Output string `json:"o,omitempty"`
	At     int64  `json:"t,omitempty"`
	// Took is how long before At the batch arrived.
	Took    int64       `json:"d,omitempty"`
	Items   []node.Item `json:"i,omitempty"`
	Cut     int         `json:"cut,omitempty"`
	Message string      `json:"m,omitempty"`
}

// history is what a turn adds to and cuts from its run's history.
type history struct {
	steps    []step
	bytes    int
	row      store.Steps
	cut      bool
	stripped []store.Steps
	// withURLs spares the work for a value that passes several nodes.
	withURLs map[*value]*value
	// failures are the events of the tries that have failed.
	failures [][]byte
}

type logLine struct{ node, message string }

// log keeps a node's message for its step, and for the server's log once the turn is committed.
func (t *turn) log(b *branch, message string) {
	message = clip.Text(message, maxMessageLength)
	t.logs = append(t.logs, logLine{b.Node, message})
	b.addLog(message)
}

func (b *branch) addLog(message string) {
	if b.Log != "" {
		message = b.Log + "\n" + message
	}
	b.Log = clip.Text(message, maxMessageLength)
}

func (t *turn) record(b *branch, output string, entries []entry) {
	s := step{Node: b.Node, Output: output, At: t.now, Took: t.now - b.Since, Cut: len(entries), Message: b.Log}
	t.history.bytes += len(s.Message)
	room := stepBytes
	for _, e := range entries {
		v := t.withFileURLs(e.Value)
		room -= v.size()
		if room < 0 {
			break
		}
		s.Items, s.Cut = append(s.Items, t.item(v)), s.Cut-1
		t.history.bytes += v.size()
	}
	t.history.steps = append(t.history.steps, s)
}

// withFileURLs gives the large inline files in a value their URLs, so that they do not keep it out of a step.
func (t *turn) withFileURLs(v *value) *value {
	if v.size() <= stepBytes {
		return v
	}
	if t.history.withURLs[v] == nil {
		item, err := t.runner.Files.ForHistory(context.Background(), t.item(v))
		t.read.Fail(err)
		set(&t.history.withURLs, v, &value{Inline: item})
	}
	return t.history.withURLs[v]
}

func (t *turn) sealHistory() {
	h, state := &t.history, t.state
	if len(h.steps) == 0 {
		return
	}
	h.row = store.Steps{First: state.Steps + 1, Last: state.Steps + int64(len(h.steps)), Data: h.encode()}
	// The cut ends among the rows that are stored already.
	upTo := state.Steps - latestSteps
	h.cut = upTo >= max(state.Cut, firstSteps)+cutEvery
	if h.cut {
		state.Cut = upTo
		state.HistoryBytes -= t.read.HistoryBytes(t.run, firstSteps, upTo)
	}
	state.Steps = h.row.Last
	state.HistoryBytes += int64(len(h.row.Data))
	if state.HistoryBytes > runBytes {
		t.stripHistory()
	}
}

// stripHistory drops the items and messages of the oldest stored steps until the history fits.
func (t *turn) stripHistory() {
	state, kept := t.state, firstBytes
	if state.Stripped == 0 {
		kept = 0
	}
	for more := true; more; {
		var rows []*store.Steps
		rows, more = t.read.History(t.run, state.Stripped, 16)
		for _, row := range rows {
			if state.HistoryBytes <= runBytes-stripBytes {
				return
			}
			state.Stripped = row.Last
			switch {
			case kept < firstBytes:
				kept += len(row.Data)
			case row.First <= firstSteps || row.Last > state.Cut: // the others are being cut
				data := withoutItems(row.Data)
				state.HistoryBytes -= int64(len(row.Data) - len(data))
				t.history.stripped = append(t.history.stripped, store.Steps{Last: row.Last, Data: data})
			}
		}
	}
}

func withoutItems(row []byte) []byte {
	steps, err := decode[[]step]("the history", row)
	if err != nil {
		return row // damage to its history must not fail a run
	}
	for i := range *steps {
		s := &(*steps)[i]
		s.Cut, s.Items, s.Message = s.Cut+len(s.Items), nil, ""
	}
	return rawjson.Marshal(steps)
}

func (t *turn) writeHistory(tx *store.Tx) {
	writeFailures(tx, t.run, t.state.Failures, t.history.failures...)
	if t.history.cut {
		tx.CutHistory(t.run, firstSteps, t.state.Cut)
	}
	for _, row := range t.history.stripped {
		tx.ReplaceHistory(t.run, row)
	}
	if t.history.row.Data != nil {
		tx.AddHistory(t.run, t.history.row)
	}
}
