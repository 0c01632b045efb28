package run

import (
	"bytes"
	"log/slog"
	"slices"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// seal encodes what the turn has changed, so that the one writer need not.
func (t *turn) seal() {
	for _, r := range t.touched {
		t.refs.add(r.refs, -1)
		if !r.gone {
			r.Data = t.encodeBranch(r.branch)
		}
	}
	switch t.ending {
	case store.Succeeded:
		t.state.Output = t.item(t.state.Result)
		fallthrough
	case store.Cancelled:
		t.state.Result = nil
	}
	t.keepState()
	t.sealHistory()
	t.data = t.state.encode()
}

// commit stores the turn and returns the run, unless what it acted on has changed since it was read.
func (t *turn) commit(tx *coord.Tx) (run *store.Run) {
	if t.now > tx.Now+store.ClockJump {
		return nil // the clock has been set back meanwhile
	}
	if t.served = t.now; t.early {
		t.served = tx.Now
	}
	if t.served < t.now {
		return nil // no wait ends before its time
	}
	if tx.Store.Workflow(t.seen.Workflow).IsPaused() && t.steps > 0 {
		return nil // only a start that has run no node may be stored
	}
	keys, confirmed := t.confirmKeys(tx)
	if !confirmed {
		return nil
	}
	if t.fresh {
		run = new(*t.seen)
		tx.Store.InsertRun(run)
	} else if run = tx.Store.CheckVersion(t.seen); run == nil || t.overtaken(tx, run) {
		return nil
	}
	poked := run.Pokes != t.seen.Pokes
	run.Data, run.Withdrawn = t.data, run.Withdrawn+t.withdrawn
	t.write(tx.Store)
	t.writeHistory(tx.Store)
	tx.Store.IndexLabels(run, t.indexedLabels, t.state.Labels)
	if keys != nil {
		tx.SaveKeys(keys)
	}
	t.writeRows(tx.Store, run)

	f := finalizer{tx: tx, run: run, state: new(*t.state)}
	t.applyEffects(&f)
	switch {
	case t.ending != store.Running:
		f.end(t.ending, t.now)
	case f.state.Tidy != 0:
		f.tidy()
	default:
		if poked || f.changed {
			run.Due = tx.Store.NextBranchDue(run.ID, 0)
		}
		f.setStatus()
	}
	f.save()
	return run
}

// applyEffects does what the turn has asked of shared state. A row that is not gone has been kept for a retry.
func (t *turn) applyEffects(f *finalizer) {
	for _, r := range t.expired {
		if r.gone {
			f.tx.Expire(r.stored, t.now)
		}
	}
	for _, effect := range t.effects {
		switch {
		case effect.open != nil:
			f.tx.Open(new(effect.open.Branch), *effect.open.ask)
		case effect.reap != nil:
			f.reapScope(effect.reap.BranchID)
		case effect.unlock != "":
			f.tx.Release(effect.unlock)
		case effect.closed != nil:
			writeReceipt(f.tx.Store, effect.closed.BranchID, *effect.receipt)
		case effect.accept.gone:
			f.tx.Accept(effect.accept.stored, *effect.outcome)
		}
	}
}

// overtaken reports whether something else has ended or moved a wait that the turn has acted on.
func (t *turn) overtaken(tx *coord.Tx, run *store.Run) bool {
	for _, r := range t.expired {
		// A broadcast that is still on its way may have come before the deadline.
		if r.stored.WaitList != "" && tx.Store.Backlogs() > 0 {
			if b := tx.Store.Branch(r.BranchID); b != nil {
				tx.CatchUp(b)
			}
		}
	}
	if run.Pokes == t.seen.Pokes {
		return false
	}
	if t.missedInScope(tx.Store) {
		return true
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
	for _, now := range tx.Store.BranchesByID(run.ID, waits) {
		was := t.rows[now.N].stored
		if now.State != was.State || now.Due != was.Due || now.Deadline != was.Deadline || now.WaitList != was.WaitList ||
			!bytes.Equal(now.Request, was.Request) {
			return true
		}
	}
	return false
}

// missedInScope reports whether the turn has timed out a scope without seeing what came before the deadline, such as a signal.
// Whatever comes later is due after that deadline, so the next turn does not miss anything.
func (t *turn) missedInScope(tx *store.Tx) bool {
	var deadline int64
	for _, r := range t.touched {
		if r.stored != nil && r.stored.State == store.Holding && store.Passed(r.stored.Deadline, t.now) {
			deadline = max(deadline, r.stored.Deadline)
		}
	}
	if deadline == 0 {
		return false
	}
	rows, _ := tx.DueBranches(t.run, store.Sooner(deadline, t.unreadDue)-1, turnRows) // from unreadDue on, it knows that it has left some
	return slices.ContainsFunc(rows, func(now *store.Branch) bool {
		was := t.rows[now.N]
		return was == nil || was.stored == nil || was.stored.Due != now.Due
	})
}

// writeRows stores the rows that need no opening, and finds when the run is next due.
func (t *turn) writeRows(tx *store.Tx, run *store.Run) {
	var positions int64
	if t.yields > 0 {
		positions = tx.Skip(t.yields)
	}
	for _, r := range t.touched {
		switch {
		case r.gone && r.stored != nil:
			tx.DeleteBranch(*r.stored)
		case !r.gone && r.ask == nil:
			b := r.Branch
			if r.yielded > 0 {
				b.Pos = positions + r.yielded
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

// lineHold is a pacing line that a node has asked to hold.
type lineHold struct {
	node  string
	line  node.Line
	until time.Time
}

// report tells the log and the observer of a turn that has been committed.
func (t *turn) report() {
	if len(t.logs)+len(t.holds) > 0 || t.ending == store.Failed {
		t.writeLog(t.runner.Log.With("workflow", t.plan.Name, "run", ids.FormatRun(t.run)))
	}
	if observe := t.runner.ObserveWake; observe != nil {
		for _, r := range t.expired {
			observe(time.Duration(t.served-r.stored.Deadline) * time.Microsecond)
		}
	}
}

func (t *turn) writeLog(log *slog.Logger) {
	withoutLinks := func(text string) string { return string(ids.HideLinks([]byte(text))) }
	for _, line := range t.logs {
		log.Info(withoutLinks(line.message), "node", line.node)
	}
	for _, hold := range t.holds {
		log.Warn("a line is held", "node", hold.node, "limiter", withoutLinks(coord.LimiterName(hold.line)),
			"key", withoutLinks(hold.line.Key), "until", hold.until.UTC().Format(time.RFC3339))
	}
	if cause := t.state.Error; t.ending == store.Failed {
		log.Warn("a run failed", "node", cause.Node, "code", cause.Code, "error", withoutLinks(cause.Message))
	}
}
