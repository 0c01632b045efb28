package coord

import (
	"fmt"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// queue is a queue's state. Its elements lie on a shelf, and it has a line of
// takers and one of putters.
type queue struct {
	ID string `json:"id"`
	// Born tells it from other queues that have had its id. It is 0 for a
	// deleted queue, which is kept only for its consumers.
	Born  int64 `json:"born,omitempty"`
	Shelf int64 `json:"shelf,omitempty"`
	// Front is before the first element, so that no search has to pass those that are gone.
	Front    int64 `json:"front,omitempty"`
	Length   int   `json:"length"`
	Capacity int   `json:"capacity,omitempty"`
	Closed   bool  `json:"closed,omitempty"`
	// Takers and Putters are set if anyone may be in those lines.
	Takers    bool        `json:"takers,omitempty"`
	Putters   bool        `json:"putters,omitempty"`
	Consumers []*consumer `json:"consumers,omitempty"`
}

func (q *queue) takers() string  { return numbered(takersPrefix, q.Born) }
func (q *queue) putters() string { return numbered(putterPrefix, q.Born) }

func (q *queue) hasRoom(n int) bool { return q.Capacity == 0 || q.Length+n <= q.Capacity }

func noQueue(id string) error {
	return node.Errorf(node.ErrNotFound, "queue with id %s does not exist", id)
}

func closedQueue(id string) error {
	return node.Errorf(node.ErrInvalidArg, "the queue %s is closed, and takes no more elements", id)
}

func (tx *Tx) queue(id string) (*queue, error) {
	if q := store.Load[queue](tx.Tx, queuePrefix+id); q != nil && q.Born != 0 {
		return q, nil
	}
	return nil, noQueue(id)
}

// ensureQueue returns a queue, which the caller has to serve, and whether it is new.
func (tx *Tx) ensureQueue(id string) (q *queue, created bool) {
	if q = store.Load[queue](tx.Tx, queuePrefix+id); q == nil {
		q = &queue{ID: id}
	}
	if created = q.Born == 0; created {
		q.Born = tx.Next()
		q.Shelf = q.Born
	}
	return q, created
}

// PutQueue creates a queue if need be, and sets its capacity.
func (tx *Tx) PutQueue(id string, capacity int) {
	q, _ := tx.ensureQueue(id)
	q.Capacity = capacity
	tx.serve(q)
}

// Enqueue adds all of some elements, or none.
func (tx *Tx) Enqueue(id string, items []node.Item) error {
	q, err := tx.queue(id)
	switch {
	case err != nil:
		return err
	case q.Closed:
		return closedQueue(id)
	case !q.hasRoom(len(items)):
		return node.Errorf(node.ErrFull, "%d more elements do not fit the queue %s, which holds %d of %d", len(items), id, q.Length, q.Capacity)
	}
	tx.push(q, nil, items...)
	tx.serve(q)
	return nil
}

func (tx *Tx) push(q *queue, note node.Item, items ...node.Item) {
	elements := make([]*store.Element, len(items))
	for i, item := range items {
		elements[i] = &store.Element{Pos: tx.Next(), Added: tx.Now, Data: item, Note: note}
	}
	tx.InsertElements(q.Shelf, elements...)
	q.Length += len(items)
}

// head returns up to n of the first elements, as many as fit in a batch.
func (tx *Tx) head(q *queue, n int) []*store.Element {
	elements := fitting(tx.Head(q.Shelf, q.Front, n), 0)
	if len(elements) == 0 {
		tx.Fail(fmt.Errorf("the queue %q is damaged: its %d elements are missing", q.ID, q.Length))
		return []*store.Element{{}}
	}
	return elements
}

func (tx *Tx) pop(q *queue, n int) []*store.Element { return tx.remove(q, tx.head(q, n)) }

func (tx *Tx) remove(q *queue, head []*store.Element) []*store.Element {
	tx.DeleteElements(q.Shelf, head)
	q.Length, q.Front = q.Length-len(head), head[len(head)-1].Pos
	return head
}

// restore puts elements back at their old places, unless their queue has been deleted.
func (tx *Tx) restore(id string, born int64, elements []*store.Element) {
	if q, err := tx.queue(id); err == nil && q.Born == born {
		tx.InsertElements(q.Shelf, elements...)
		q.Length, q.Front = q.Length+len(elements), min(q.Front, elements[0].Pos-1)
		tx.serve(q)
	}
}

// Act closes, clears or deletes a queue.
func (tx *Tx) Act(id, action string) error {
	q, err := tx.queue(id)
	if err != nil {
		return err
	}
	switch action {
	case node.QueueClose:
		q.Closed, q.Putters = true, false
		tx.endAll(q.putters(), failure(closedQueue(id)))
	case node.QueueClear:
		tx.discard(q.Shelf)
		q.Shelf, q.Length = tx.Next(), 0
	case node.QueueDelete:
		tx.endAll(q.takers(), failure(noQueue(id)))
		tx.endAll(q.putters(), failure(noQueue(id)))
		tx.discard(q.Shelf)
		*q = queue{ID: id, Consumers: q.Consumers}
	default:
		return node.Errorf(node.ErrInvalidArg, "%q is not something that can be done to a queue", action)
	}
	tx.serve(q)
	return nil
}

// discard empties a shelf that nothing refers to any more.
func (tx *Tx) discard(shelf int64) {
	for !tx.Full() {
		elements := tx.Head(shelf, 0, pageSize)
		if len(elements) == 0 {
			tx.Drop(numbered(trashPrefix, shelf))
			return
		}
		tx.DeleteElements(shelf, elements)
	}
	tx.Save(numbered(trashPrefix, shelf), &shelf, tx.Now)
}

// operate does what a node asks of a queue without waiting.
func (tx *Tx) operate(b *store.Branch, ask Ask) {
	op := ask.Queue
	switch q, err := tx.queue(op.Queue); {
	case op.Action == node.QueueCreate:
		tx.Deliver(b, By(node.Done, object("queueId", rawjson.String(op.Queue))))
		if q, created := tx.ensureQueue(op.Queue); created {
			q.Capacity = op.Capacity
			tx.push(q, nil, op.Elements...)
			tx.serve(q)
		}
	case err != nil:
		tx.Deliver(b, failure(err))
	case op.Action == node.QueuePeek && q.Length == 0:
		tx.Deliver(b, By(node.Done, node.Item(`{"length":0}`)))
	case op.Action == node.QueuePeek:
		tx.Deliver(b, By(node.Done, fmt.Appendf(nil, `{"length":%d,"element":%s}`, q.Length, tx.head(q, 1)[0].Data)))
	case op.Action == node.QueueDequeue && q.Length == 0:
		tx.Deliver(b, failure(node.Errorf(node.ErrEmpty, "the queue %s is empty", q.ID)))
	case op.Action == node.QueueDequeue:
		tx.reserve(b, ask, tx.taken(q))
		tx.serve(q)
	default:
		tx.Deliver(b, answer(nil, tx.Act(op.Queue, op.Action)))
	}
}
