// Package coord holds the rules of what runs share: signals, queues, pacing
// lines, buffers, locks, child runs and outside calls.
//
// Each is a wait on shared state. A branch stops with an [Ask]; [Tx.Open] either
// stores its [Outcome] at once or stands it in a line, from which some later
// change delivers to it. Everything here runs inside the store's one writer, in
// plain Go, so no two rules ever interleave.
//
// An outcome only reserves what it hands over: an element, a signal or a place
// in a lock. It says how to put that back, which [Tx.Withdraw] does if the
// branch never takes its turn.
//
// Work that could be large stops when the transaction is full, and leaves an
// object that is due, which [Tx.Alarm] goes on with.
package coord

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// The first letters of the names of objects and lines, which are part of the
// stored format. The engine's own objects start with capitals.
const (
	bufferPrefix = "b"
	callPrefix   = "c"
	eventPrefix  = "e"
	claimPrefix  = "k"
	lockPrefix   = "l"
	pacePrefix   = "p"
	queuePrefix  = "q"
	leasePrefix  = "r"
	sweepPrefix  = "s"
	takersPrefix = "t"
	putterPrefix = "u"
	trashPrefix  = "x"
)

// pageSize is how many rows bulk work reads at a time.
const pageSize = 250

func numbered(prefix string, n int64) string { return prefix + strconv.FormatInt(n, 36) }

// Host is what the rules need of the engine.
type Host interface {
	// Launch stores a new run. It fails with a [*node.Error].
	Launch(tx *Tx, l Launch) (run int64, err error)
	// CancelRun cancels a run, unless it has ended.
	CancelRun(tx *Tx, run int64)
	// CallEnded says that nothing waits for an outside call any more.
	CallEnded(tx *Tx, id store.BranchID)
	// Offered says that a worker's wait for an element is over.
	Offered(tx *Tx, taker int64)
	// RunID is a run's id as users see it.
	RunID(run int64) string
}

// Launch is a run to start.
type Launch struct {
	Workflow string
	// Node is where it begins; empty is the first.
	Node  string
	Input node.Item
	// Seed stands in for the run's id in its idempotency keys.
	Seed  string
	Depth int
	// Parent is the wait that its end goes to, and Claim the elements that it settles.
	Parent store.BranchID
	Claim  int64
}

// Tx applies the rules within one transaction.
type Tx struct {
	*store.Tx
	Host Host
	// Lanes are those in which a call has begun to wait.
	Lanes []string
}

// Ask is a wait's request, with what the rules have noted on it.
type Ask struct {
	node.Request
	// Seed and Depth are for the child that a Start makes, which is Child.
	Seed  string `json:"seed,omitempty"`
	Depth int    `json:"depth,omitempty"`
	Child int64  `json:"child,omitempty"`
	// Arrived is when it joined a pacing line.
	Arrived int64 `json:"arrived,omitempty"`
	// Moved is the number of the latest move of its deadline.
	Moved int64 `json:"moved,omitempty"`
	// Receipt is what a worker acknowledges its element with, and Lease how long it has for that.
	Receipt string `json:"receipt,omitempty"`
	Lease   int64  `json:"lease,omitempty"`
}

// Outcome is how a wait ended.
type Outcome struct {
	node.Outcome
	Error *node.Error `json:"error,omitempty"`
	// Lost is a call whose server went away, and which has to be made again.
	Lost bool `json:"lost,omitempty"`

	// The rest is what was reserved. The values of Elements are in Value.
	// Kept is set if a signal for all runs came from the log, and so to this wait alone.
	Signal   int64            `json:"signal,omitempty"`
	ToOne    bool             `json:"toOne,omitempty"`
	Kept     bool             `json:"kept,omitempty"`
	Queue    int64            `json:"queue,omitempty"`
	Elements []*store.Element `json:"elements,omitempty"`
	Lock     string           `json:"lock,omitempty"`
}

func (o Outcome) reserves() bool {
	return o.Signal != 0 || len(o.Elements) > 0 || o.Lock != ""
}

// By is the outcome that names an output.
func By(output string, value node.Item) Outcome {
	return Outcome{Outcome: node.Outcome{Output: output, Value: value}}
}

func failure(err error) Outcome { return Outcome{Error: node.AsError(err)} }

// answer is the outcome of something that never waits.
func answer(value node.Item, err error) Outcome {
	if err != nil {
		return failure(err)
	}
	return By(node.Done, value)
}

// AskOf reads a branch's request. One that is missing or damaged asks for nothing.
func AskOf(b *store.Branch) (ask Ask) {
	if json.Unmarshal(b.Request, &ask) != nil {
		return Ask{}
	}
	return ask
}

// OutcomeOf reads a delivered branch's outcome.
func OutcomeOf(b *store.Branch) (o Outcome, err error) {
	if err := json.Unmarshal(b.Outcome, &o); err != nil {
		return Outcome{}, fmt.Errorf("the outcome of a wait is damaged: %w", err)
	}
	return o, nil
}

func object(key string, value node.Item) node.Item {
	return fmt.Appendf(nil, `{%s:%s}`, rawjson.String(key), value)
}

// Alarm does what an object has fallen due for.
func (tx *Tx) Alarm(name string) {
	rest := name[1:]
	switch name[:1] {
	case callPrefix:
		tx.lapseLease(name)
	case claimPrefix:
		tx.retryClaim(name)
	case lockPrefix:
		tx.serveLock(rest)
	case pacePrefix:
		tx.dropIdleLine(name)
	case queuePrefix:
		if q := store.Load[queue](tx.Tx, name); q != nil {
			tx.serve(q)
		}
	case leasePrefix:
		tx.expireLease(rest)
	case sweepPrefix:
		tx.sweep(rest)
	case trashPrefix:
		if shelf := store.Load[int64](tx.Tx, name); shelf != nil {
			tx.discard(*shelf)
		}
	default:
		tx.Fail(fmt.Errorf("the record %q is of no known kind", name))
	}
}

// damaged ends a wait whose request cannot be read, so that it holds up no line.
var damaged = failure(node.Errorf(node.ErrInternal, "the stored request of this wait is damaged"))
