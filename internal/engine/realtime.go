package engine

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// This file alone touches the machine's clock. It is for how long things take
// and when to look again; what is due is always decided on the store's time.

func realNow() time.Time { return time.Now() }

func realSince(t time.Time) time.Duration { return time.Since(t) }

func newTimer(d time.Duration) *time.Timer { return time.NewTimer(d) }

// sleep reports whether it slept for the whole time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// rest reports a failure of the store, at most every few seconds, and pauses before the next try.
func (e *Engine) rest(err error) {
	last, now := e.complained.Load(), time.Now().Unix()
	if !errors.Is(err, context.Canceled) && (now < last || now > last+5) && e.complained.CompareAndSwap(last, now) {
		e.log.Error("work is waiting for the store", "error", err)
	}
	sleep(e.serving, e.pause(storePause))
}

// pause is how long to leave the store alone, where that is usually some time.
func (e *Engine) pause(usual time.Duration) time.Duration { return cmp.Or(e.recheck, usual) }
