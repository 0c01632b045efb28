// Package dispatch finds the work that is due, and sleeps until there is more. It
// owns the choice of what goes next, and this server's share among its peers. It
// knows nothing of what a turn or an alarm does.
//
// For each workflow it keeps the time at which its next run falls due. Commits of
// this server keep that up to date; a poll, and the hints of other servers, catch
// the rest. Each workflow with due runs gets an equal part of the turns that may
// be under way, so that one's backlog holds up no other.
//
// It keeps nothing that matters: if the server dies or the store is unavailable,
// the work is still due in the store. Two servers may take the same run, and the
// commit of one is then refused.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/run"
	"github.com/bide/bide/internal/store"
)

// PeerPoll is how often a server looks for what others have stored, in case their hints are lost.
const PeerPoll = 250 * time.Millisecond

// Runs gives runs their turns. See [run.Runner].
type Runs interface {
	ReadDue(ids []int64) []*run.Due
	BeginTurn(stopping context.Context, due *run.Due) run.Finish
}

// Config is what a [Dispatcher] needs.
type Config struct {
	Writer *coord.Writer
	Runs   Runs
	// Alarm does what an object has fallen due for, and commits that.
	Alarm func(name string) error
	Log   *slog.Logger
	// Manual is set if time moves only when the clock is set.
	Manual bool
	// Poll is how often a lone server reads the due times again, which catches a change of
	// the system's clock. Pause is the delay after the store has been unavailable.
	Poll, Pause time.Duration
}

// Dispatcher starts due work until it is stopped.
type Dispatcher struct {
	Config
	store    *store.Store
	stopping context.Context
	woken    realtime.Wakeup
	// stale is set when the due times have to be read again.
	stale atomic.Bool
	share atomic.Pointer[store.Share]
	// served is when it last got work done.
	served   atomic.Pointer[time.Time]
	complain rate.Sometimes
	work     sync.WaitGroup

	mu        sync.Mutex
	workflows map[string]*workflow
	// turns are the runs that have one, and are true if they have been seen due since.
	turns map[int64]bool
	// objectDue is when the first object falls due, and alarms are those that are being served.
	objectDue      int64
	alarms         map[string]bool
	readingObjects bool
	// asleepUntil is the time before which newly stored work has to wake it.
	asleepUntil int64
}

// New returns a dispatcher that takes no more work once stopping has ended.
func New(stopping context.Context, c Config) *Dispatcher {
	d := &Dispatcher{
		Config: c, store: c.Writer.Store, stopping: stopping, woken: realtime.NewWakeup(),
		workflows: map[string]*workflow{}, turns: map[int64]bool{}, alarms: map[string]bool{}, complain: rate.Sometimes{Interval: 5 * time.Second},
	}
	if d.store.Peers() != nil {
		d.Poll = PeerPoll
	}
	d.stale.Store(true)
	d.share.Store(&store.Share{Of: 1})
	d.served.Store(new(realtime.Now()))
	return d
}

// Refresh has it read the due times again now.
func (d *Dispatcher) Refresh() {
	d.stale.Store(true)
	d.woken.Nudge()
}

// IdleFor is how long ago it last got work done.
func (d *Dispatcher) IdleFor() time.Duration { return realtime.Since(*d.served.Load()) }

// Committed tells it of the work that a commit has stored. It returns when the first that has no turn under way falls due.
func (d *Dispatcher) Committed(tx *store.Tx) (due int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	due, d.objectDue = tx.NextAlarm, store.Sooner(d.objectDue, tx.NextAlarm)
	for _, run := range tx.Changed() {
		if _, busy := d.turns[run.ID]; busy && store.Passed(run.Due, tx.Now) {
			d.turns[run.ID] = true
		} else if run.Due != 0 {
			d.expect(run.Workflow, run.Due)
			due = store.Sooner(due, run.Due)
		}
	}
	if _, changed := tx.CatalogVersion(); changed {
		d.Refresh() // a workflow may have been unpaused
	}
	d.wakeBefore(due)
	return due
}

// wakeBefore wakes the loop if it would sleep past a time. It needs the mutex.
func (d *Dispatcher) wakeBefore(due int64) {
	if due != 0 && due < d.asleepUntil {
		d.woken.Nudge()
	}
}

// Run dispatches until it is stopped, and then waits for the work under way.
func (d *Dispatcher) Run() {
	defer d.work.Wait()
	timer, refreshed, previous := realtime.NewTimer(d.Poll), realtime.Now(), d.store.Now()
	for {
		now := d.store.Now()
		if now < previous-store.ClockJump && !d.followClockBack() {
			continue
		}
		previous = now
		if d.stale.Swap(false) || realtime.Since(refreshed) >= d.Poll-realtime.TimerSlack {
			d.refresh()
			now, refreshed = d.store.Now(), realtime.Now()
		}
		rest := d.Poll - realtime.Since(refreshed)
		until := d.dispatch(now, now+rest.Microseconds())
		if !d.Manual {
			rest = min(rest, time.Duration(until-d.store.Now())*time.Microsecond)
		}
		timer.Reset(rest - realtime.TimerSlack)
		select {
		case <-d.stopping.Done():
			return
		case <-d.woken:
		case <-timer.C:
			if !d.Manual {
				realtime.SleepPrecisely(min(realtime.TimerSlack, time.Duration(until-d.store.Now())*time.Microsecond))
			}
		}
	}
}

// followClockBack commits nothing, since any transaction makes the work that was due before the jump due again.
func (d *Dispatcher) followClockBack() (done bool) {
	err := d.Writer.Write(d.stopping, func(*coord.Tx) error { return nil })
	if err != nil && d.stopping.Err() == nil {
		d.backOff(err)
		return false
	}
	d.Log.Warn("the clock has been set back")
	d.stale.Store(true)
	return true
}

func (d *Dispatcher) refresh() {
	r := d.store.Read(d.stopping)
	runs, object := r.FirstDue()
	if r.Err() != nil {
		d.backOff(r.Err())
		d.Refresh()
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, due := range runs {
		d.expect(name, due)
	}
	d.objectDue = store.Sooner(d.objectDue, object)
}

// dispatch starts what is due, and returns when it has to be called again, which is at the latest by a time.
func (d *Dispatcher) dispatch(now, latest int64) (until int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asleepUntil = store.Sooner(latest, store.Sooner(d.dispatchObjects(now), d.dispatchRuns(now)))
	return d.asleepUntil
}

func (d *Dispatcher) note(err error) {
	if err == nil {
		d.served.Store(new(realtime.Now()))
	} else {
		d.backOff(err)
	}
}

// backOff reports a failure of the store, at most every few seconds, and pauses before the next try.
func (d *Dispatcher) backOff(err error) {
	if d.stopping.Err() == nil {
		d.complain.Do(func() { d.Log.Error("work is waiting for the store", "error", store.Explain(err)) })
	}
	realtime.Sleep(d.stopping, d.Pause)
}
