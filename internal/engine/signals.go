package engine

import (
	"cmp"
	"context"
	"math"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// Signal sends a signal, and returns how many waits it ended there and then.
func (e *Engine) Signal(ctx context.Context, s node.Signal) (woke int, err error) {
	if err := cmp.Or(checkKey("event key", s.Key), checkOptionalKey("dedupe key", s.DedupeKey), checkItem("payload", s.Payload)); err != nil {
		return 0, err
	}
	if s.Action = cmp.Or(s.Action, node.ActionSignal); s.Action == node.ActionReschedule && s.Until.IsZero() {
		return 0, node.Errorf(node.ErrInvalidArg, "a reschedule needs a time")
	}
	err = e.write(ctx, func(tx *coord.Tx) error {
		woke = tx.Send(s, 0)
		return nil
	})
	return woke, err
}

// Signals lists the kept signals, newest first.
func (e *Engine) Signals(ctx context.Context, f SignalFilter, p Paging) (Page[Signal], error) {
	before, err := p.after(math.MaxInt64)
	if err != nil {
		return Page[Signal]{}, err
	}
	r := e.store.Read(ctx)
	rows, more := r.Signals(f.Key, f.Untaken, e.store.Now(), before, p.limit())
	return pageOf(rows, more, signalView, func(s *store.Signal) int64 { return s.Seq }), r.Err()
}

func signalView(s *store.Signal) Signal {
	view := Signal{
		EventKey: s.Key, Action: s.Action, Payload: s.Payload, Deliver: "all", DedupeKey: s.Dedupe,
		SentAt: store.Time(s.Sent), ExpiresAt: store.Time(s.Expires), Taken: s.Taken != 0,
	}
	if s.Reach != store.ToAll {
		view.Deliver = "one"
	}
	return view
}
