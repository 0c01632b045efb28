package dispatch

import (
	"time"

	"github.com/bide/bide/internal/store"
)

const (
	// maxTurns execute or await their commit at once: one full group being written while the next is made.
	// They are shared equally among the busy workflows, but each gets at least minTurns.
	maxTurns = 1024
	minTurns = 4
	// A workflow with a backlog gets latestTurns more for the runs that fell due last, so that its burst does not hold up those.
	latestTurns = 32
	// turnAhead is how long before its deadline a run is read. If the search finds
	// no other, its turn also executes then, so that its commit can begin on time.
	turnAhead = time.Millisecond
)

// workflow is what the dispatcher knows of one workflow's due runs. The dispatcher's mutex guards it.
type workflow struct {
	name string
	// due is when a run that it has not seen yet falls due, or 0.
	due int64
	// turns counts those under way, and quota is how many it may have.
	turns, quota int
	// backlog is set if more runs were due than it could start, and reading while it looks for due runs.
	backlog, reading bool
}

// hasCapacity waits until a third of a quota is free, since each search has to pass the runs whose turns are under way.
// One full group frees that much, so the next is read and executed while another is written.
func (w *workflow) hasCapacity() bool { return w.turns <= 2*w.quota/3 }

func (d *Dispatcher) ahead() time.Duration {
	if d.Manual {
		return 0
	}
	return turnAhead
}

// expect notes that a run of a workflow falls due. It needs the mutex.
func (d *Dispatcher) expect(name string, due int64) {
	w := d.workflows[name]
	if w == nil {
		w = &workflow{name: name}
		d.workflows[name] = w
	}
	w.due = store.Sooner(w.due, due)
}

// dispatchRuns starts a search for each workflow that needs one, and returns when the next will. It needs the mutex.
func (d *Dispatcher) dispatchRuns(now int64) (next int64) {
	ahead := d.ahead().Microseconds()
	now += ahead
	busy := 0
	for name, w := range d.workflows {
		if w.turns > 0 || w.reading || w.backlog || store.Passed(w.due, now) {
			busy++
		} else if w.due == 0 {
			delete(d.workflows, name)
		}
	}
	for _, w := range d.workflows {
		if w.reading {
			continue // the search wakes the loop if need be
		}
		w.quota = max(minTurns, maxTurns/max(busy, 1))
		arrived := store.Passed(w.due, now)
		if oldest := arrived && !w.backlog || w.backlog && w.hasCapacity(); oldest || arrived {
			w.due, w.reading = 0, true
			query := store.DueQuery{Workflow: w.name, Now: now, Share: *d.share.Load(), Limit: w.quota}
			d.work.Go(func() { d.search(w, query, oldest, arrived) })
		}
		if w.due != 0 {
			next = store.Sooner(next, w.due-ahead)
		}
	}
	return next
}

// search admits a workflow's longest due runs and, if that leaves a backlog and others have arrived, the latest.
func (d *Dispatcher) search(w *workflow, query store.DueQuery, oldest, arrived bool) {
	r, quota, backlog := d.store.Read(d.stopping), query.Limit, true
	var ids, found []int64
	var next int64
	if oldest {
		found, next = r.DueRuns(query)
		var all bool
		ids, all = d.admit(w, found, quota)
		backlog = !all || len(found) == quota
	}
	if backlog && arrived {
		query.Latest, query.Limit = true, min(latestTurns, quota)
		found, next = r.DueRuns(query)
		latest, _ := d.admit(w, found, quota+2*query.Limit)
		ids = append(latest, ids...)
	}
	if r.Err() != nil {
		d.backOff(r.Err())
		next = query.Now
	}

	d.mu.Lock()
	w.reading, w.backlog, w.due = false, backlog, store.Sooner(w.due, next)
	if backlog && w.hasCapacity() {
		d.woken.Nudge()
	}
	d.wakeBefore(w.due)
	d.mu.Unlock()
	if len(ids) > 0 {
		d.startTurns(w, ids)
	}
}

// admit picks those of the runs that have no turn, until the workflow has a total. It reports whether it left none out.
func (d *Dispatcher) admit(w *workflow, due []int64, total int) (ids []int64, all bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	all = true
	for _, id := range due {
		if _, busy := d.turns[id]; busy {
			d.turns[id] = true
		} else if w.turns < total {
			d.turns[id], ids = false, append(ids, id)
			w.turns++
		} else {
			all = false
		}
	}
	return ids, all
}
