package dispatch_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/dispatch"
	"github.com/bide/bide/internal/run"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// stuckRuns tells of each turn that begins, and ends none.
type stuckRuns struct{ began chan int64 }

func (stuckRuns) ReadDue(ids []int64) (due []*run.Due) {
	for _, id := range ids {
		due = append(due, &run.Due{ID: id})
	}
	return due
}

func (s stuckRuns) BeginTurn(stopping context.Context, due *run.Due) run.Finish {
	s.began <- due.ID
	return func() (*store.Run, error) {
		<-stopping.Done()
		return nil, nil
	}
}

const backlog = 5000

// dispatchBacklog stores due runs of the workflow "busy", of which one may belong to "other", and dispatches them for a minute at most.
func dispatchBacklog(t *testing.T, place storetest.Place, other int64, runs dispatch.Runs) (stopping context.Context) {
	clock := &store.Clock{}
	clock.Store(backlog)
	s, err := store.New(t.Context(), place.Open(t), store.Config{
		Manual: clock, Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	err = s.Write(t.Context(), func(tx *store.Tx) error {
		tx.PutWorkflow(store.Workflow{Name: "busy"})
		tx.PutWorkflow(store.Workflow{Name: "other"})
		for id := int64(1); id <= backlog; id++ {
			r := &store.Run{ID: id, Workflow: "busy", Due: id, Data: []byte("{}")}
			if id == other {
				r.Workflow = "other"
			}
			tx.InsertRun(r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}

	stopping, stop := context.WithTimeout(t.Context(), time.Minute)
	var loop sync.WaitGroup
	loop.Go(dispatch.New(stopping, dispatch.Config{
		Writer: &coord.Writer{Store: s}, Runs: runs, Log: slog.New(slog.DiscardHandler), Manual: true, Poll: time.Hour,
	}).Run)
	t.Cleanup(loop.Wait)
	t.Cleanup(stop)
	return stopping
}

func TestARunInTheMiddleOfAnotherWorkflowsBacklogGetsItsTurn(t *testing.T) {
	const wanted = backlog / 2
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		runs := stuckRuns{make(chan int64, backlog)}
		stopping := dispatchBacklog(t, place, wanted, runs)
		for turns := 0; ; turns++ {
			select {
			case id := <-runs.began:
				if id != wanted {
					continue
				}
				if turns > 1000 {
					t.Errorf("%d turns of the busy workflow were under way at once", turns)
				}
			case <-stopping.Done():
				t.Errorf("the other workflow's run got no turn, and the busy one's got %d", turns)
			}
			return
		}
	})
}

// oneGroup ends as many turns as one commit takes, and no later ones. It tells of each read.
type oneGroup struct {
	stuckRuns
	begun atomic.Int64
	read  chan struct{}
}

func (g *oneGroup) ReadDue(ids []int64) []*run.Due {
	g.read <- struct{}{}
	return g.stuckRuns.ReadDue(ids)
}

func (g *oneGroup) BeginTurn(stopping context.Context, due *run.Due) run.Finish {
	if g.begun.Add(1) > 500 {
		return g.stuckRuns.BeginTurn(stopping, due)
	}
	return func() (*store.Run, error) { return &store.Run{ID: due.ID}, nil }
}

func TestMoreOfABacklogIsReadWhileAGroupAwaitsItsCommit(t *testing.T) {
	runs := &oneGroup{stuckRuns: stuckRuns{make(chan int64, backlog)}, read: make(chan struct{}, backlog)}
	stopping := dispatchBacklog(t, storetest.SQLite(t), 0, runs)
	for reads := range 2 {
		select {
		case <-runs.read:
		case <-stopping.Done():
			t.Fatalf("the backlog was read %d times", reads)
		}
	}
}
