package coord

import (
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const maxChildDepth = 100

func (tx *Tx) startChild(b *store.Branch, ask Ask) {
	launch := Launch{
		Workflow: ask.Start.Workflow, Revision: int64(ask.Start.Revision), Input: ask.Start.Input, Seed: ask.Seed, Labels: ask.Labels, Causes: ask.Causes,
		Parent: store.BranchID{Run: b.Run},
	}
	// A child that nobody waits for holds nothing open, and so starts a new count.
	if ask.Start.Wait {
		launch.Parent, launch.Depth = b.BranchID, ask.Depth+1
	}
	if launch.Depth > maxChildDepth {
		tx.Deliver(b, Failure(node.Errorf(node.ErrFull, "calls are nested more than %d deep", maxChildDepth)))
		return
	}
	switch child, err := tx.runs.Launch(tx, launch); {
	case err != nil:
		o := Failure(err)
		o.Error.Workflow = launch.Workflow
		tx.Deliver(b, o)
	case ask.Start.Wait:
		b.Request = rawjson.Marshal(Ask{Child: child, Timeout: max(b.Deadline-tx.Now, 0), Renew: ask.Renew})
		tx.Store.PutBranch(b)
	default:
		tx.Deliver(b, By(node.Done, object("runId", rawjson.String(ids.FormatRun(child)))))
	}
}

// Return hands the end of a child run to the wait that started it, if that still stands.
func (tx *Tx) Return(parent store.BranchID, o Outcome) {
	if b := tx.Waiting(parent); b != nil {
		tx.Deliver(b, o)
	}
}

// resumeChild reopens the wait for a child, and has the child go on. If the wait has
// run out meanwhile, the child stays as it is until the timeout has been dealt with.
func (tx *Tx) resumeChild(b *store.Branch, ask Ask) {
	if ask.Timeout > 0 && (b.Deadline == 0 || ask.Renew && store.Passed(b.Deadline, tx.Now)) {
		b.Deadline = tx.Now + ask.Timeout
		b.Due = b.Deadline
	}
	tx.Store.PutBranch(b)
	if !InTime(b, tx.Now) {
		return
	}
	if ended := tx.runs.Resume(tx, ask.Child); ended != nil {
		tx.Deliver(b, *ended)
	}
}
