package engine

import (
	"bytes"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
)

// seal encodes what the turn has changed, so that the one writer need not.
func (t *turn) seal() {
	for _, r := range t.touched {
		if t.refs.add(r.refs, -1); !r.gone {
			r.Data = t.encodeBranch(r.branch)
		}
	}
	switch t.ending {
	case store.Succeeded:
		t.state.Output = t.item(t.state.Result)
		fallthrough
	case store.Cancelled:
		t.state.Result, t.state.Cache = nil, nil
	}
	t.keepState()
	t.sealHistory()
	t.data = rawjson.Marshal(t.state)
}

// commit stores the turn and returns the run, unless the rows that it acted on have changed since it read them.
func (t *turn) commit(tx *coord.Tx) (run *store.Run) {
	if t.fresh {
		run = new(*t.seen)
		tx.InsertRun(run)
	} else if run = tx.Claim(t.seen); run == nil || t.overtaken(tx, run) {
		return nil
	}
	poked := run.Pokes != t.seen.Pokes
	run.Data, run.Withdrawn = t.data, run.Withdrawn+t.withdrawn
	t.write(tx.Tx)
	t.writeHistory(tx.Tx)
	t.writeRows(tx, run)

	for _, r := range t.expired {
		tx.Expire(r.stored, t.now)
	}
	k := caretaker{tx: tx, run: run, state: new(*t.state)}
	for _, effect := range t.effects {
		switch {
		case effect.open != nil:
			tx.Open(new(effect.open.Branch), *effect.open.ask)
		case effect.reap != nil:
			k.reapScope(effect.reap.BranchID)
		default:
			tx.Release(effect.unlock)
		}
	}

	if t.ending != store.Running {
		k.end(t.ending, t.now)
	} else {
		if poked || k.changed {
			run.Due = tx.NextBranchDue(run.ID, 0)
		}
		k.setStatus()
	}
	k.save()
	return run
}

// overtaken reports whether something else has ended or moved a wait that the turn has acted on.
func (t *turn) overtaken(tx *coord.Tx, run *store.Run) bool {
	for _, r := range t.expired {
		// A broadcast that is still on its way may have come before the deadline.
		if r.stored.Line != "" && tx.Sweeps() > 0 {
			if b := tx.Branch(r.BranchID); b != nil {
				tx.CatchUp(b)
			}
		}
	}
	if run.Pokes == t.seen.Pokes {
		return false
	}
	// Nothing but a turn changes a branch that is not an open wait.
	var waits []int64
	for _, r := range t.touched {
		if r.stored != nil && r.stored.State == store.Open {
			waits = append(waits, r.N)
		}
	}
	if len(waits) == 0 {
		return false
	}
	for _, now := range tx.BranchesByID(run.ID, waits) {
		was := t.rows[now.N].stored
		if now.State != was.State || now.Due != was.Due || now.Deadline != was.Deadline || !bytes.Equal(now.Request, was.Request) {
			return true
		}
	}
	return false
}

// writeRows stores the rows that need no opening, and finds when the run is next due.
func (t *turn) writeRows(tx *coord.Tx, run *store.Run) {
	var places int64
	if t.yields > 0 {
		places = tx.Skip(t.yields)
	}
	for _, r := range t.touched {
		switch {
		case r.gone && r.stored != nil:
			tx.DeleteBranch(*r.stored)
		case !r.gone && r.ask == nil:
			b := r.Branch
			if r.yielded > 0 {
				b.Pos = places + r.yielded
			} else if b.State == store.Holding {
				b.Pos = 0 // a scope's deadline comes before all else at that time
			}
			tx.PutBranch(&b)
		}
	}
	run.Due = t.unreadDue
	for _, r := range t.rows {
		if !r.gone {
			run.Due = store.Sooner(run.Due, r.Due)
		}
	}
}

// report tells the log and the observer of a turn that has been committed.
func (t *turn) report() {
	e := t.engine
	for _, line := range t.logs {
		e.log.Info(string(HideLinks([]byte(line.message))), "workflow", t.plan.Name, "run", formatRun(t.run), "node", line.node)
	}
	if cause := t.state.Error; t.ending == store.Failed {
		e.log.Warn("a run failed", "workflow", t.plan.Name, "run", formatRun(t.run), "node", cause.Node, "code", cause.Code, "error", string(HideLinks([]byte(cause.Message))))
	}
	if e.observe.Wake != nil {
		for _, r := range t.expired {
			e.observe.Wake(time.Duration(t.now-r.stored.Deadline) * time.Microsecond)
		}
	}
}
