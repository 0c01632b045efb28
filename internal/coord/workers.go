package coord

import (
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// workers is the run of the waits that stand in a queue's line for programs
// outside Bide. Their Bound is on the real clock.
const workers = 0

// Taker is a worker's request for an element.
type Taker struct {
	// Number is unique, and Receipt unguessable.
	Number  int64
	Receipt string
	Queue   string
	// Timeout is real time and Lease the engine's, in microseconds.
	Timeout, Lease int64
}

func (t Taker) id() store.BranchID { return store.BranchID{Run: workers, N: t.Number} }

// lease is an element that a worker has. It falls due when the element returns.
type lease struct {
	Queue   string         `json:"queue"`
	Born    int64          `json:"born"`
	Element *store.Element `json:"element"`
}

// Request lends a worker an element, or stands it in line.
func (tx *Tx) Request(t Taker) error {
	q, err := tx.queue(t.Queue)
	if err != nil {
		return err
	}
	ask := Ask{Receipt: t.Receipt, Lease: t.Lease}
	switch {
	case q.Length > 0 && !q.Takers:
		tx.lend(q, ask)
	case t.Timeout > 0:
		tx.join(&store.Branch{BranchID: t.id(), State: store.Open, Bound: tx.Real + t.Timeout}, ask, q.takers())
		q.Takers = true
	default:
		return nil
	}
	tx.serve(q)
	return nil
}

func (tx *Tx) lend(q *queue, ask Ask) {
	tx.Save(leasePrefix+ask.Receipt, &lease{Queue: q.ID, Born: q.Born, Element: tx.pop(q, 1)[0]}, tx.Now+ask.Lease)
}

func (tx *Tx) dismiss(b *store.Branch) {
	b.Line = ""
	tx.DeleteBranch(*b)
	tx.Host.Offered(tx, b.N)
}

// Lent returns the element that a worker has been lent, or else whether it is still in line.
func Lent(r *store.Reader, t Taker) (element node.Item, waiting bool) {
	// In this order, since the lease is made in the commit that removes the wait.
	if r.Branch(t.id()) != nil {
		return nil, true
	}
	if l := store.Decode[lease](r, r.Object(leasePrefix+t.Receipt)); l != nil {
		return l.Element.Data, false
	}
	return nil, false
}

// StopWaiting takes a worker out of line.
func (tx *Tx) StopWaiting(t Taker) {
	if b := tx.Branch(t.id()); b != nil {
		tx.DeleteBranch(*b)
	}
}

// GiveBack returns a lent element to the head of its queue.
func (tx *Tx) GiveBack(receipt string) {
	if l := store.Load[lease](tx.Tx, leasePrefix+receipt); l != nil {
		tx.Drop(leasePrefix + receipt)
		tx.restore(l.Queue, l.Born, []*store.Element{l.Element})
	}
}

func (tx *Tx) expireLease(receipt string) {
	if name := leasePrefix + receipt; store.Load[lease](tx.Tx, name) != nil && store.Passed(tx.DueOf(name), tx.Now) {
		tx.GiveBack(receipt)
	}
}

// Ack removes a lent element for good, and reports whether its lease still stood.
func (tx *Tx) Ack(id, receipt string) (bool, error) {
	name := leasePrefix + receipt
	if l := store.Load[lease](tx.Tx, name); l == nil || l.Queue != id || store.Passed(tx.DueOf(name), tx.Now) {
		_, err := tx.queue(id)
		return false, err
	}
	tx.Drop(name)
	return true, nil
}

// Abandoned lists the waits of workers that gave up by a time on the real clock, and whose server did not remove them.
func Abandoned(r *store.Reader, by int64) (takers []Taker) {
	rows, _ := r.Branches(workers, 0, pageSize)
	for _, b := range rows {
		if store.Passed(b.Bound, by) {
			takers = append(takers, Taker{Number: b.N})
		}
	}
	return takers
}
