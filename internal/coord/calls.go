package coord

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// An outside call waits in the line of its lane until a server has a slot for
// it, and then in that server's own line. The server holds one lease on its
// whole line. A reply counts only while the call is still in that line, so a
// server that comes back after its lease has lapsed can write nothing stale.
const (
	// CallLines starts the name of every line of calls.
	CallLines = callPrefix
	// LaneLines starts the names of the lanes, and ServerLines those of the servers' lines.
	LaneLines   = callPrefix + "w"
	ServerLines = callPrefix + "x"

	// CallLease is how long a server keeps its calls without renewing.
	CallLease    = 10 * time.Second
	defaultWidth = 64
)

func (tx *Tx) awaitSlot(b *store.Branch, ask Ask) {
	hash := sha256.Sum256([]byte(ask.Call.Lane))
	lane := fmt.Sprintf("%s%x/%d", LaneLines, hash[:8], max(cmp.Or(ask.Call.Width, defaultWidth), 1))
	tx.join(b, Ask{Request: node.Request{Call: &node.Call{}}}, lane)
	tx.Lanes = append(tx.Lanes, lane)
}

// Width is how many calls of a lane one server makes at once.
func Width(lane string) int {
	_, text, _ := strings.Cut(lane, "/")
	width, _ := strconv.Atoi(text)
	return max(width, 1)
}

// ClaimCalls moves a lane's first calls into a server's line, and says whether more may wait.
func (tx *Tx) ClaimCalls(lane, server string, limit int) (claimed []*store.Branch, more bool) {
	rows, more := tx.Line(lane, store.Front, limit)
	for _, b := range rows {
		if !tx.receptive(b, tx.Now) {
			tx.unlink(b)
			continue
		}
		b.Line = server
		tx.PutBranch(b)
		claimed = append(claimed, b)
	}
	return claimed, more
}

// Reply delivers the outcome of a call, if the server still has it.
func (tx *Tx) Reply(id store.BranchID, server string, o Outcome) {
	switch b := tx.Branch(id); {
	case b == nil || b.Line != server:
	case tx.receptive(b, tx.Now):
		tx.Deliver(b, o)
	default:
		tx.unlink(b)
	}
}

// RenewCalls extends a server's lease.
func (tx *Tx) RenewCalls(server string) {
	tx.Save(server, &struct{}{}, tx.Now+CallLease.Microseconds())
}

// CallsOf lists the calls in a server's line.
func (tx *Tx) CallsOf(server string) (calls []*store.Branch) {
	for after := int64(store.Front); ; after = calls[len(calls)-1].Pos {
		rows, more := tx.Line(server, after, pageSize)
		if calls = append(calls, rows...); !more {
			return calls
		}
	}
}

// LoseCalls sends all of a server's calls back to be made again.
func (tx *Tx) LoseCalls(server string) {
	for _, b := range tx.CallsOf(server) {
		tx.Deliver(b, Outcome{Lost: true})
	}
	tx.Drop(server)
}

func (tx *Tx) lapseLease(server string) {
	if store.Load[struct{}](tx.Tx, server) != nil && store.Passed(tx.DueOf(server), tx.Now) {
		tx.LoseCalls(server)
	}
}
