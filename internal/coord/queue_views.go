package coord

import (
	"math"
	"slices"

	"github.com/bide/bide/internal/store"
)

// Queue is what can be seen of a queue.
type Queue struct {
	ID                 string
	Length             int
	Waiters, Producers int
	Capacity           int
	Closed             bool
	Consumers          []string
}

func (q *queue) view(r *store.Reader) Queue {
	view := Queue{ID: q.ID, Length: q.Length, Capacity: q.Capacity, Closed: q.Closed}
	if q.Takers {
		view.Waiters = r.CountLine(q.takers(), store.Front, math.MaxInt64)
	}
	if q.Putters {
		view.Producers = r.CountLine(q.putters(), store.Front, math.MaxInt64)
	}
	for _, c := range q.Consumers {
		if c.Spec != nil {
			view.Consumers = append(view.Consumers, c.Workflow)
		}
	}
	slices.Sort(view.Consumers)
	view.Consumers = slices.Compact(view.Consumers)
	return view
}

func readQueue(r *store.Reader, id string) *queue {
	q := store.Decode[queue](r, r.Object(queuePrefix+id))
	if q == nil || q.Born == 0 {
		r.Fail(noQueue(id))
		return &queue{}
	}
	return q
}

// ReadQueue describes a queue. An unknown one fails the reader.
func ReadQueue(r *store.Reader, id string) Queue { return readQueue(r, id).view(r) }

// intact is an object's value, or nil if it is damaged, so that one such does not hide a whole list.
func intact[T any](o *store.Object) *T { return store.Decode[T](new(store.Reader), o) }

// Queues lists the queues after an id. next, unless empty, is the id to go on from.
func Queues(r *store.Reader, after string, limit int) (list []Queue, next string) {
	objects, more := r.Objects(queuePrefix, queuePrefix+after, limit)
	for _, o := range objects {
		if q := intact[queue](o); q != nil && q.Born != 0 {
			list = append(list, q.view(r))
		}
		if more {
			next = o.Name[len(queuePrefix):]
		}
	}
	return list, next
}

// Elements lists a queue's elements after a place. An unknown queue fails the reader.
func Elements(r *store.Reader, id string, after int64, limit int) (rows []*store.Element, more bool) {
	q := readQueue(r, id)
	return r.Elements(q.Shelf, max(after, q.Front), limit)
}
