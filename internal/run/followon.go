package run

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/store"
)

const (
	// followOnTime is the longest that a commit waits for turns.
	followOnTime = 2 * time.Millisecond
	// followOnPause is how many of a workflow's runs are left to the dispatcher after a turn of it was slow or of no use.
	followOnPause = 32
	// followOnsPerCore is how many turns are worth another goroutine.
	followOnsPerCore = 16
)

// followOn is a run whose only wait a transaction has ended. It holds copies, since its turn may outlast the transaction.
type followOn struct {
	run   store.Run
	row   *store.Branch
	slots *workflowSlots
	// turn is the result, or nil if the run is left to the dispatcher.
	turn atomic.Pointer[turn]
}

// FollowOn gives the runs whose waits a transaction has ended their next turn in that same transaction, which saves
// each a commit and a read. The turns execute beside the writer, which waits for them only briefly. A run whose
// turn is not ready by then is stored as due, like any other, so no sender ever waits for a slow script.
func (rn *Runner) FollowOn(tx *coord.Tx) {
	candidates := rn.followOnCandidates(tx)
	if len(candidates) == 0 || !tx.Store.TakeExtras() {
		return
	}
	rn.executeFollowOns(candidates, tx.Now)
	for _, c := range candidates {
		switch t := c.turn.Load(); {
		case t == nil || tx.Store.Full():
		case !tx.Store.Affords(t.footprint()):
			c.slots.followOnPause.Store(followOnPause)
		case t.commit(tx) != nil:
			tx.Store.OnCommit(t.report)
		}
	}
}

// executeFollowOns returns when all turns are ready or their time is up. None begins after that.
func (rn *Runner) executeFollowOns(candidates []*followOn, now int64) {
	count, done := int64(len(candidates)), make(chan struct{})
	var taken, ready atomic.Int64
	defer taken.Store(count)
	for range min(runtime.GOMAXPROCS(0), 1+len(candidates)/followOnsPerCore) {
		go func() {
			for i := taken.Add(1) - 1; i < count; i = taken.Add(1) - 1 {
				candidates[i].turn.Store(rn.executeFollowOn(candidates[i], now))
				if ready.Add(1) == count {
					close(done)
				}
			}
		}()
	}
	select {
	case <-done:
	case <-realtime.NewTimer(followOnTime).C:
	}
}

func (rn *Runner) followOnCandidates(tx *coord.Tx) (candidates []*followOn) {
	for _, id := range tx.Delivered {
		run, row := tx.Store.Run(id.Run), tx.Store.Branch(id)
		if run == nil || !run.Status.Live() || run.Withdrawn > 0 || row == nil || row.State != store.Delivered ||
			row.Parent != 0 || len(row.Outcome) >= LargeBytes || tx.Store.Workflow(run.Workflow).IsPaused() {
			continue
		}
		slots := rn.slotsOf(run.Workflow)
		if slots.followOnPause.Load() > 0 {
			slots.followOnPause.Add(-1)
		} else if slots.quickTurnsLeft.Load() <= 0 {
			candidates = append(candidates, &followOn{run: *run, row: row, slots: slots})
		}
	}
	return candidates
}

// executeFollowOn returns a sealed turn. Whatever goes wrong, it leaves to the turn that the dispatcher will give the run.
func (rn *Runner) executeFollowOn(c *followOn, now int64) *turn {
	// The store does not have the run's other rows as the transaction has left them, so there must be none.
	state, err := decodeState(&c.run)
	if err != nil || state.Branches != 1 || state.Rounds != 0 || state.Tidy != 0 {
		return nil
	}
	began := realtime.Now()
	defer func() {
		if realtime.Since(began) > followOnTime {
			c.slots.followOnPause.Store(followOnPause)
		}
	}()
	t, err := rn.newTurn(context.Background(), &c.run, state)
	if err != nil {
		return nil
	}
	defer t.release()
	t.now = now
	if t.guard(func() { t.execute(t.load([]*store.Branch{c.row})) }) != nil || t.slots.large {
		return nil
	}
	return t
}
