package run

import (
	"cmp"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// Lifecycle starts and ends runs from within a transaction. It is the [coord.Runs] of the rules of shared state.
type Lifecycle struct {
	Store *store.Store
	// AppURL starts the address of a run's page.
	AppURL string
}

// Launch stores a run with one ready branch. Its first turn comes later, since no node may run in a transaction.
func (lc Lifecycle) Launch(tx *coord.Tx, l coord.Launch) (int64, error) {
	if !flow.IsName(l.Workflow) || !tx.Store.Workflow(l.Workflow).Exists() {
		return 0, refusal.NoWorkflow(l.Workflow)
	}
	current := tx.Store.Workflow(l.Workflow).Revision
	if l.Revision > current {
		return 0, noRevision(l.Workflow, l.Revision)
	}
	if l.Ended != nil {
		l.Input = lc.describeEnd(tx, l.Ended)
	}
	if len(l.Input) > MaxBatchBytes {
		return 0, node.Errorf(node.ErrFull, "the input is larger than 16 MiB")
	}
	run := &store.Run{ID: lc.Store.NewRunID(), Workflow: l.Workflow, Revision: cmp.Or(l.Revision, current), Started: tx.Now, Due: tx.Now}
	if l.From != nil {
		return run.ID, launchFromBuffer(tx, run, l.From, l.Input)
	}
	first := firstBranch(l.Node, l.Input, tx.Now)
	values := payloads{run: run.ID, state: &runState{
		Last: 1, Live: 1, Branches: 1, Input: first.Item.Value, Seed: l.Seed, Depth: l.Depth, Parent: l.Parent, Delivery: l.Delivery,
		Labels: l.Labels, Causes: l.Causes, Pinned: l.Revision != 0,
	}}
	row := &store.Branch{BranchID: store.BranchID{Run: run.ID, N: 1}, State: store.Ready, Due: tx.Now, Data: values.encodeBranch(first)}
	values.keepState()
	run.Data = values.state.encode()
	tx.Store.InsertRun(run)
	tx.Store.IndexLabels(run, nil, l.Labels)
	if l.Parent.Run != 0 {
		tx.Store.IndexLabels(run, nil, map[string]string{parentLabel: ids.FormatRun(l.Parent.Run)})
	}
	values.write(tx.Store)
	tx.Store.PutBranch(row)
	if tx.Store.Workflow(l.Workflow).IsPaused() {
		coord.UnlabelledRuns.Save(tx.Store, ids.FormatRun(run.ID), &struct{}{}, tx.Now)
	}
	return run.ID, nil
}

func noRevision(workflow string, revision int64) error {
	return node.Errorf(node.ErrNotFound, "the workflow %s has no revision %d", workflow, revision)
}

// Cancel ends a child for good.
func (Lifecycle) Cancel(tx *coord.Tx, id int64) {
	if run := tx.Store.Run(id); run != nil {
		f := newFinalizer(tx, run)
		f.state.DropsGroups = tx.DropsGroups
		f.cancel("the run that called it has gone on without it")
	}
}

// cancel ends a live run, or rules out the retry of one that has ended.
func (f *finalizer) cancel(reason string) {
	switch {
	case f.run.Status.Live():
		f.end(store.Cancelled, f.tx.Now)
		f.save()
	case f.retryable():
		f.giveUp(reason)
		f.save()
	}
}

// Stop ends a live child in a way that a retry of its parent undoes.
func (Lifecycle) Stop(tx *coord.Tx, id int64) {
	run := tx.Store.Run(id)
	if run == nil {
		return
	}
	switch f := newFinalizer(tx, run); {
	case run.Status.Live():
		f.state.Stopped = true
		f.end(store.Cancelled, tx.Now)
		f.save()
	case f.state.Retrying:
		f.state.Retrying = false
		f.save()
	}
}

// Resume takes up a stopped or failed child.
func (Lifecycle) Resume(tx *coord.Tx, id int64) *coord.Outcome {
	run := tx.Store.Run(id)
	if run == nil {
		return new(coord.Failure(node.Errorf(node.ErrNotFound,
			"the child run %s is past the retention time; another retry starts a new one", ids.FormatRun(id))))
	}
	switch f := newFinalizer(tx, run); {
	case run.Status.Live():
	case f.retryable():
		f.retry()
		f.save()
	default:
		return new(f.outcome())
	}
	return nil
}
