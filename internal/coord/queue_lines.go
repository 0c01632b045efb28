package coord

import (
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

func (tx *Tx) put(b *store.Branch, ask Ask) {
	switch q, err := tx.queue(ask.Put.Queue); {
	case err != nil:
		tx.Deliver(b, failure(err))
	case q.Closed:
		tx.Deliver(b, failure(closedQueue(q.ID)))
	case q.hasRoom(1) && !q.Putters:
		tx.admit(q, b, ask)
		tx.serve(q)
	default:
		tx.join(b, ask, q.putters())
		q.Putters = true
		tx.serve(q)
	}
}

func (tx *Tx) admit(q *queue, b *store.Branch, ask Ask) {
	if ask.Put == nil {
		tx.Deliver(b, damaged)
		return
	}
	tx.push(q, nil, ask.Put.Element)
	tx.Deliver(b, By(node.Done, nil))
}

func (tx *Tx) take(b *store.Branch, ask Ask) {
	switch q, err := tx.queue(ask.Take.Queue); {
	case err != nil:
		tx.Deliver(b, failure(err))
	case q.Length > 0 && !q.Takers:
		tx.reserve(b, ask, tx.taken(q))
		tx.serve(q)
	default:
		tx.join(b, ask, q.takers())
		q.Takers = true
		tx.serve(q)
	}
}

// taken reserves a queue's first element.
func (tx *Tx) taken(q *queue) Outcome {
	e := tx.pop(q, 1)[0]
	o := By(node.Done, object("element", e.Data))
	e.Data, o.Queue, o.Elements = nil, q.Born, []*store.Element{e}
	return o
}

func (tx *Tx) untake(ask Ask, o Outcome) {
	id := ask.Subject()
	if ask.Queue != nil {
		id = ask.Queue.Queue
	}
	o.Elements[0].Data, _ = rawjson.Field(o.Value, "element")
	tx.restore(id, o.Queue, o.Elements)
}

// serve moves a queue's elements to whoever waits for them, lets putters into
// the room that this makes, and stores the queue. It follows every change.
func (tx *Tx) serve(q *queue) {
	name := queuePrefix + q.ID
	for {
		moved, due := tx.serveOne(q)
		switch {
		case moved && !tx.Full():
			continue
		case moved:
			tx.Save(name, q, tx.Now)
		case q.Born == 0 && len(q.Consumers) == 0:
			tx.Drop(name)
		default:
			tx.Save(name, q, due)
		}
		return
	}
}

// serveOne makes one move. With none to make, it says when there will be one, or 0.
func (tx *Tx) serveOne(q *queue) (moved bool, due int64) {
	switch {
	case q.Takers && q.Length > 0:
		b, empty := tx.first(q.takers())
		if q.Takers = !empty; b != nil && b.Run == workers {
			tx.lend(q, AskOf(b))
			tx.dismiss(b)
		} else if b != nil {
			tx.Deliver(b, tx.taken(q))
		}
	case q.Takers && q.Closed:
		q.Takers = false
		tx.endAll(q.takers(), By(node.Closed, nil))
	case q.Putters && q.hasRoom(1):
		b, empty := tx.first(q.putters())
		if q.Putters = !empty; b != nil {
			tx.admit(q, b, AskOf(b))
		}
	default:
		return tx.feed(q)
	}
	return true, 0
}
