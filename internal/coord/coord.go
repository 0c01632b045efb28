// Package coord holds the rules of what runs share: signals, queues, pacing
// lines, buffers, locks, child runs and outside calls. It owns the objects and
// wait lists named in kinds.go. It knows nothing of workflows' nodes or of what
// a branch carries: for those it has the small interface [Runs].
//
// A branch stops with an [Ask]. [Tx.Open] either stores its [Outcome] at once or
// adds it to a wait list, from which some later change delivers to it.
// Everything here runs inside the store's one writer, in plain Go, so no two
// rules ever interleave.
//
// An outcome only reserves what it hands over: an element, a signal, a group or
// a slot of a lock. The branch's next turn confirms that with [Tx.Accept]. If it
// never takes that turn, [Tx.Withdraw] puts the reservation back.
//
// Work that could be large stops when the transaction is full, and leaves an
// object that is due, which [Tx.Alarm] goes on with.
package coord

import (
	"context"
	"sync/atomic"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// pageSize is how many rows bulk work reads at a time.
const pageSize = 250

// Runs is what the rules need done to whole runs.
type Runs interface {
	// Launch stores a new run. It fails with a [*node.Error].
	Launch(tx *Tx, l Launch) (run int64, err error)
	// Cancel ends a child for good, whether it is live, stopped or failed.
	Cancel(tx *Tx, run int64)
	// Stop ends a live child whose parent has failed, so that Resume can take it up.
	Stop(tx *Tx, run int64)
	// Resume takes up a stopped or failed child. For one that has ended for good, it returns the outcome instead.
	Resume(tx *Tx, run int64) *Outcome
	// Origin describes the item that a branch holds, and is nil if the branch is damaged.
	Origin(tx *Tx, b *store.Branch) *Origin
}

// Launch is a run to start.
type Launch struct {
	Workflow string
	// Revision is 0 for the current one.
	Revision int64
	// Node is where it begins; empty is the first.
	Node  string
	Input node.Item
	// From, if set, has the run leave a buffer with Input, in place of the run of an earlier item.
	From *Origin
	// Ended, if set, is the run whose end it tells of, in place of Input.
	Ended *store.Run
	// Labels are those that it inherits, and Causes the triggers on the end of runs that have led to it.
	Labels map[string]string
	Causes []string
	// Seed stands in for the run's id in its idempotency keys.
	Seed  string
	Depth int
	// Parent is the run that calls it and, unless N is 0, the wait that its end goes to. Delivery is the queue elements that it settles.
	Parent   store.BranchID
	Delivery int64
}

// Tx applies the rules within one transaction.
type Tx struct {
	Store *store.Tx
	// Now is the engine's time for the whole transaction.
	Now    int64
	runs   Runs
	writer *Writer
	// DropsGroups is set while the waits of a run are withdrawn whose buffer groups are to go with it.
	DropsGroups bool

	// Lanes are those in which a call has begun to wait, EndedCalls the calls that nothing
	// waits for any more, and Offered the workers whose wait for an element is over.
	Lanes      []string
	EndedCalls []store.BranchID
	Offered    []int64
	// Delivered are the first waits that it has ended.
	Delivered []store.BranchID
}

// Writer commits changes under the rules.
type Writer struct {
	Store *store.Store
	Runs  Runs
	// current is used only by the store's one writing goroutine.
	current  *Tx
	watchers atomic.Pointer[knownWatchers]
}

// Rules returns the one [Tx] of a store's transaction.
func (w *Writer) Rules(tx *store.Tx) *Tx {
	if w.current == nil || w.current.Store != tx {
		w.current = &Tx{Store: tx, Now: tx.Now, runs: w.Runs, writer: w}
	}
	return w.current
}

// Finish returns the [Tx] of a transaction that has been committed, and lets go of it.
func (w *Writer) Finish(tx *store.Tx) *Tx {
	rules := w.Rules(tx)
	w.current = nil
	return rules
}

// Write is [store.Store.Write] under the rules.
func (w *Writer) Write(ctx context.Context, do func(*Tx) error) error {
	return w.WriteWith(ctx, store.Footprint{Incomplete: true}, do)
}

// WriteWith is [store.Store.WriteWith] under the rules.
func (w *Writer) WriteWith(ctx context.Context, footprint store.Footprint, do func(*Tx) error) error {
	return w.Enqueue(ctx, footprint, do).Wait()
}

// Enqueue is [store.Store.Enqueue] under the rules.
func (w *Writer) Enqueue(ctx context.Context, footprint store.Footprint, do func(*Tx) error) store.Pending {
	return w.Store.Enqueue(ctx, footprint, func(tx *store.Tx) error { return do(w.Rules(tx)) })
}
