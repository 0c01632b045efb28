package run

import (
	"context"
	"errors"
	"time"

	"github.com/bide/bide/internal/catalog"
	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const (
	// smallRun is the most branches of a run that are read whole, together with those of other runs.
	smallRun = 8
	// FaultPause is how long work is put off that this server cannot do, and cannot fail either.
	FaultPause = time.Minute
	// handOffPause is how long a run is put off on its way to the next server.
	handOffPause = 100 * time.Millisecond
)

// Due is a run that is to have a turn, with what has been read of it ahead.
type Due struct {
	ID int64
	// Run is nil if it has yet to be read.
	Run *store.Run
	// Ahead is how long before the run is due its turn may execute. The turn then takes
	// that time for the present, and its commit waits for it.
	Ahead time.Duration
	state *runState
	rows  []*store.Branch
}

func (d *Due) small() bool {
	return d.state.Branches+d.state.Rounds <= smallRun && d.Run.Withdrawn == 0
}

// ReadDue reads many runs in two queries. What it leaves out, or fails to read, their turns read.
func (rn *Runner) ReadDue(runIDs []int64) []*Due {
	inOrder, byID := make([]*Due, len(runIDs)), make(map[int64]*Due, len(runIDs))
	for i, id := range runIDs {
		inOrder[i] = &Due{ID: id}
		byID[id] = inOrder[i]
	}
	r := rn.store.Read(context.Background())
	runs, _ := r.RunsByID(runIDs)
	var small []int64
	for _, run := range runs {
		if state, err := decodeState(run); err == nil {
			due := byID[run.ID]
			due.Run, due.state = run, state
			if due.small() {
				small = append(small, run.ID)
			}
		}
	}
	if len(small) > 0 {
		if rows, short := r.BranchesOf(small); !short {
			for _, row := range rows {
				byID[row.Run].rows = append(byID[row.Run].rows, row)
			}
		}
	}
	return inOrder
}

// Finish waits for the commit of a turn. It returns the run as that left it, or nil if the run has to be
// read again. It fails only if the store is unavailable, or if stopping ended before the turn began.
type Finish func() (after *store.Run, err error)

func finished(after *store.Run, err error) Finish {
	return func() (*store.Run, error) { return after, err }
}

// BeginTurn executes a run's turn and queues its commit. What it returns has to be called.
func (rn *Runner) BeginTurn(stopping context.Context, due *Due) Finish {
	if stopping.Err() != nil {
		return finished(nil, refusal.ErrDraining)
	}
	if due.Run == nil {
		r := rn.store.Read(context.Background())
		if due.Run = r.Run(due.ID); due.Run == nil {
			return finished(nil, r.Err())
		}
	}
	var err error
	if due.state == nil {
		due.state, err = decodeState(due.Run)
	}
	switch {
	case !store.Passed(due.Run.Due, rn.store.Now()+due.Ahead.Microseconds()):
		return finished(nil, nil)
	case err != nil:
		return rn.failTurn(due.Run, err)
	case due.state.Tidy != 0 || !due.Run.Status.Live():
		pending := rn.finalize(due.Run, (*finalizer).tidy)
		return func() (*store.Run, error) { return rn.failTurn(due.Run, pending.Wait())() }
	}
	t, err := rn.executeTurn(stopping, due)
	if err != nil {
		return rn.failTurn(due.Run, err)
	}
	if t.early {
		realtime.SleepPrecisely(min(due.Ahead, time.Duration(t.now-rn.store.Now())*time.Microsecond))
	}
	finish := rn.queueTurn(t)
	if t.slots.large {
		return finished(finish()) // the caller's next turn may need the slot
	}
	return finish
}

// executeTurn returns a sealed turn, which has to be released.
func (rn *Runner) executeTurn(stopping context.Context, due *Due) (*turn, error) {
	slots := rn.slotsOf(due.Run.Workflow)
	if err := slots.admitDue(stopping); err != nil {
		return nil, err
	}
	t, err := rn.newTurn(context.Background(), due.Run, due.state)
	slots.due.release()
	if err != nil {
		return nil, err
	}
	if t.early = due.Ahead > 0 && t.now < due.Run.Due; t.early {
		t.now = due.Run.Due
	}
	if due.rows == nil && due.small() {
		if rows, more := t.read.Branches(due.ID, 0, smallRun); !more {
			due.rows = rows
		}
	}
	if err := t.guard(func() { t.execute(t.load(due.rows)) }); err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (rn *Runner) queueTurn(t *turn) Finish {
	var after *store.Run
	pending := rn.Writer.Enqueue(context.Background(), t.footprint(), func(tx *coord.Tx) error {
		after = t.commit(tx)
		return nil
	})
	return func() (*store.Run, error) {
		err := pending.Wait()
		t.release()
		if err != nil {
			return rn.failTurn(t.seen, err)()
		}
		if after != nil {
			t.report()
		}
		return after, nil
	}
}

// failTurn deals with the error of a turn, if there is one.
func (rn *Runner) failTurn(seen *store.Run, err error) Finish {
	switch {
	case errors.Is(err, catalog.ErrUnsupported):
		pending := rn.leaveToOthers(seen, err)
		return func() (*store.Run, error) { return nil, pending.Wait() }
	case err != nil && !errors.Is(err, refusal.ErrUnavailable):
		return func() (*store.Run, error) { return nil, rn.abandon(seen, err) }
	}
	return finished(nil, err)
}

// finalize has a finalizer change a run, unless it has had a turn since it was read.
func (rn *Runner) finalize(seen *store.Run, do func(*finalizer)) store.Pending {
	return rn.Writer.Enqueue(context.Background(), store.Footprint{Incomplete: true}, func(tx *coord.Tx) error {
		if run := tx.Store.CheckVersion(seen); run != nil {
			f := newFinalizer(tx, run)
			do(f)
			f.save()
		}
		return nil
	})
}

// leaveToOthers passes on a run whose revision this server cannot load, as in a rolling upgrade.
func (rn *Runner) leaveToOthers(seen *store.Run, cause error) store.Pending {
	if _, logged := rn.unsupported.LoadOrStore(cause.Error(), true); !logged {
		rn.Log.Error("the runs of a revision wait for a server that can load it", "workflow", seen.Workflow, "error", cause)
	}
	pause := handOffPause
	if rn.store.Peers() == nil {
		pause = FaultPause
	}
	return rn.store.Enqueue(context.Background(), store.Footprint{Incomplete: true}, func(tx *store.Tx) error {
		tx.HandOff(seen, pause.Microseconds(), FaultPause.Microseconds())
		return nil
	})
}

// abandon fails a run whose turn cannot be taken. If even that cannot be stored,
// the run is put off, so that it holds up no other.
func (rn *Runner) abandon(seen *store.Run, cause error) error {
	report := func(f *finalizer, message string) {
		f.tx.Store.OnCommit(func() {
			rn.Log.Error(message, "workflow", seen.Workflow, "run", ids.FormatRun(seen.ID), "error", cause)
		})
	}
	err := rn.finalize(seen, func(f *finalizer) {
		if !f.run.Status.Live() {
			f.tidy()
			return
		}
		report(f, "a run cannot go on, and has failed")
		f.state.Error = node.Errorf(node.ErrInternal, "%s", clip.Text(cause.Error(), maxMessageLength))
		f.state.Failures++
		writeFailures(f.tx.Store, f.run.ID, f.state.Failures, failureEvent(f.tx.Now, "", f.state.Error))
		f.end(store.Failed, f.tx.Now)
	}).Wait()
	if err == nil || errors.Is(err, refusal.ErrUnavailable) {
		return err
	}
	return rn.finalize(seen, func(f *finalizer) {
		report(f, "a run is held up by a damaged record, and is put off for a minute")
		f.run.Due = f.tx.Now + FaultPause.Microseconds()
	}).Wait()
}

// TidyRun goes on with the branches of a run whose status has changed. Its turns would, but a paused workflow's runs get none.
func TidyRun(tx *coord.Tx, id string) {
	coord.UntidyRuns.Drop(tx.Store, id)
	if run := tx.Store.Run(ids.ParseRun(id)); run != nil && stateOf(run).Tidy != 0 {
		f := newFinalizer(tx, run)
		f.tidy()
		f.save()
	}
}
