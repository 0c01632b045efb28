package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const shownLines = 100

// Limiters lists the limiters that are in use or have overflowed, by name.
func (e *Engine) Limiters(ctx context.Context, p Paging) (page Page[Limiter], err error) {
	after, err := e.cursorName(p)
	if err != nil {
		return page, err
	}
	r, now := e.store.Read(ctx), e.store.Now()
	limiters, more := coord.Limiters(r, after, p.limit(), shownLines)
	for _, l := range limiters {
		view := Limiter{Name: l.Name, Depth: l.Depth, Bypassed: l.Bypassed, Diverted: l.Diverted, Dropped: l.Dropped}
		var next int64
		for _, line := range l.Lines {
			release := max(line.NextRelease, now)
			next = store.Sooner(next, release)
			view.Lines = append(view.Lines, Line{Key: line.Key, Depth: line.Depth, NextRelease: store.Time(release)})
		}
		view.NextRelease = optionalTime(next)
		page.Items = append(page.Items, view)
	}
	if more && len(limiters) > 0 {
		page.Next = e.nameCursor(limiters[len(limiters)-1].Name)
	}
	return page, r.Err()
}

// ControlLimiter holds, flushes or clears one of a limiter's lines or, without a key, all of them.
func (e *Engine) ControlLimiter(ctx context.Context, name, key, action string, hold time.Duration) error {
	if err := cmp.Or(checkKey("limiter's name", name), checkOptionalKey("key", key)); err != nil {
		return err
	}
	return e.write(ctx, func(tx *coord.Tx) error {
		return tx.Control(node.Control{Line: node.Line{Limiter: name, Key: key}, Action: action, Duration: hold})
	})
}
