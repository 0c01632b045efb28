package dispatch

import (
	"time"

	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/run"
	"github.com/bide/bide/internal/store"
)

// batchTime is how long a goroutine goes on to further turns before it waits for the commits of those that it has executed.
// That takes fewer switches and stacks than a goroutine for each turn.
const batchTime = 3 * time.Millisecond

// begunTurn is a turn that awaits its commit.
type begunTurn struct {
	run    int64
	finish run.Finish
}

// startTurns shares admitted runs among a few goroutines, of which the caller's is the last.
func (d *Dispatcher) startTurns(w *workflow, ids []int64) {
	queue, workers := make(chan *run.Due, len(ids)), min(len(ids), run.WorkflowSlots())
	for i, due := range d.Runs.ReadDue(ids) {
		if len(ids) == 1 { // of several, each would hold a thread while its commit waits
			due.Ahead = d.ahead()
		} else if due.Run != nil {
			realtime.SleepPrecisely(min(d.ahead(), time.Duration(due.Run.Due-d.store.Now())*time.Microsecond))
		}
		queue <- due
		if i+1 < workers {
			d.work.Go(func() { d.takeTurns(w, queue) })
		}
	}
	close(queue)
	d.takeTurns(w, queue)
}

func (d *Dispatcher) takeTurns(w *workflow, queue <-chan *run.Due) {
	var batch []begunTurn
	began := realtime.Now()
	for due := range queue {
		batch = append(batch, begunTurn{run: due.ID, finish: d.Runs.BeginTurn(d.stopping, due)})
		if realtime.Since(began) > batchTime {
			d.finishTurns(w, batch)
			batch, began = nil, realtime.Now()
		}
	}
	if len(batch) > 0 {
		d.finishTurns(w, batch)
	}
}

// finishTurns ends each turn as soon as its commit is done, so that more runs can be read while the batch's later
// turns are written. If the store is unavailable, it pauses once for the whole batch.
func (d *Dispatcher) finishTurns(w *workflow, batch []begunTurn) {
	paused := false
	for _, turn := range batch {
		after, err := turn.finish()
		if !paused {
			d.note(err)
			paused = err != nil
		}
		if d.endTurn(w, turn.run, after) {
			d.work.Go(func() { d.goOn(w, after) })
		}
	}
}

// goOn gives a run one turn after another, while it is due again and few others want one.
func (d *Dispatcher) goOn(w *workflow, after *store.Run) {
	for id, again := after.ID, true; again; again = d.endTurn(w, id, after) {
		var err error
		after, err = d.Runs.BeginTurn(d.stopping, &run.Due{ID: id, Run: after})()
		d.note(err)
	}
}

// endTurn reports whether the run goes straight on. after is nil if the run has to be read again.
func (d *Dispatcher) endTurn(w *workflow, id int64, after *store.Run) (goesOn bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	again := after == nil || d.turns[id]
	if again && after != nil && !w.backlog && w.turns <= latestTurns && d.stopping.Err() == nil {
		d.turns[id] = false
		return true
	}
	delete(d.turns, id)
	w.turns--
	if again {
		w.due = 1
	}
	if w.backlog && w.hasCapacity() || again && !w.backlog {
		d.woken.Nudge()
	}
	return false
}
