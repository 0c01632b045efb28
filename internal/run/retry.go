package run

import (
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A failure suspends a run's waits, stops its children and releases its locks.
// A retry reopens all of that, except beneath a scope whose lock was released.
// There, nothing is due until the scope has its lock again, and then the
// branches are gone through once more.

// kindLock is the kind of the wait for a lock that a failure has released.
const kindLock = "lock"

// retry has a failed or stopped run go on: now, or when all its waits have been closed.
func (f *finalizer) retry() {
	if f.state.Tidy == 0 {
		f.revive()
	} else {
		f.state.Retrying = true
	}
	f.tidy()
}

func (f *finalizer) revive() {
	f.run.Status, f.run.Ended = store.Running, 0
	f.state.Error, f.state.Stopped, f.state.Retrying, f.state.Tidy = nil, false, false, 1
	f.state.ScopesFirst, f.state.Retried = f.state.Unlocked > 0, f.tx.Store.Next()
}

func (f *finalizer) withdrawn(row *store.Branch) bool {
	return row.State == store.Withdrawn || coord.InWithdrawnScope(f.run, row, f.tx.Store.Branch)
}

func (f *finalizer) put(row *store.Branch, b *branch) {
	row.Data = b.encode()
	f.tx.Store.PutBranch(row)
}

func (f *finalizer) suspend(row *store.Branch) {
	switch row.State {
	case store.Holding:
		f.releaseLock(row)
	case store.Open, store.Delivered:
		if f.withdrawn(row) || f.isRelock(row) {
			f.remove(row)
		} else {
			f.tx.Suspend(row)
		}
	}
}

func (f *finalizer) isRelock(row *store.Branch) bool {
	if f.state.Unlocked == 0 {
		return false
	}
	b, _ := decodeBranch(row)
	return b.Wait != nil && b.Wait.Relock != 0
}

func (f *finalizer) releaseLock(row *store.Branch) {
	b, _ := decodeBranch(row)
	if b.Scope == nil || b.Scope.Lock == "" {
		return
	}
	if b.Scope.holdsLock() {
		f.tx.Release(b.Scope.Lock)
		f.state.Unlocked++
	}
	b.Scope.LockState = lockReleased
	f.put(row, b)
}

func (f *finalizer) reopen(row *store.Branch) {
	if f.withdrawn(row) || f.state.ScopesFirst && row.State != store.Holding {
		return
	}
	f.renewBound(row)
	switch {
	case f.lacksLock(row.Parent):
		f.keepBack(row)
	case row.State == store.Holding:
		f.reopenScope(row)
	case row.State == store.Suspended:
		if b, _ := decodeBranch(row); row.Due == 0 && b.Wait != nil { // it may have been kept back
			row.Due = store.Sooner(row.Deadline, b.Wait.Remind)
		}
		f.tx.Reopen(row)
	case row.State != store.Open && row.Due == 0:
		row.Due = f.tx.Now
		f.tx.Store.PutBranch(row)
	}
}

// renewBound follows the new deadline of a scope around a branch. Scopes are reopened before what is beneath them.
func (f *finalizer) renewBound(row *store.Branch) {
	if !store.Passed(row.Bound, f.tx.Now) {
		return
	}
	if parent := f.tx.Store.Branch(store.BranchID{Run: row.Run, N: row.Parent}); parent != nil {
		row.Bound = store.Sooner(parent.Bound, parent.Deadline)
		f.tx.Store.PutBranch(row)
	}
}

// lacksLock reports whether a scope or round, or one around it, is without its lock.
func (f *finalizer) lacksLock(n int64) bool {
	if n == 0 || f.state.Unlocked == 0 {
		return false
	}
	lacks, known := f.unlocked[n]
	if !known {
		if row := f.tx.Store.Branch(store.BranchID{Run: f.run.ID, N: n}); row != nil {
			b, _ := decodeBranch(row)
			lacks = b.Scope != nil && b.Scope.LockState != lockHeld || f.lacksLock(row.Parent)
		}
		set(&f.unlocked, n, lacks)
	}
	return lacks
}

// keepBack keeps a branch from falling due.
func (f *finalizer) keepBack(row *store.Branch) {
	if row.Due == 0 {
		return
	}
	row.Due = 0
	if b, _ := decodeBranch(row); b.Wait != nil && b.Wait.Calling {
		b.Wait.Calling = false // so that the run does not count as running meanwhile
		f.state.Calls--
		row.Data = b.encode()
	}
	f.tx.Store.PutBranch(row)
}

func (f *finalizer) reopenScope(row *store.Branch) {
	b, _ := decodeBranch(row)
	s := b.Scope
	if s != nil && s.RetryTimeout > 0 && store.Passed(row.Deadline, f.tx.Now) {
		row.Deadline, row.Due = f.tx.Now+s.RetryTimeout, 0
	}
	switch {
	case b.Round != nil && b.Round.Live == 0 && row.Due == 0: // its result has yet to be tested
		row.Due = f.tx.Now
		f.tx.Store.PutBranch(row)
	case s == nil || s.LockState == lockAwaited:
	case s.LockState == lockReleased:
		s.LockState, row.Due = lockAwaited, 0
		f.put(row, b)
		f.awaitLock(row, b)
	case row.Due == 0 && s.canStart():
		row.Due = store.Sooner(row.Deadline, f.tx.Now)
		f.tx.Store.PutBranch(row)
	case row.Due == 0 && row.Deadline != 0:
		row.Due = row.Deadline
		f.tx.Store.PutBranch(row)
	}
}

// awaitLock opens a wait beside a scope, at the back of its lock's wait list.
func (f *finalizer) awaitLock(row *store.Branch, b *branch) {
	f.state.Last++
	f.state.Branches++
	wait := &store.Branch{
		BranchID: store.BranchID{Run: f.run.ID, N: f.state.Last}, Parent: row.Parent, Bound: row.Bound, State: store.Open, Kind: kindLock,
		Data: (&branch{nodeRef: b.nodeRef, Since: f.tx.Now, Wait: &waiting{Relock: row.N}}).encode(),
	}
	f.tx.Open(wait, coord.Ask{Request: node.Request{Acquire: &node.Acquire{Key: b.Scope.Lock, Limit: max(b.Scope.LockLimit, 1)}}})
}
