package coord

import (
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// Open stores a new wait and applies its request.
func (tx *Tx) Open(b *store.Branch, ask Ask) {
	switch {
	case ask.Listen != nil:
		tx.listen(b, ask)
	case ask.Signal != nil:
		woke := tx.Send(*ask.Signal, tx.Run(b.Run).Seq)
		tx.Deliver(b, By(node.Done, object("woke", rawjson.Marshal(woke))))
	case ask.Queue != nil:
		tx.operate(b, ask)
	case ask.Put != nil:
		tx.put(b, ask)
	case ask.Take != nil:
		tx.take(b, ask)
	case ask.Pace != nil:
		tx.pace(b, ask)
	case ask.Control != nil:
		tx.Deliver(b, answer(nil, tx.Control(*ask.Control)))
	case ask.Gather != nil:
		tx.gather(b, ask)
	case ask.Acquire != nil:
		tx.acquire(b, ask)
	case ask.Start != nil:
		tx.startChild(b, ask)
	case ask.Call != nil:
		tx.awaitSlot(b, ask)
	default:
		tx.PutBranch(b)
	}
}

// join stands a wait at the back of a line.
func (tx *Tx) join(b *store.Branch, ask Ask, line string) {
	b.Request, b.Line, b.Pos = rawjson.Marshal(ask), line, tx.Next()
	tx.PutBranch(b)
}

// reserve ends a new wait with an outcome that may have to be put back.
func (tx *Tx) reserve(b *store.Branch, ask Ask, o Outcome) {
	b.Request = rawjson.Marshal(ask)
	tx.Deliver(b, o)
}

// Deliver ends an open wait, whose branch then needs a turn.
func (tx *Tx) Deliver(b *store.Branch, o Outcome) { tx.deliverAt(b, o, tx.Now) }

func (tx *Tx) deliverAt(b *store.Branch, o Outcome, at int64) {
	if !o.reserves() {
		b.Request = nil
	}
	b.State, b.Outcome, b.Line, b.Pos, b.Due = store.Delivered, rawjson.Marshal(o), "", tx.Next(), at
	tx.retime(b)
}

// retime stores a branch whose due time has changed.
func (tx *Tx) retime(b *store.Branch) {
	tx.PutBranch(b)
	if run := tx.Run(b.Run); run != nil {
		tx.Poke(run, b.Due)
	}
}

// Reachable reports whether a branch's run is live, and no scope around it has been withdrawn.
func Reachable(run *store.Run, b *store.Branch, read func(store.BranchID) *store.Branch) bool {
	if run == nil || !run.Status.Live() {
		return false
	}
	for run.Withdrawn > 0 && b.Parent != 0 {
		if b = read(store.BranchID{Run: b.Run, N: b.Parent}); b == nil || b.State == store.Withdrawn {
			return false
		}
	}
	return true
}

// InTime reports whether something that arrives at a time comes before a wait's deadlines.
func InTime(b *store.Branch, at int64) bool {
	return !store.Passed(b.Deadline, at) && !store.Passed(b.Bound, at)
}

// receptive reports whether an open wait can still be ended by what arrives at a time.
func (tx *Tx) receptive(b *store.Branch, at int64) bool {
	if b.Run == workers {
		return !store.Passed(b.Bound, tx.Real)
	}
	return InTime(b, at) && Reachable(tx.Run(b.Run), b, tx.Branch)
}

// unlink takes a wait that can receive nothing more out of its line, so that it is passed over only once.
func (tx *Tx) unlink(b *store.Branch) {
	b.Line = ""
	tx.PutBranch(b)
}

// first returns the first receptive wait in a line. With none, it says whether it got to the line's end.
func (tx *Tx) first(line string) (b *store.Branch, empty bool) {
	for {
		if b = tx.First(line, store.Front); b == nil || tx.receptive(b, tx.Now) {
			return b, b == nil
		}
		if tx.unlink(b); tx.Full() {
			return nil, false
		}
	}
}

// Waiting returns a wait if it is still open and can be ended, or else nil.
func (tx *Tx) Waiting(id store.BranchID) *store.Branch {
	b := tx.Branch(id)
	if b == nil || b.State != store.Open {
		return nil
	}
	if tx.CatchUp(b); b.State != store.Open || !tx.receptive(b, tx.Now) {
		return nil
	}
	return b
}

// End ends a wait that [Tx.Waiting] gave, whatever it was waiting for.
func (tx *Tx) End(b *store.Branch, o Outcome) {
	open := *b
	tx.Deliver(b, o)
	tx.leave(&open, 0)
}

// Movable reports whether a wait's deadline is its own to move.
func Movable(ask Ask) bool { return ask.Pace == nil && ask.Gather == nil }

// Move gives a wait that [Tx.Waiting] gave a new deadline.
func (tx *Tx) Move(b *store.Branch, deadline int64) { tx.moveAs(b, deadline, tx.Next()) }

func (tx *Tx) moveAs(b *store.Branch, deadline, number int64) {
	if ask := AskOf(b); ask.Listen != nil {
		ask.Moved = number
		b.Request = rawjson.Marshal(ask)
	}
	// Its next turn works out when it is due, as only the engine knows of reminders.
	b.Deadline, b.Due = deadline, tx.Now
	tx.retime(b)
}

// Expire follows the removal of a wait whose deadline had passed at a time.
func (tx *Tx) Expire(b *store.Branch, at int64) { tx.leave(b, at) }

// Withdraw follows the removal of a branch that will never take its turn.
func (tx *Tx) Withdraw(b *store.Branch) {
	switch b.State {
	case store.Open:
		tx.leave(b, 0)
	case store.Delivered:
		if o, err := OutcomeOf(b); err == nil {
			tx.putBack(b, o)
		}
	}
}

// leave tells shared state that an open wait is no longer in its line: because
// it expired at a time or, with 0, for another reason.
func (tx *Tx) leave(b *store.Branch, expired int64) {
	if b.Request == nil {
		return
	}
	switch ask := AskOf(b); {
	case ask.Pace != nil:
		tx.leaveLine(b, ask, expired)
	case ask.Gather != nil:
		tx.leaveBuffer(b, ask)
	case ask.Acquire != nil:
		tx.serveLock(ask.Acquire.Key) // the next in line may allow for more holders
	case ask.Child != 0:
		tx.Host.CancelRun(tx, ask.Child)
	case ask.Call != nil:
		tx.Host.CallEnded(tx, b.BranchID)
	}
}

func (tx *Tx) putBack(b *store.Branch, o Outcome) {
	switch ask := AskOf(b); {
	case o.Lock != "":
		tx.Release(o.Lock)
	case o.Signal != 0 && ask.Listen != nil:
		tx.unsend(b, ask.Listen.Key, o)
	case len(o.Elements) > 0 && ask.Gather != nil:
		tx.ungather(ask, o)
	case len(o.Elements) > 0:
		tx.untake(ask, o)
	}
}

// Suspend closes the wait of a failed run, so that it holds nothing that others
// could use. It reports whether that has cancelled a child, which no retry undoes.
func (tx *Tx) Suspend(b *store.Branch) (cancelled bool) {
	was, ask := *b, AskOf(b)
	switch {
	case b.State == store.Open && ask.Call != nil:
		tx.End(b, Outcome{Lost: true})
		return false
	case b.State == store.Delivered:
		// A signal for all runs takes nothing from others, and stays with its wait.
		if o, err := OutcomeOf(b); err != nil || !o.reserves() || o.Signal != 0 && !o.ToOne {
			return false
		}
		b.Due = b.Deadline
	case b.State != store.Open:
		return false
	}
	b.State, b.Line, b.Pos, b.Outcome = store.Suspended, "", 0, nil
	if !Movable(ask) {
		b.Deadline, b.Due = 0, 0
	}
	tx.PutBranch(b)
	tx.Withdraw(&was)
	return ask.Child != 0
}

// Reopen opens a suspended wait again, at the back of its line.
func (tx *Tx) Reopen(b *store.Branch) {
	ask := AskOf(b)
	if ask.Listen != nil {
		ask.Listen.Strict = true // its deadline stood while it was closed
	}
	if ask.Pace != nil {
		ask.Pace.Front = false
	}
	b.State = store.Open
	if ask.Listen == nil && !InTime(b, tx.Now) {
		ask = Ask{} // it has run out meanwhile, and only a kept signal can have come in time
	}
	tx.Open(b, ask)
}

// Subject names the key, queue, line or lock that a wait asks for.
func (a Ask) Subject() string {
	switch {
	case a.Listen != nil:
		return a.Listen.Key
	case a.Put != nil:
		return a.Put.Queue
	case a.Take != nil:
		return a.Take.Queue
	case a.Pace != nil && a.Pace.Key != "":
		return limiterName(a.Pace.Line) + "/" + a.Pace.Key
	case a.Pace != nil:
		return limiterName(a.Pace.Line)
	case a.Gather != nil:
		return a.Gather.Key
	case a.Acquire != nil:
		return a.Acquire.Key
	}
	return ""
}

// TakesTurns reports whether a wait's place in its line matters.
func (a Ask) TakesTurns() bool {
	return a.Put != nil || a.Take != nil || a.Pace != nil || a.Acquire != nil
}
