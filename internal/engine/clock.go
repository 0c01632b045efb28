package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/watch"
	"github.com/bide/bide/node"
)

const (
	settleTime = time.Minute
	// stallTime is how long due work may go unserved before the engine counts as unwell.
	stallTime = 10 * time.Second
)

// lastTime is the last that RFC 3339 can write.
var lastTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// Now is the engine's time.
func (e *Engine) Now() time.Time { return store.Time(e.store.Now()) }

// Manual reports whether time moves only by [Engine.Advance].
func (e *Engine) Manual() bool { return e.manual != nil }

// Advance moves the manual clock through each deadline in turn. All work
// finishes before each move, and before it returns the new time.
func (e *Engine) Advance(ctx context.Context, d time.Duration) (time.Time, error) {
	if e.manual == nil {
		return time.Time{}, refusal.New(refusal.ErrConflict, "only a manual clock can be moved")
	}
	bounded, cancel := context.WithTimeout(ctx, settleTime)
	defer cancel()
	err := e.advance(bounded, d)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = refusal.New(refusal.ErrUnavailable, "work has not settled in 60 seconds; the clock stands at %s", e.Now().Format(time.RFC3339Nano))
	}
	return e.Now(), err
}

func (e *Engine) advance(ctx context.Context, d time.Duration) error {
	select {
	case e.advancing <- struct{}{}:
		defer func() { <-e.advancing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if d < 0 || e.Now().Add(d).After(lastTime) {
		return node.Errorf(node.ErrInvalidArg, "the clock cannot be moved back, or past the year 9999")
	}
	target := e.store.Now() + store.Span(d)
	for {
		due, err := e.settle(ctx)
		if err != nil {
			return err
		}
		if e.store.Now() >= target {
			return cmp.Or(e.keepTime(ctx), e.prune(ctx))
		}
		e.manual.Store(store.Sooner(due, target))
	}
}

// keepTime stores the manual clock's time, from which it goes on after a restart.
func (e *Engine) keepTime(ctx context.Context) error {
	if e.keptTime == e.store.Now() {
		return nil
	}
	err := e.store.Write(ctx, func(tx *store.Tx) error {
		tx.KeepTime()
		return nil
	})
	if err == nil {
		e.keptTime = e.store.Now()
	}
	return err
}

// settle waits until nothing is due and no call is out, and returns the next deadline.
func (e *Engine) settle(ctx context.Context) (due int64, err error) {
	err = e.watch.Until(ctx, watch.AnyCommit, func() (bool, error) {
		r := e.store.Read(ctx)
		var calling bool
		due, calling = r.Outstanding(coord.CallLists)
		busy := store.Passed(due, e.store.Now())
		if busy {
			e.dispatcher.Refresh()
		} else if calling && e.onlyHeldCalls() {
			return true, ErrHeld
		}
		return !busy && !calling, r.Err()
	})
	return due, err
}

// Overdue is the age of the oldest work that is due.
func (e *Engine) Overdue(ctx context.Context) (time.Duration, error) {
	r := e.store.Read(ctx)
	due, _ := r.Outstanding(coord.CallLists)
	now := e.store.Now()
	if !store.Passed(due, now) {
		return 0, r.Err()
	}
	return time.Duration(now-due) * time.Microsecond, r.Err()
}

// RecheckWrites fails if the latest write has, and another does too.
func (e *Engine) RecheckWrites(ctx context.Context) error { return e.store.RecheckWrites(ctx) }

// Health fails while the store cannot be read or written, or due work is not being served.
func (e *Engine) Health(ctx context.Context) error {
	if e.serving.Err() != nil {
		return refusal.New(refusal.ErrUnavailable, "%v", context.Cause(e.serving))
	}
	if err := e.store.CheckWrites(ctx); err != nil {
		return err
	}
	overdue, err := e.Overdue(ctx)
	if err == nil && overdue > stallTime && e.dispatcher.IdleFor() > stallTime {
		return refusal.New(refusal.ErrUnavailable, "work has been due for %s and is not being served", overdue.Round(time.Second))
	}
	return err
}
