package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/internal/view"
)

// skewed is a store whose machine's clock can be set.
type skewed struct {
	store.Backend
	skew *atomic.Int64
}

func (s skewed) Now() int64 { return s.Backend.Now() + s.skew.Load() }

func (s skewed) Begin(ctx context.Context, b store.Beginning) (store.Transaction, error) {
	tx, err := s.Backend.Begin(ctx, b)
	if err != nil {
		return nil, err
	}
	return skewedTransaction{tx, tx.Now() + s.skew.Load()}, nil
}

type skewedTransaction struct {
	store.Transaction
	now int64
}

func (t skewedTransaction) Now() int64 { return t.now }

func TestReadyWorkGoesOnWhenTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		w := newWorld(t, place, false)
		w.save("main", listener)
		w.save("other", `w: wait, with: {duration: 30m}`)
		ready, sleeping := w.launch("main", ""), w.launch("other", "")
		deadline := *w.wait(sleeping).DueAt
		w.engine.Drain()
		w.ok(second(w.engine.Signal(w.Context(), event("k", 1))))
		w.stop()

		var skew atomic.Int64
		skew.Store(-time.Hour.Microseconds())
		w.wrap = func(b store.Backend) store.Backend { return skewed{b, &skew} }
		w.open()
		w.equal([]any{w.await(ready).Status, *w.wait(sleeping).DueAt}, []any{view.Succeeded, deadline})

		// And while the server is up, with a run that is always ready.
		w.save("busy", "l: if, with: {condition: \"{{ $now.toMillis() > $run.input }}\"}, next: {then: l}")
		busy := w.launch("busy", fmt.Sprint(w.engine.Now().Add(-time.Minute).UnixMilli()))
		skew.Add(-time.Hour.Microseconds())
		w.equal(w.await(busy).Status, view.Succeeded)
	})
}

// stopped is a store whose machine's clock stands still. It tells of each transaction.
type stopped struct {
	store.Backend
	now   *atomic.Int64
	began realtime.Wakeup
}

func (s stopped) Now() int64 { return s.now.Load() }

func (s stopped) Begin(ctx context.Context, b store.Beginning) (store.Transaction, error) {
	tx, err := s.Backend.Begin(ctx, b)
	if err != nil {
		return nil, err
	}
	s.began.Nudge()
	return skewedTransaction{tx, s.Now()}, nil
}

func TestATurnThatExecutesAheadOfItsDeadlineIsNotStoredBeforeIt(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		w := newWorld(t, place, false)
		w.save("main", "w: wait, with: {mode: event, eventKey: k, timeout: 1h}, next: {timed_out: l}\nl: log")
		clock := stopped{now: new(atomic.Int64), began: realtime.NewWakeup()}
		w.wrap = func(b store.Backend) store.Backend { clock.Backend = b; return clock }
		// approach has the turn tried again and again, a microsecond before the deadline.
		approach := func() (id string, deadline time.Time) {
			id = w.launch("main", "")
			deadline = *w.wait(id).DueAt
			w.stop()
			clock.now.Store(deadline.UnixMicro() - 1)
			w.open()
			for range 20 {
				<-clock.began
			}
			w.equal(*w.wait(id).DueAt, deadline)
			return id, deadline
		}

		signalled, _ := approach()
		w.ok(second(w.engine.Signal(w.Context(), event("k", 1))))
		w.equal(strings.Contains(string(w.await(signalled).Output), `"timed_out":false`), true)

		expired, deadline := approach()
		clock.now.Add(1)
		ended := w.await(expired)
		w.equal([]any{strings.Contains(string(ended.Output), `"timed_out":true`), *ended.EndedAt}, []any{true, deadline})
	})
}

// afterRead calls a function once, after a query that has a text.
type afterRead struct {
	store.Backend
	text string
	do   *atomic.Pointer[func()]
}

func (a afterRead) Query(ctx context.Context, sql string, args []any, each func(store.Row) error) error {
	err := a.Backend.Query(ctx, sql, args, each)
	if strings.Contains(sql, a.text) {
		if do := a.do.Swap(nil); do != nil {
			(*do)()
		}
	}
	return err
}

func worldWithReadHook(t *testing.T, place storetest.Place, query string) (*world, stopped, *atomic.Pointer[func()]) {
	w := newWorld(t, place, false)
	w.stop()
	clock, hook := stopped{now: new(atomic.Int64), began: realtime.NewWakeup()}, new(atomic.Pointer[func()])
	clock.now.Store(time.Now().UnixMicro())
	w.wrap = func(b store.Backend) store.Backend { clock.Backend = b; return afterRead{clock, query, hook} }
	w.open()
	return w, clock, hook
}

func TestASignalBeforeAScopesDeadlineWinsOverATurnThatWasReadEarlier(t *testing.T) {
	t.Parallel()
	for name, beside := range map[string]string{"alone": "", "after a timer": ", t"} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, place storetest.Place) {
				w, clock, hook := worldWithReadHook(t, place, "FROM branches WHERE run = ANY")
				nodes := `
					s: log, next: [a` + beside + `]
					a: attempt, with: {timeout: 1h}, next: {body: w, timed_out: late}
					w: wait, with: {mode: event, eventKey: k}
					late: fail, with: {message: the signal was dropped}`
				if beside != "" {
					nodes += "\nt: wait, with: {duration: 3599999ms}"
				}
				w.save("main", nodes)
				id, woke := w.launch("main", ""), make(chan int, 1)
				hook.Store(new(func() {
					n, _ := w.engine.Signal(w.Context(), event("k", 1))
					clock.now.Add(1)
					woke <- n
				}))
				clock.now.Add(time.Hour.Microseconds() - 1)
				w.equal([]any{<-woke, w.await(id).Status}, []any{1, view.Succeeded})
			})
		})
	}
}

func TestASignalBeforeAScopesDeadlineWinsAmongMoreDueBranchesThanATurnReads(t *testing.T) {
	t.Parallel()
	for _, earlier := range []int{0, 200, 255, 300} {
		t.Run(fmt.Sprint(earlier, " of 300 timers come first"), func(t *testing.T) {
			w, clock, hook := worldWithReadHook(t, storetest.SQLite(t), "ORDER BY due, pos, n")
			w.save("main", `
				s: log, next: [a, timers]
				a: attempt, with: {timeout: 1h}, next: {body: w, timed_out: late}
				w: wait, with: {mode: event, eventKey: k}
				late: fail, with: {message: the signal was dropped}
				timers: split, with: {items: "{{ item }}"}, next: t
				t: wait, with: {duration: "{{ item }}", together: true}`)
			durations := slices.Concat(slices.Repeat([]string{"3599999ms"}, earlier), slices.Repeat([]string{"3600001ms"}, 300-earlier))
			id, woke := w.launch("main", string(rawjson.Marshal(durations))), make(chan int, 1)
			for w.run(id).Status == view.Running { // which may take a second turn
				time.Sleep(time.Millisecond)
			}
			w.equal(w.stats().Waits[0].Count, 301)
			deadline := clock.now.Load() + time.Hour.Microseconds()
			hook.Store(new(func() {
				now := clock.now.Swap(deadline - 1) // the signal's transaction began in time, and commits only now
				n, _ := w.engine.Signal(w.Context(), event("k", 1))
				clock.now.Store(now)
				woke <- n
			}))
			clock.now.Store(deadline + time.Millisecond.Microseconds())
			w.equal([]any{<-woke, w.await(id).Status}, []any{1, view.Succeeded})
		})
	}
}

func TestRollingUpgrade(t *testing.T) {
	t.Parallel()
	t.Run("runs that the older server cannot load go to the newer", func(t *testing.T) {
		older := newWorld(t, storetest.Postgres(t), false)
		newer := older.peer()
		older.stop()
		older.without = panicky
		older.open()
		newer.save("main", "w: wait, with: {duration: 600ms}, next: p\np: panicky")
		var ids []string
		for range 10 {
			ids = append(ids, newer.launch("main", ""))
		}
		older.refused(second(older.engine.Start(t.Context(), engine.Start{Workflow: "main"})), refusal.ErrUnavailable)
		for _, id := range ids {
			older.equal(older.await(id).Status, view.Succeeded)
		}
	})
	t.Run("a server that finds a newer format stops", func(t *testing.T) {
		w := newWorld(t, storetest.Postgres(t), false)
		w.save("main", `l: log`)
		w.exec(`INSERT INTO bide_format (version_id, is_applied) VALUES (99, true)`)
		w.refused(second(w.engine.Start(t.Context(), engine.Start{Workflow: "main"})), store.ErrNewerFormat)
		<-w.engine.Stopped()
		w.equal(errors.Is(w.engine.Err(), store.ErrNewerFormat), true)
		w.empty("runs")
	})
}
