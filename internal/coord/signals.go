package coord

import (
	"math"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// EventLine is the line of the waits on an event key.
func EventLine(key string) string { return eventPrefix + key }

// Send ends or moves the open waits on a key, keeps the signal for later ones,
// and returns how many it ended. sender is the Seq of the run that sends it, or 0.
func (tx *Tx) Send(s node.Signal, sender int64) (woke int) {
	line := EventLine(s.Key)
	if s.Action == node.ActionReschedule {
		tx.begin(line, &job{Until: store.Micros(s.Until)})
		return 0
	}
	if s.DedupeKey != "" && tx.IsRepeat(s.Key, s.DedupeKey) {
		return 0
	}
	kept := &store.Signal{
		Key: s.Key, Action: s.Action, Payload: s.Payload, Dedupe: s.DedupeKey,
		Sent: tx.Now, Expires: tx.Now + store.Span(s.TTL),
	}
	if s.TTL > 0 {
		kept.Seq = tx.Next()
	}
	if s.Action == node.ActionCancel {
		kept.Before = sender
	}
	if s.One {
		kept.Reach = store.ToOne
	}
	outcome := signalOutcome(kept)
	if !s.One {
		woke = tx.endAll(line, outcome)
	} else if b := tx.nextListener(line, tx.floor(line)); b != nil {
		tx.Deliver(b, outcome)
		woke, kept.Reach = 1, store.Spent
	}
	if kept.Taken = int64(min(woke, 1)); s.TTL > 0 {
		tx.InsertSignal(kept)
	}
	return woke
}

func signalOutcome(s *store.Signal) Outcome {
	o := By(node.Done, s.Payload)
	if s.Action == node.ActionCancel {
		o = By(node.Cancelled, nil)
	}
	o.Signal, o.ToOne = s.Seq, s.Reach == store.ToOne
	return o
}

// nextListener returns the first wait behind a place that a signal could end now.
func (tx *Tx) nextListener(line string, after int64) *store.Branch {
	for {
		b := tx.First(line, after)
		if b == nil {
			return nil
		}
		after = b.Pos
		if tx.CatchUp(b); b.State == store.Open && tx.receptive(b, tx.Now) {
			return b
		}
	}
}

func (tx *Tx) listen(b *store.Branch, ask Ask) {
	line := EventLine(ask.Listen.Key)
	if tx.jobs(line) != nil {
		// A signal that the run's other waits are about to get must not also end this one.
		for _, other := range tx.LineOfRun(line, b.Run) {
			tx.CatchUp(other)
		}
	}
	if o, ok := tx.takeKept(b, ask.Listen); ok {
		tx.reserve(b, ask, o)
	} else {
		tx.join(b, ask, line)
	}
}

// takeKept reserves the oldest kept signal that a wait may see.
func (tx *Tx) takeKept(b *store.Branch, l *node.Listen) (Outcome, bool) {
	run := tx.Run(b.Run)
	sight := store.Sight{Key: l.Key, Run: run, After: run.Seq, SentBefore: math.MaxInt64}
	if l.Lookback > 0 {
		sight.After = tx.LastSignalBefore(l.Key, run.Seq, run.Started-store.Span(l.Lookback))
	}
	if l.Strict && b.Deadline != 0 {
		sight.SentBefore = b.Deadline
	}
	s := tx.OldestSignal(sight)
	if s == nil {
		return Outcome{}, false
	}
	o := signalOutcome(s)
	if o.ToOne {
		s.Reach = store.Spent
	} else {
		o.Kept = true
		tx.AdvanceCursor(b.Run, l.Key, s.Seq)
		tx.PaySignal(b.Run, l.Key, s.Seq)
	}
	if o.ToOne || s.Taken == 0 {
		s.Taken = 1
		tx.UpdateSignal(s)
	}
	return o, true
}

// unsend puts back a signal whose wait was withdrawn, and offers it to those that opened meanwhile.
func (tx *Tx) unsend(b *store.Branch, key string, o Outcome) {
	line := EventLine(key)
	if !o.ToOne {
		if run := tx.Run(b.Run); run != nil && run.Status.Live() {
			if o.Kept {
				tx.OweSignal(b.Run, key, o.Signal) // the run's other waits may have taken later ones
			} else {
				tx.RewindCursor(b.Run, key, o.Signal)
			}
			for _, other := range tx.LineOfRun(line, b.Run) {
				if other = tx.Waiting(other.BranchID); other != nil && tx.offerKept(other) {
					return
				}
			}
		}
		return
	}
	s := tx.Signal(o.Signal)
	if s == nil {
		return
	}
	s.Reach, s.Taken = store.ToOne, 0
	tx.UpdateSignal(s)
	for other := tx.nextListener(line, tx.floor(line)); other != nil && !tx.offerKept(other); {
		other = tx.nextListener(line, other.Pos)
	}
}

func (tx *Tx) offerKept(b *store.Branch) bool {
	ask := AskOf(b)
	if ask.Listen == nil {
		return false
	}
	o, ok := tx.takeKept(b, ask.Listen)
	if ok {
		tx.Deliver(b, o)
	}
	return ok
}
