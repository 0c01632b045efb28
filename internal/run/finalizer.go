package run

import (
	"math"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// finalizerPage is how many rows a finalizer reads at a time.
const finalizerPage = 200

// finalizer changes a run from within a transaction, where no node may run: it
// ends it, and suspends, reopens or removes its branches. One row says that they
// can no longer run, and the rest follows over as many commits as it takes.
type finalizer struct {
	tx      *coord.Tx
	run     *store.Run
	state   *runState
	changed bool
	refs    references
	// unlocked says of each scope and round that has been asked about whether it is in a scope without its lock.
	unlocked map[int64]bool
}

// newFinalizer starts the run's state anew if it is damaged.
func newFinalizer(tx *coord.Tx, run *store.Run) *finalizer {
	return &finalizer{tx: tx, run: run, state: stateOf(run), changed: true}
}

func (f *finalizer) save() {
	f.refs.write(f.tx.Store, f.run.ID)
	if f.changed {
		f.run.Data = f.state.encode()
	}
	f.tx.Store.PutRun(f.run)
}

func (f *finalizer) setStatus() {
	f.run.Status = store.Waiting
	if f.state.Calls > 0 || store.Passed(f.run.Due, f.tx.Now) {
		f.run.Status = store.Running
	}
}

func (f *finalizer) retryable() bool { return f.state.retryable(f.run.Status) }

// end ends a live run, and tells whoever started it.
func (f *finalizer) end(status store.Status, at int64) {
	f.run.Status, f.run.Ended, f.run.Due = status, max(at, f.run.Started), 0
	if status != store.Succeeded || f.run.Withdrawn > 0 {
		f.state.Tidy, f.state.Suspending = 1, status == store.Failed || f.state.Stopped
		f.state.ScopesFirst = false
		f.tidy()
	}
	if f.state.Parent.N != 0 {
		f.tx.Return(f.state.Parent, f.outcome())
	}
	if f.state.Delivery != 0 {
		cause := f.state.Error
		if status == store.Cancelled {
			cause = f.cancelled()
		}
		if f.tx.Settle(f.state.Delivery, f.run, cause) && status == store.Failed {
			f.giveUp("its queue has taken the element back, for another attempt or as a dead letter")
		}
		f.state.Delivery, f.changed = 0, true
	}
	if !f.state.Stopped {
		f.announceEnd()
	}
}

func (f *finalizer) cancelled() *node.Error {
	return node.Errorf(node.ErrCancelled, "the run %s was cancelled", ids.FormatRun(f.run.ID))
}

// outcome is what the parent of an ended run gets.
func (f *finalizer) outcome() coord.Outcome {
	if f.run.Status == store.Succeeded {
		return coord.By(node.Done, f.state.Output)
	}
	cause := f.cancelled()
	if f.run.Status == store.Failed && f.state.Error != nil {
		cause = f.state.Error
	}
	o := coord.Failure(cause)
	if o.Error.Run == "" {
		o.Error.Run, o.Error.Workflow = ids.FormatRun(f.run.ID), f.run.Workflow
	}
	// How the child's own node would have tried again says nothing about trying the child again.
	o.RetryAfter, o.Permanent = 0, false
	if f.retryable() {
		o.Child = f.run.ID
	}
	return o
}

// giveUp rules out a retry, and removes what was kept for one.
func (f *finalizer) giveUp(reason string) {
	if f.state.Stopped && f.retryable() {
		f.announceEnd()
	}
	f.state.Final, f.state.Retrying = reason, false
	if !f.state.Suspending {
		f.state.Tidy = 1
	}
	f.tidy()
}

// tidy brings the run's branches in line with its status, as far as the transaction has room.
func (f *finalizer) tidy() {
	f.changed = true
	for f.state.Tidy != 0 && !f.tx.Store.Full() {
		rows, more := f.tx.Store.Branches(f.run.ID, f.state.Tidy-1, finalizerPage)
		for _, row := range rows {
			if f.tx.Store.Full() {
				more = true
				break
			}
			f.tidyRow(row)
			f.tx.Store.Spend(1)
			f.state.Tidy = row.N + 1
		}
		if !more {
			f.endPass()
		}
	}
	switch {
	case f.state.Tidy != 0:
		f.run.Due = f.tx.Now
		coord.UntidyRuns.Save(f.tx.Store, ids.FormatRun(f.run.ID), &struct{}{}, f.tx.Now)
	case f.run.Status.Live():
		f.run.Due = f.tx.Store.NextBranchDue(f.run.ID, 0)
		f.setStatus()
	default:
		f.run.Due = 0
	}
}

func (f *finalizer) tidyRow(row *store.Branch) {
	switch {
	case f.run.Status.Live():
		f.reopen(row)
	case f.state.Suspending || f.retryable(): // format 1 did not store Suspending
		f.suspend(row)
	default:
		f.remove(row)
	}
}

// endPass starts the pass over a run's branches that has to follow, if any does.
func (f *finalizer) endPass() {
	suspended, scopesOnly := f.state.Suspending, f.state.ScopesFirst
	f.state.Tidy, f.state.Suspending, f.state.ScopesFirst = 0, false, false
	if f.state.Retrying {
		f.revive()
	} else if scopesOnly || suspended && !f.retryable() {
		f.state.Tidy = 1
	}
}

func (f *finalizer) reapScope(id store.BranchID) {
	f.changed = true
	if row := f.tx.Store.Branch(id); row != nil {
		f.reap(row)
	}
}

// reap removes a branch after all that are beneath it, and reports whether it had the room.
func (f *finalizer) reap(row *store.Branch) bool {
	for after, more := int64(0), row.State == store.Holding || row.State == store.Withdrawn; more; {
		var children []*store.Branch
		children, more = f.tx.Store.Children(row.BranchID, after, finalizerPage)
		for _, child := range children {
			if f.tx.Store.Full() || !f.reap(child) {
				return false
			}
			after = child.N
		}
	}
	f.remove(row)
	return true
}

// remove deletes a branch, and gives back all that it holds.
func (f *finalizer) remove(row *store.Branch) {
	f.tx.Store.DeleteBranch(*row)
	f.withdraw(row)
	if row.State == store.Withdrawn {
		f.run.Withdrawn--
		return
	}
	// What a damaged record refers to goes when the run does.
	b, _ := decodeBranch(row)
	if b.Round == nil {
		f.state.Branches--
	} else {
		f.state.Rounds--
	}
	if b.Wait != nil && b.Wait.Calling {
		f.state.Calls--
	}
	if b.Wait != nil && b.Wait.Form != nil {
		f.keepReceipt(row, b.Wait)
	}
	if s := b.Scope; s != nil && s.holdsLock() {
		f.tx.Release(s.Lock)
	} else if s != nil && s.Lock != "" {
		f.state.Unlocked--
	}
	f.refs.add(b.Refs, -1)
	for _, l := range b.lists() {
		if l.From < l.To {
			f.removeList(l.ID)
		}
	}
}

// withdraw gives back what a branch holds. Its children drop their buffer groups if this run does.
func (f *finalizer) withdraw(row *store.Branch) {
	outer := f.tx.DropsGroups
	f.tx.DropsGroups = f.state.DropsGroups
	f.tx.Withdraw(row)
	f.tx.DropsGroups = outer
}

func (f *finalizer) removeList(id int64) {
	for _, row := range f.tx.Store.Parts(f.run.ID, id) {
		stretch, _ := decode[part]("a list", row.Data)
		f.refs.add(stretch.Refs, -1)
	}
	f.tx.Store.DeleteParts(f.run.ID, id, math.MaxInt64)
}
