package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// readRun returns a run. A state that is damaged reads as empty, with that as its error.
func readRun(r *store.Reader, id string) (*store.Run, *runState, error) {
	run := r.Run(parseRun(id))
	if run == nil {
		r.Fail(noRun(id))
		return nil, nil, r.Err()
	}
	return run, stateOf(run), nil
}

func stateOf(run *store.Run) *runState {
	state, err := decodeState(run)
	if err != nil {
		state.Error = node.Errorf(node.ErrInternal, "%v", err)
	}
	return state
}

func runView(run *store.Run, state *runState) Run {
	view := Run{
		ID: formatRun(run.ID), Workflow: run.Workflow, Revision: int(run.Revision), Status: run.Status.String(),
		Output: orNull(state.Output), Error: state.Error, StartedAt: store.Time(run.Started), EndedAt: optionalTime(run.Ended),
		Steps: int(state.Steps),
	}
	if run.Status == store.Waiting {
		view.DueAt = optionalTime(run.Due)
	}
	if state.Parent.Run != 0 {
		view.Parent = formatRun(state.Parent.Run)
	}
	return view
}

func optionalTime(micros int64) *time.Time {
	if micros == 0 {
		return nil
	}
	return new(store.Time(micros))
}

// Run reads a run.
func (e *Engine) Run(ctx context.Context, id string) (Run, error) {
	run, state, err := readRun(e.store.Read(ctx), id)
	if err != nil {
		return Run{}, err
	}
	if run.Status == store.Waiting && store.Passed(run.Due, e.store.Now()) {
		run.Status = store.Running // it is about to have its turn
	}
	return runView(run, state), nil
}

// Runs lists runs, newest first.
func (e *Engine) Runs(ctx context.Context, f RunFilter, p Paging) (Page[Run], error) {
	before, err := p.after(math.MaxInt64)
	if err != nil {
		return Page[Run]{}, err
	}
	if f.Status != "" && !slices.ContainsFunc(store.Statuses, func(s store.Status) bool { return s.String() == f.Status }) {
		return Page[Run]{}, node.Errorf(node.ErrInvalidArg, "%.200q is no status; those are %v", f.Status, store.Statuses)
	}
	r := e.store.Read(ctx)
	runs, more := r.Runs(f.Workflow, f.Status, before, p.limit())
	return pageOf(runs, more, func(run *store.Run) Run { return runView(run, stateOf(run)) }, func(run *store.Run) int64 { return run.Seq }), r.Err()
}

// Await blocks until a run has ended.
func (e *Engine) Await(ctx context.Context, id string) (run Run, err error) {
	err = e.hold(ctx, parseRun(id), func() (bool, error) {
		run, err = e.Run(ctx, id)
		return run.Ended(), err
	})
	return run, err
}

// Cancel ends a live run for good, with its waits and children.
func (e *Engine) Cancel(ctx context.Context, id string) error {
	return e.write(ctx, func(tx *coord.Tx) error {
		switch run := tx.Run(parseRun(id)); {
		case run == nil:
			return noRun(id)
		case run.Status == store.Succeeded || run.Status == store.Failed:
			return refuse(ErrConflict, "the run has already %s", run.Status)
		default:
			tx.Host.CancelRun(tx, run.ID)
			return nil
		}
	})
}

// Retry takes up a failed run where it failed.
func (e *Engine) Retry(ctx context.Context, id string) (err error) {
	for closing := true; closing && err == nil; {
		err = e.write(ctx, func(tx *coord.Tx) error {
			run := tx.Run(parseRun(id))
			if run == nil {
				return noRun(id)
			}
			if run.Status != store.Failed {
				return refuse(ErrConflict, "only a failed run can be retried, and this one's status is %s", run.Status)
			}
			k := care(tx, run)
			if k.state.Final != "" {
				return refuse(ErrConflict, "the run cannot be retried: %s", k.state.Final)
			}
			// Only when all its waits are closed is it known whether it can be.
			if closing = k.state.Tidy != 0; !closing {
				run.Status, run.Ended, k.state.Error, k.state.Tidy = store.Running, 0, nil, 1
			}
			k.tidy()
			k.save()
			return nil
		})
	}
	return err
}

func (c *RunCounts) add(status string, n int64) {
	counter := map[string]*int64{Running: &c.Running, Waiting: &c.Waiting, Succeeded: &c.Succeeded, Failed: &c.Failed, Cancelled: &c.Cancelled}[status]
	if counter != nil {
		*counter += n
	}
}

// Stats counts runs and open waits.
func (e *Engine) Stats(ctx context.Context) (Stats, error) {
	r, stats := e.store.Read(ctx), Stats{Now: e.Now()}
	for _, c := range r.Counts(store.RunCount) {
		stats.Runs.add(c.Name, c.N)
	}
	for _, c := range r.Counts(store.WaitCount) {
		stats.Waits = append(stats.Waits, WaitCount{Workflow: c.Scope, Kind: c.Name, Count: c.N})
	}
	return stats, r.Err()
}
