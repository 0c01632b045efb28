package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/when"
	"github.com/bide/bide/node"
)

// Waits lists open waits: those on a key in the order in which they opened, and others by run.
func (e *Engine) Waits(ctx context.Context, f WaitFilter, p Paging) (page Page[Wait], err error) {
	filter, after := store.WaitFilter{Workflow: f.Workflow, Kind: f.Kind}, store.BranchID{}
	if f.Run != "" {
		filter.Run = parseRun(f.Run)
	}
	if f.Key != "" {
		filter.Line = coord.EventLine(f.Key)
		after.N, err = p.after(0)
	} else if p.Cursor != "" {
		if after = parseWait(p.Cursor); after.Run < 0 {
			err = p.badCursor()
		}
	}
	if names := f.Workflow + f.Kind; err != nil || !utf8.ValidString(names) || strings.ContainsRune(names, 0) {
		return page, err
	}

	r := e.store.Read(ctx)
	if f.Run == "" && f.Key == "" && !slices.ContainsFunc(r.Counts(store.WaitCount), f.matches) {
		return page, r.Err() // which saves looking through all the others
	}
	rows, more := r.Waits(filter, after, p.limit())
	places := places{}
	for _, row := range rows {
		if coord.Reachable(&store.Run{Withdrawn: row.Withdrawn}, &row.Branch, r.Branch) {
			revision, err := e.plan(ctx, row.Workflow, row.Revision)
			if errors.Is(err, ErrUnavailable) {
				return Page[Wait]{}, err
			}
			view := e.waitView(row, revision)
			if f.Run != "" && row.Line != "" && coord.AskOf(&row.Branch).TakesTurns() {
				view.Place = places.of(r, &row.Branch)
			}
			page.Items = append(page.Items, view)
		}
		if more && f.Key != "" {
			page.Next = strconv.FormatInt(row.Pos, 10)
		} else if more {
			page.Next = formatWait(row.BranchID)
		}
	}
	return page, r.Err()
}

func (f WaitFilter) matches(c *store.Count) bool {
	return cmp.Or(f.Workflow, c.Scope) == c.Scope && cmp.Or(f.Kind, c.Name) == c.Name
}

// places remembers the latest place found in each line, so that the next is counted from there.
type places map[string]struct {
	pos   int64
	place int
}

func (p places) of(r *store.Reader, b *store.Branch) int {
	last, ok := p[b.Line]
	if !ok || last.pos > b.Pos {
		last.pos, last.place = store.Front, 0
	}
	last.pos, last.place = b.Pos, last.place+r.CountLine(b.Line, last.pos, b.Pos)
	p[b.Line] = last
	return last.place
}

// waitView shows as much of a wait as can be read, so that a damaged one spoils no list. p is nil if its revision cannot be.
func (e *Engine) waitView(row *store.Wait, p *plan) Wait {
	ask := coord.AskOf(&row.Branch)
	view := Wait{
		ID: formatWait(row.BranchID), Run: formatRun(row.Run), Workflow: row.Workflow, Kind: row.Kind,
		Key: ask.Subject(), DueAt: optionalTime(row.Deadline), CanMove: coord.Movable(ask),
	}
	if ask.Child != 0 {
		view.Key = formatRun(ask.Child)
	}
	b, _ := decodeBranch(&row.Branch)
	if b.Wait == nil {
		return view
	}
	if p != nil && b.Node >= 0 && b.Node < len(p.Nodes) {
		view.Node = p.Nodes[b.Node].Name
	}
	w := b.Wait
	view.Since = store.Time(cmp.Or(w.Opened, b.Since))
	view.CanResume, view.CanCancel, view.Form, view.Error = w.Resumable, w.Cancellable, w.Form, w.Error
	if w.Link {
		view.ResumeURL = e.resumeURL(row.BranchID)
	}
	return view
}

// actOnWait changes a wait, if it is still open.
func (e *Engine) actOnWait(ctx context.Context, id store.BranchID, act func(*coord.Tx, *store.Branch, *waiting) error) (refused error) {
	err := e.write(ctx, func(tx *coord.Tx) error {
		// A refusal undoes nothing, as looking may have let an earlier signal end the wait.
		run, row := tx.Run(id.Run), tx.Waiting(id)
		switch {
		case run == nil || id.N <= 0 || row == nil && id.N > stateOf(run).Last:
			refused = node.Errorf(node.ErrNotFound, "there is no such wait")
		case row == nil || row.Kind == "":
			refused = refuse(ErrConflict, "the wait has already ended")
		default:
			b, _ := decodeBranch(row)
			refused = act(tx, row, cmp.Or(b.Wait, &waiting{}))
		}
		return nil
	})
	return cmp.Or(err, refused)
}

// ResumeWait ends a wait as if its signal had come.
func (e *Engine) ResumeWait(ctx context.Context, id string, payload node.Item) error {
	if err := checkItem("payload", payload); err != nil {
		return err
	}
	return e.actOnWait(ctx, parseWait(id), func(tx *coord.Tx, row *store.Branch, w *waiting) error {
		if !w.Resumable {
			return refuse(ErrConflict, "a wait of the kind %s cannot be resumed by its id", row.Kind)
		}
		tx.End(row, coord.By(node.Done, payload))
		return nil
	})
}

// CancelWait sends a wait out by its output cancelled.
func (e *Engine) CancelWait(ctx context.Context, id string) error {
	return e.actOnWait(ctx, parseWait(id), func(tx *coord.Tx, row *store.Branch, w *waiting) error {
		if !w.Cancellable {
			return refuse(ErrConflict, "a wait of the kind %s cannot be cancelled by its id; cancel its run", row.Kind)
		}
		tx.End(row, coord.By(node.Cancelled, nil))
		return nil
	})
}

// MoveWait gives a wait a new deadline. A time without an offset is in the workflow's zone.
func (e *Engine) MoveWait(ctx context.Context, id string, until node.Item) (Wait, error) {
	wait := parseWait(id)
	run, p, err := e.planOf(ctx, wait.Run)
	if err != nil {
		return Wait{}, err
	}
	deadline, err := when.Time(until, p.Zone)
	if err != nil {
		return Wait{}, node.Errorf(node.ErrInvalidArg, "until: %v", err)
	}
	moved := store.Wait{Workflow: run.Workflow, Revision: run.Revision}
	err = e.actOnWait(ctx, wait, func(tx *coord.Tx, row *store.Branch, _ *waiting) error {
		if !coord.Movable(coord.AskOf(row)) {
			return refuse(ErrConflict, "a wait of the kind %s takes its deadline from others, and cannot be moved alone", row.Kind)
		}
		tx.Move(row, max(store.Micros(deadline), 1))
		moved.Branch = *row
		return nil
	})
	if err != nil {
		return Wait{}, err
	}
	return e.waitView(&moved, p), nil
}

// planOf reads the run of a wait, and its revision.
func (e *Engine) planOf(ctx context.Context, id int64) (*store.Run, *plan, error) {
	r := e.store.Read(ctx)
	run := r.Run(id)
	if run == nil {
		r.Fail(node.Errorf(node.ErrNotFound, "there is no such wait"))
		return nil, nil, r.Err()
	}
	p, err := e.plan(ctx, run.Workflow, run.Revision)
	return run, p, err
}

// Forecast counts the open waits that fall due in each of some steps of time. The first also has those that are overdue.
func (e *Engine) Forecast(ctx context.Context, from time.Time, step time.Duration, buckets int) ([]int64, error) {
	r := e.store.Read(ctx)
	return r.Forecast(store.Micros(from), store.Span(step), buckets), r.Err()
}
