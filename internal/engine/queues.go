package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// changeQueue checks a queue's id, and commits a change.
func (e *Engine) changeQueue(ctx context.Context, id string, do func(*coord.Tx) error) error {
	if err := checkKey("queue id", id); err != nil {
		return err
	}
	return e.write(ctx, do)
}

// PutQueue creates a queue if need be, and sets its capacity; 0 is no limit.
func (e *Engine) PutQueue(ctx context.Context, id string, capacity int) (Queue, error) {
	if capacity < 0 {
		return Queue{}, node.Errorf(node.ErrInvalidArg, "the capacity %d is negative", capacity)
	}
	if err := e.changeQueue(ctx, id, func(tx *coord.Tx) error {
		tx.PutQueue(id, capacity)
		return nil
	}); err != nil {
		return Queue{}, err
	}
	return e.Queue(ctx, id)
}

// Queue describes a queue.
func (e *Engine) Queue(ctx context.Context, id string) (Queue, error) {
	r := e.store.Read(ctx)
	return Queue(coord.ReadQueue(r, id)), r.Err()
}

// Queues lists the queues by id.
func (e *Engine) Queues(ctx context.Context, p Paging) (page Page[Queue], err error) {
	after, err := e.cursorName(p)
	if err != nil {
		return page, err
	}
	r := e.store.Read(ctx)
	queues, next := coord.Queues(r, after, p.limit())
	for _, q := range queues {
		page.Items = append(page.Items, Queue(q))
	}
	page.Next = e.nameCursor(next)
	return page, r.Err()
}

// QueueAction closes, clears or deletes a queue.
func (e *Engine) QueueAction(ctx context.Context, id, action string) error {
	return e.changeQueue(ctx, id, func(tx *coord.Tx) error { return tx.Act(id, action) })
}

// Enqueue adds all of some elements to a queue, or none.
func (e *Engine) Enqueue(ctx context.Context, id string, elements []node.Item) error {
	if len(elements) > maxBranches {
		return node.Errorf(node.ErrInvalidArg, "one request takes at most %d elements", maxBranches)
	}
	items := make([]node.Item, len(elements))
	for i, element := range elements {
		if err := checkItem("element", element); err != nil {
			return err
		}
		items[i] = orNull(element)
	}
	return e.changeQueue(ctx, id, func(tx *coord.Tx) error { return tx.Enqueue(id, items) })
}

// Elements lists a queue's elements from its head, and takes none.
func (e *Engine) Elements(ctx context.Context, id string, p Paging) (Page[Element], error) {
	after, err := p.after(0)
	if err != nil {
		return Page[Element]{}, err
	}
	r := e.store.Read(ctx)
	rows, more := coord.Elements(r, id, after, p.limit())
	return pageOf(rows, more, func(row *store.Element) Element {
		epitaph, _ := decode[coord.Epitaph]("a note", row.Note) // most have none
		return Element{Element: row.Data, AddedAt: store.Time(row.Added), Error: epitaph.Error, Run: epitaph.Run}
	}, func(row *store.Element) int64 { return row.Pos }), r.Err()
}

// Redrive moves a queue's dead letters back, and returns how many. Those that die meanwhile stay.
func (e *Engine) Redrive(ctx context.Context, id string) (total int, err error) {
	var upTo int64
	for moved, more := 0, true; more; total += moved {
		if err := e.changeQueue(ctx, id, func(tx *coord.Tx) (err error) {
			if total == 0 {
				upTo = tx.Next()
			}
			moved, more, err = tx.Redrive(id, upTo)
			return err
		}); err != nil {
			return total, err
		}
	}
	return total, nil
}

// Take lends a worker a queue's next element, or returns nil if none comes in
// time. An element that comes too late for ctx goes back.
func (e *Engine) Take(ctx context.Context, id string, timeout, lease time.Duration) (*Lease, error) {
	if timeout < 0 || lease <= 0 {
		return nil, node.Errorf(node.ErrInvalidArg, "a lease has to be longer than 0, and a timeout cannot be negative")
	}
	taker := coord.Taker{Number: e.store.NewRunID(), Receipt: rand.Text(), Queue: id, Timeout: store.Span(timeout), Lease: store.Span(lease)}
	if err := e.changeQueue(ctx, id, func(tx *coord.Tx) error { return tx.Request(taker) }); err != nil {
		return nil, err
	}
	var element node.Item
	unbounded := context.WithoutCancel(ctx)
	look := func() (bool, error) {
		r := e.store.Read(unbounded)
		var waiting bool
		element, waiting = coord.Lent(r, taker)
		return !waiting, r.Err()
	}
	held, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := e.hold(held, takerTopic(taker.Number), look)
	if errors.Is(err, context.DeadlineExceeded) {
		// An element may come up to the moment at which the worker is out of the line.
		if err = e.leaveLine(unbounded, taker, false); err == nil {
			_, err = look()
		}
	}
	switch err = cmp.Or(ctx.Err(), err); {
	case err != nil:
		return nil, errors.Join(err, e.leaveLine(unbounded, taker, true))
	case element == nil:
		_, err := e.Queue(ctx, id) // which fails if it has been deleted
		return nil, err
	}
	return &Lease{Element: element, Receipt: taker.Receipt}, nil
}

func (e *Engine) leaveLine(ctx context.Context, taker coord.Taker, giveBack bool) error {
	return e.write(ctx, func(tx *coord.Tx) error {
		if tx.StopWaiting(taker); giveBack {
			tx.GiveBack(taker.Receipt)
		}
		return nil
	})
}

// Ack removes an element that a worker has finished with.
func (e *Engine) Ack(ctx context.Context, id, receipt string) error {
	if err := checkKey("receipt", receipt); err != nil {
		return err
	}
	return e.changeQueue(ctx, id, func(tx *coord.Tx) error {
		stood, err := tx.Ack(id, receipt)
		if err == nil && !stood {
			return refuse(ErrConflict, "this receipt holds no element: its lease has run out, or it has been used")
		}
		return err
	})
}
