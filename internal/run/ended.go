package run

import (
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// endedItem is the first item of a run that another's end has started.
type endedItem struct {
	Run      string            `json:"run"`
	Workflow string            `json:"workflow"`
	Revision int64             `json:"revision"`
	Status   string            `json:"status"`
	Error    *node.Error       `json:"error"`
	Output   node.Item         `json:"output"`
	Input    node.Item         `json:"input"`
	Cache    node.Item         `json:"cache"`
	Labels   map[string]string `json:"labels"`
	URL      string            `json:"url"`
	// Truncated names the members that were too large for one item, and are null or short.
	Truncated []string `json:"truncated,omitempty"`
}

// announceEnd fires the triggers that watch for the run's end.
func (f *finalizer) announceEnd() {
	if f.changed && f.tx.HasEndWatchers() {
		f.run.Data = f.state.encode()
	}
	f.tx.AnnounceEnd(f.run, f.state.Causes)
}

// describeEnd makes the item that tells of a run's end.
func (lc Lifecycle) describeEnd(tx *coord.Tx, run *store.Run) node.Item {
	r, state, id := &tx.Store.Reader, stateOf(run), ids.FormatRun(run.ID)
	item := endedItem{
		Run: id, Workflow: run.Workflow, Revision: run.Revision, Status: run.Status.String(), Error: state.Error, Output: state.Output,
		Input: readValue(r, run.ID, state.Input), Cache: readCache(r, run, state), Labels: labelsOf(state), URL: lc.AppURL + "/runs/" + id,
	}
	encoded := rawjson.Marshal(item)
	if len(encoded) > node.MaxBytes && item.Error != nil {
		item.Error, item.Truncated = brief(item.Error), append(item.Truncated, "error")
		encoded = rawjson.Marshal(item)
	}
	for len(encoded) > node.MaxBytes {
		name, largest := "input", &item.Input
		if len(item.Output) > len(item.Input) {
			name, largest = "output", &item.Output
		}
		*largest, item.Truncated = nil, append(item.Truncated, name)
		encoded = rawjson.Marshal(item)
	}
	return encoded
}

// readCache returns a run's cache within a transaction, where no plan may be loaded.
func readCache(r *store.Reader, run *store.Run, state *runState) node.Item {
	if state.Cache != nil {
		return readValue(r, run.ID, state.Cache)
	}
	if revision := r.Revision(run.Workflow, run.Revision); revision != nil {
		if cache, ok := rawjson.Field(revision.Definition, "cache"); ok {
			return cache
		}
	}
	return node.Item("{}")
}
