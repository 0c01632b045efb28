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

// An outside call is on the wait list of its lane until a server has a slot for
// it, and then among that server's in-flight calls. The server holds one lease
// on all of those. A reply counts only while the call is still among them, so a
// server that comes back after its lease has lapsed can write nothing stale.
const (
	// CallLists starts the name of every list of calls, waiting or in flight.
	CallLists = string(callLeases)
	// LaneLists starts the names of the lanes, and ServerLists those of the servers' in-flight calls.
	LaneLists   = string(laneLists)
	ServerLists = string(serverLists)

	// CallLease is how long a server keeps its calls without renewing.
	CallLease    = 10 * time.Second
	defaultWidth = 64
)

// Lane is what the name of a lane says. Each workflow has its own lane to a target.
type Lane struct {
	// Target stands for what the calls contend for, and Width is how many of them one server makes at once.
	Target string
	Width  int
	// Workflow is empty in a lane of format 1.
	Workflow string
}

// ParseLane reads the name of a lane.
func ParseLane(name string) Lane {
	hash, rest, _ := strings.Cut(name, "/")
	digits, workflow, _ := strings.Cut(rest, "/")
	width, _ := strconv.Atoi(digits)
	return Lane{Target: hash + "/" + digits, Width: max(width, 1), Workflow: workflow}
}

func laneName(call *node.Call, workflow string) string {
	hash := sha256.Sum256([]byte(call.Lane))
	width := max(cmp.Or(call.Width, defaultWidth), 1)
	return laneLists.name(fmt.Sprintf("%x/%d/%s", hash[:8], width, ShortID(workflow)))
}

func (tx *Tx) awaitSlot(b *store.Branch, ask Ask) {
	lane := laneName(ask.Call, tx.Store.Run(b.Run).Workflow)
	tx.join(b, Ask{Request: node.Request{Call: &node.Call{}}}, lane)
	tx.Lanes = append(tx.Lanes, lane)
}

// LeaseCalls makes a lane's first calls a server's in-flight calls, and says whether more may wait.
func (tx *Tx) LeaseCalls(lane, server string, limit int) (leased []*store.Branch, more bool) {
	rows, more := tx.Store.FirstWaiters(lane, limit)
	for _, b := range rows {
		if !tx.receptive(b, tx.Now) {
			tx.unlink(b)
			continue
		}
		if tx.isPaused(b) {
			tx.Deliver(b, Outcome{Lost: true}) // its next turn asks again
			continue
		}
		b.WaitList = server
		tx.Store.PutBranch(b)
		leased = append(leased, b)
	}
	return leased, more
}

// Reply delivers the outcome of a call, if the server still has it.
func (tx *Tx) Reply(id store.BranchID, server string, o Outcome) {
	switch b := tx.Store.Branch(id); {
	case b == nil || b.WaitList != server:
	case tx.receptive(b, tx.Now):
		tx.Deliver(b, o)
	default:
		tx.unlink(b)
	}
}

// leaseID is the id of a server's lease, which has the same name as its list.
func leaseID(server string) string { return strings.TrimPrefix(server, string(callLeases)) }

// RenewCalls extends a server's lease.
func (tx *Tx) RenewCalls(server string) {
	callLeases.Save(tx.Store, leaseID(server), &struct{}{}, tx.Now+CallLease.Microseconds())
}

// CallsOf lists a server's in-flight calls.
func (tx *Tx) CallsOf(server string) (calls []*store.Branch) {
	for after := int64(store.Front); ; after = calls[len(calls)-1].Pos {
		rows, more := tx.Store.Waiters(server, after, pageSize)
		calls = append(calls, rows...)
		if !more {
			return calls
		}
	}
}

// LoseCalls sends all of a server's calls back to be made again.
func (tx *Tx) LoseCalls(server string) {
	for _, b := range tx.CallsOf(server) {
		tx.Deliver(b, Outcome{Lost: true})
	}
	callLeases.Drop(tx.Store, leaseID(server))
}

func (tx *Tx) expireCallLease(id string) {
	if store.Passed(callLeases.Due(tx.Store, id), tx.Now) {
		tx.LoseCalls(callLeases.Name(id))
	}
}
