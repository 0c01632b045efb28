package run

import (
	"context"

	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/internal/watch"
)

// Operator has the commands that read and change runs and their waits from outside.
type Operator struct {
	runner *Runner
	store  *store.Store
	watch  *watch.Hub
}

// NewOperator returns the commands for a runner's runs.
func NewOperator(runner *Runner, hub *watch.Hub) *Operator {
	return &Operator{runner: runner, store: runner.store, watch: hub}
}

func readRun(r *store.Reader, id string) (*store.Run, *runState, error) {
	run := r.Run(ids.ParseRun(id))
	if run == nil {
		r.Fail(refusal.NoRun(id))
		return nil, nil, r.Err()
	}
	return run, stateOf(run), nil
}

func runView(run *store.Run, state *runState) view.Run {
	shown := view.Run{
		ID: ids.FormatRun(run.ID), Workflow: run.Workflow, Revision: int(run.Revision), Status: run.Status.String(),
		Output: orNull(state.Output), Error: state.Error, StartedAt: store.Time(run.Started), EndedAt: store.OptionalTime(run.Ended),
		CanRetry: state.retryable(run.Status), Steps: int(state.Steps), Labels: labelsOf(state), By: state.By,
	}
	if run.Status == store.Waiting {
		shown.DueAt = store.OptionalTime(run.Due)
	}
	if state.Parent.Run != 0 {
		shown.Parent, shown.Detached = ids.FormatRun(state.Parent.Run), state.Parent.N == 0
	}
	return shown
}

// StartedBy is who started a run, or "".
func StartedBy(run *store.Run) string { return stateOf(run).By }

// Run reads a run.
func (o *Operator) Run(ctx context.Context, id string) (view.Run, error) {
	r := o.store.Read(ctx)
	run, state, err := readRun(r, id)
	if err != nil {
		return view.Run{}, err
	}
	if run.Status == store.Waiting && store.Passed(run.Due, o.store.Now()) {
		run.Status = store.Running // it is about to have its turn
	}
	shown := runView(run, state)
	shown.Input, shown.Cache = readValue(r, run.ID, state.Input), readValue(r, run.ID, state.Cache)
	// Format 1, which stored no input, dropped the cache of a run that had finished.
	if state.Cache == nil && (state.Input != nil || run.Status.Unfinished()) {
		if plan, err := o.runner.Plans.Get(ctx, run.Workflow, run.Revision); err == nil {
			shown.Cache = plan.Cache
		}
	}
	if state.Cache != nil && shown.Cache == nil && r.RunVersions([]int64{run.ID})[run.ID] > run.Version {
		return o.Run(ctx, id) // a turn has replaced the cache meanwhile
	}
	return shown, r.Err()
}

func labelsOf(state *runState) map[string]string {
	if state.Labels == nil {
		return map[string]string{}
	}
	return state.Labels
}

// Await blocks until a run has ended.
func (o *Operator) Await(ctx context.Context, id string) (run view.Run, err error) {
	err = o.watch.Until(ctx, watch.Run(ids.ParseRun(id)), func() (bool, error) {
		stored, _, err := readRun(o.store.Read(ctx), id)
		if err != nil || stored.Status.Live() {
			return false, err
		}
		run, err = o.Run(ctx, id)
		return run.Ended(), err
	})
	return run, err
}

// Stats counts runs and open waits.
func (o *Operator) Stats(ctx context.Context) (view.Stats, error) {
	r, stats := o.store.Read(ctx), view.Stats{Now: store.Time(o.store.Now())}
	for _, c := range r.Counts(store.RunCount) {
		view.AddRuns(&stats.Runs, c.Name, c.N)
	}
	for _, c := range r.Counts(store.WaitCount) {
		stats.Waits = append(stats.Waits, view.WaitCount{Workflow: c.Scope, Kind: c.Name, Count: c.N})
	}
	return stats, r.Err()
}
