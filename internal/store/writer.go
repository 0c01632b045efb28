package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const (
	maxQueued     = 8192
	maxGroup      = 512
	maxGroupRows  = 2000
	maxGroupBytes = 8 << 20
	// bulkRows is what is left for bulk work to a write that begins in a nearly full group.
	bulkRows = 600
	// shortRows is what is left for it after [Tx.KeepShort].
	shortRows = 1000
	// maxPenalty is the most groups that take the lock from the start before an optimistic one is tried again.
	maxPenalty = 64
)

// write is one atomic change, committed in a group with others.
type write struct {
	ctx       context.Context
	do        func(*Tx) error
	footprint Footprint
	// err is its outcome, once done has been marked.
	err  error
	done sync.WaitGroup
}

// Pending is a write that has been queued.
type Pending struct{ write *write }

// Wait returns the write's outcome.
func (p Pending) Wait() error {
	p.write.done.Wait()
	return p.write.err
}

// attempt is how a group is tried. See [Beginning] and [Tx.TakeExtras].
type attempt struct {
	optimistic, patient, noExtras bool
	// open lets writes that came while it waited for the lock join the group.
	open bool
}

// Write commits do and waits for the outcome. An error from do undoes what it
// did. do may be run again if its group fails, so it must leave what it
// captures fit for that. A ctx that ends can only stop it from starting.
func (s *Store) Write(ctx context.Context, do func(*Tx) error) error {
	return s.WriteWith(ctx, Footprint{Incomplete: true}, do)
}

// WriteWith is [Store.Write] for a do whose reads are known ahead.
func (s *Store) WriteWith(ctx context.Context, footprint Footprint, do func(*Tx) error) error {
	return s.Enqueue(ctx, footprint, do).Wait()
}

// Enqueue is [Store.WriteWith] without the wait, so that one goroutine can add many writes to a group.
func (s *Store) Enqueue(ctx context.Context, footprint Footprint, do func(*Tx) error) Pending {
	w := &write{ctx: ctx, do: do, footprint: footprint}
	s.mu.Lock()
	switch {
	case s.closed:
		w.err = fmt.Errorf("%w: it is closed", ErrUnavailable)
	case len(s.queue) >= maxQueued:
		w.err = fmt.Errorf("%w: %d writes are waiting for it", ErrUnavailable, maxQueued)
	default:
		w.done.Add(1)
		s.queue = append(s.queue, w)
	}
	s.mu.Unlock()
	s.queued.Nudge()
	return Pending{w}
}

func (s *Store) serve() {
	defer close(s.done)
	for {
		s.mu.Lock()
		waiting, closed := len(s.queue) > 0, s.closed
		s.mu.Unlock()
		switch {
		case waiting:
			s.letGroupGrow()
			s.writeNext()
		case closed:
			return
		default:
			<-s.queued
		}
	}
}

func (s *Store) writeNext() {
	group := s.take(maxGroup, func(*write) bool { return true })
	left := s.commit(group, attempt{optimistic: s.worthOptimism(group), open: true})
	if len(left) > 0 {
		s.mu.Lock()
		s.queue = slices.Concat(left, s.queue)
		s.mu.Unlock()
	}
}

// take returns the first writes in the queue, as long as they fit.
func (s *Store) take(most int, fits func(*write) bool) []*write {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for n < min(most, len(s.queue)) && fits(s.queue[n]) {
		n++
	}
	group := slices.Clone(s.queue[:n])
	s.queue = slices.Delete(s.queue, 0, n)
	return group
}

func (s *Store) takeAll() []*write { return s.take(maxQueued, func(*write) bool { return true }) }

// worthOptimism reports whether other servers would gain by a group's going without the lock, and it is likely to succeed so.
func (s *Store) worthOptimism(group []*write) bool {
	if peers := s.backend.Peers(); peers == nil || peers.Alone() {
		return false
	}
	if s.lockedGroups > 0 {
		s.lockedGroups--
		return false
	}
	return !slices.ContainsFunc(group, func(w *write) bool { return w.footprint.Incomplete })
}

func (s *Store) footprintOf(group []*write) *Footprint {
	all := new(Footprint)
	for _, w := range group {
		all.Add(&w.footprint)
	}
	if s.config.FinishReads != nil && s.backend.Peers() != nil {
		s.config.FinishReads(all)
	}
	return all
}

// commit runs as much of a group as fits in one transaction, and returns the rest.
func (s *Store) commit(group []*write, how attempt) (left []*write) {
	tx, err := s.begin(context.Background(), how, s.footprintOf(group))
	if err != nil {
		s.noteWrite(err)
		finish(append(group, s.takeAll()...), err)
		return nil
	}
	// An optimistic transaction drew its numbers before these came, and another may have been acknowledged since.
	if how.open && !how.optimistic {
		group = append(group, s.take(maxGroup-len(group), func(w *write) bool { return w.footprint.empty() })...)
	}
	began := time.Now()
	ran, err := s.apply(tx, group)
	group, left = group[:ran], group[ran:]
	if err == nil {
		err = commitError(tx.raw.Commit(tx.ctx))
	}
	if err != nil {
		s.abort(tx)
		s.repeat(group, tx, err)
		return left
	}

	if how.optimistic {
		s.penalty /= 2
	}
	if tx.changes > 0 {
		s.noteWrite(nil)
	}
	for _, hook := range tx.onCommit {
		hook()
	}
	s.config.Committed(tx, len(group), time.Since(began))
	for _, w := range group {
		w.done.Done()
	}
	for _, hook := range tx.afterAnswers {
		hook()
	}
	return left
}

func (s *Store) abort(tx *Tx) {
	tx.raw.Rollback()
	if tx.counts[Counter{Family: CatalogCount}] != 0 {
		s.workflows = nil // it holds what may never have been stored
	}
	for _, hook := range tx.onAbort {
		hook()
	}
}

// repeat tries a failed group again in a way that may succeed, or else fails its writes.
func (s *Store) repeat(group []*write, failed *Tx, err error) {
	how := failed.attempt
	how.optimistic, how.open = false, false
	unavailable := errors.Is(err, ErrUnavailable)
	switch {
	case errors.Is(err, ErrEvicted) && !how.patient:
		how.patient = true
	case failed.attempt.optimistic && !unavailable:
		// Whatever the error, it may have come of reads from different moments.
		s.lockedGroups, s.penalty = s.penalty, min(2*s.penalty+1, maxPenalty)
	case failed.hasExtras && !unavailable:
		how.noExtras = true
	case len(group) == 1 || unavailable:
		s.noteWrite(err)
		finish(group, err)
		if silence, ok := errors.AsType[*Unavailable](err); ok && errors.Is(silence, context.DeadlineExceeded) {
			finish(s.takeAll(), silence) // or they would wait as long again
		}
		return
	default:
		// Nothing was written. Halving finds the write at fault, and spares the others.
		s.commitAll(group[:len(group)/2], how)
		group = group[len(group)/2:]
	}
	s.commitAll(group, how)
}

func (s *Store) commitAll(group []*write, how attempt) {
	for len(group) > 0 {
		group = s.commit(slices.Clip(group), how)
	}
}

// apply returns how many of the writes it began, which is at least one.
func (s *Store) apply(tx *Tx, group []*write) (ran int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a write panicked: %v\n%s", cause, debug.Stack())
		}
		if tx.err != nil {
			err = tx.err // whatever else went wrong came of this
		}
		ran = max(ran, 1)
	}()
	for _, w := range group {
		before := tx.changes
		ran++
		if w.err = w.ctx.Err(); w.err != nil {
			continue
		}
		w.err = w.do(tx)
		if tx.err != nil || w.err != nil && tx.changes != before {
			return ran, w.err
		}
		if tx.changes >= maxGroupRows || tx.bytes >= maxGroupBytes {
			break
		}
	}
	s.config.Finish(tx)
	tx.flush()
	return ran, nil
}

func finish(group []*write, err error) {
	for _, w := range group {
		w.err = err
		w.done.Done()
	}
}
