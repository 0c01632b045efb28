package engine

import (
	"math"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// caretakerPage is how many rows a caretaker reads at a time.
const caretakerPage = 200

// caretaker changes a run from within a transaction, where no node may run: it
// ends it, and closes, reopens or removes its branches. One row says that they
// can no longer run, and the rest follows over as many commits as it takes.
type caretaker struct {
	tx      *coord.Tx
	run     *store.Run
	state   *runState
	changed bool
	refs    references
}

// care returns a caretaker for a run, whose state starts anew if it is damaged.
func care(tx *coord.Tx, run *store.Run) *caretaker {
	state, err := decodeState(run)
	if err != nil {
		state.Final = "its stored record is damaged"
	}
	return &caretaker{tx: tx, run: run, state: state, changed: true}
}

func (k *caretaker) save() {
	if k.refs.write(k.tx.Tx, k.run.ID); k.changed {
		k.run.Data = rawjson.Marshal(k.state)
	}
	k.tx.PutRun(k.run)
}

func (k *caretaker) setStatus() {
	if k.run.Status = store.Waiting; k.state.Calls > 0 || store.Passed(k.run.Due, k.tx.Now) {
		k.run.Status = store.Running
	}
}

// end ends a live run, and tells whoever started it.
func (k *caretaker) end(status store.Status, at int64) {
	k.run.Status, k.run.Ended, k.run.Due = status, max(at, k.run.Started), 0
	if status != store.Succeeded || k.run.Withdrawn > 0 {
		k.state.Tidy = 1
		k.tidy()
	}
	outcome := coord.By(node.Done, k.state.Output)
	switch status {
	case store.Failed:
		outcome = coord.Outcome{Error: k.state.Error}
	case store.Cancelled:
		outcome = coord.Outcome{Error: node.Errorf(node.ErrCancelled, "the run %s was cancelled", formatRun(k.run.ID))}
	}
	if k.state.Parent.N != 0 {
		k.finalize("its failure went to the run that called it")
		k.tx.Return(k.state.Parent, outcome)
	}
	if k.state.Claim != 0 {
		k.finalize("its queue's consumer tries the element again")
		k.tx.Settle(k.state.Claim, k.run, outcome.Error)
	}
}

func (k *caretaker) finalize(reason string) {
	if k.run.Status == store.Failed {
		k.state.Final, k.changed = reason, true
	}
}

// tidy brings the run's branches in line with its status, as far as the transaction has room.
func (k *caretaker) tidy() {
	k.changed = true
	for k.state.Tidy != 0 && !k.tx.Full() {
		rows, more := k.tx.Branches(k.run.ID, k.state.Tidy-1, caretakerPage)
		for _, row := range rows {
			if k.tx.Full() {
				more = true
				break
			}
			k.tidyRow(row)
			k.state.Tidy = row.N + 1
		}
		if !more {
			k.state.Tidy = 0
		}
	}
	switch {
	case k.state.Tidy != 0:
		k.run.Due = k.tx.Now
	case k.run.Status.Live():
		k.run.Due = k.tx.NextBranchDue(k.run.ID, 0)
		k.setStatus()
	default:
		k.run.Due = 0
	}
}

func (k *caretaker) tidyRow(row *store.Branch) {
	switch {
	case k.run.Status.Live():
		if row.State == store.Suspended && coord.Reachable(k.run, row, k.tx.Branch) {
			k.tx.Reopen(row)
		}
	case k.run.Status != store.Failed:
		k.remove(row)
	case row.State == store.Holding:
		if b, _ := decodeBranch(row); b.Scope != nil && b.Scope.Lock != "" {
			k.finalize("its failure released a lock")
			k.tx.Release(b.Scope.Lock)
			b.Scope.Lock = ""
			row.Data = rawjson.Marshal(b)
			k.tx.PutBranch(row)
		}
	case k.tx.Suspend(row):
		k.finalize("its failure cancelled a child run")
	}
}

func (k *caretaker) reapScope(id store.BranchID) {
	k.changed = true
	if row := k.tx.Branch(id); row != nil {
		k.reap(row)
	}
}

// reap removes a branch after all that are beneath it, and reports whether it had the room.
func (k *caretaker) reap(row *store.Branch) bool {
	for after, more := int64(0), row.State == store.Holding || row.State == store.Withdrawn; more; {
		var children []*store.Branch
		children, more = k.tx.Children(row.BranchID, after, caretakerPage)
		for _, child := range children {
			if after = child.N; k.tx.Full() || !k.reap(child) {
				return false
			}
		}
	}
	k.remove(row)
	return true
}

// remove deletes a branch, and gives back all that it holds.
func (k *caretaker) remove(row *store.Branch) {
	k.tx.DeleteBranch(*row)
	k.tx.Withdraw(row)
	if row.State == store.Withdrawn {
		k.run.Withdrawn--
		return
	}
	// What a damaged record refers to goes when the run does.
	b, _ := decodeBranch(row)
	if b.Round == nil {
		k.state.Branches--
	} else {
		k.state.Rounds--
	}
	if b.Wait != nil && b.Wait.Calling {
		k.state.Calls--
	}
	if b.Scope != nil && b.Scope.Lock != "" {
		k.tx.Release(b.Scope.Lock)
	}
	k.refs.add(b.Refs, -1)
	for _, l := range b.lists() {
		if l.From < l.To {
			k.removeList(l.ID)
		}
	}
}

func (k *caretaker) removeList(id int64) {
	for _, row := range k.tx.Parts(k.run.ID, id) {
		stretch, _ := decode[struct{ Refs []int64 }]("a list", row.Data)
		k.refs.add(stretch.Refs, -1)
	}
	k.tx.DeleteParts(k.run.ID, id, math.MaxInt64)
}
