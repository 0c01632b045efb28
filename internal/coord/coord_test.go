package coord

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/node"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const start = 1_800_000_000_000_000

// rig applies the rules to a real store. No run ever takes a turn, so every state between two commits can be looked at.
type rig struct {
	*testing.T
	Runs   // no test starts or ends a run
	clock  *store.Clock
	writer *Writer
}

func inRigs(t *testing.T, test func(*rig)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		r := &rig{T: t, clock: &store.Clock{}}
		r.clock.Store(start)
		s, err := store.New(t.Context(), place.Open(t), store.Config{
			Manual: r.clock, Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		r.writer = &Writer{Store: s, Runs: r}
		test(r)
	})
}

func (r *rig) commit(do func(*Tx)) {
	r.Helper()
	if err := r.writer.Write(context.Background(), func(tx *Tx) error { do(tx); return nil }); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) read() *store.Reader { return r.writer.Store.Read(context.Background()) }

// open gives each of some new runs one wait, whose deadline is after a timeout unless that is 0.
func (r *rig) open(count int, timeout time.Duration, request node.Request) (waits []store.BranchID) {
	r.Helper()
	r.commit(func(tx *Tx) {
		waits = nil
		for range count {
			run := &store.Run{ID: r.writer.Store.NewRunID(), Workflow: "w", Status: store.Waiting, Started: tx.Now, Data: []byte("{}")}
			tx.Store.InsertRun(run)
			b := &store.Branch{BranchID: store.BranchID{Run: run.ID, N: 1}, State: store.Open}
			if timeout > 0 {
				b.Deadline = tx.Now + timeout.Microseconds()
			}
			tx.Open(b, Ask{Request: request})
			waits = append(waits, b.BranchID)
		}
	})
	return waits
}

// remove deletes a wait's row, and then tells the rules of it.
func (r *rig) remove(id store.BranchID, tell func(*Tx, *store.Branch)) {
	r.Helper()
	r.commit(func(tx *Tx) {
		b := tx.Store.Branch(id)
		tx.Store.DeleteBranch(*b)
		tell(tx, b)
	})
}

// outcome tells how a wait has ended.
func (r *rig) outcome(id store.BranchID) string {
	r.Helper()
	b := r.read().Branch(id)
	if b.State != store.Delivered {
		return "open"
	}
	o, err := OutcomeOf(b)
	if err != nil {
		r.Fatal(err)
	}
	return o.Output + string(o.Value)
}

// settle serves the objects that are due, and returns how many commits that took.
func (r *rig) settle() (commits int) {
	for {
		due := r.read().DueObjects(r.clock.Load(), 1)
		if len(due) == 0 {
			return commits
		}
		r.commit(func(tx *Tx) { tx.Alarm(due[0]) })
		commits++
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("\n got %v\nwant %v", got, want)
	}
}

var (
	listen = node.Request{Listen: &node.Listen{Key: "k"}}
	toOne  = node.Signal{Key: "k", Payload: node.Item("1"), One: true, TTL: time.Hour}
)

func TestTheSearchForAListenerIsBounded(t *testing.T) {
	inRigs(t, func(r *rig) {
		r.open(6000, time.Second, listen)
		wanted := r.open(1, 0, listen)[0]
		r.clock.Add(time.Second.Microseconds())
		var woke, commits int
		for sent := false; !sent; commits++ {
			r.commit(func(tx *Tx) { woke, sent = tx.Send(toOne, 0) })
		}
		r.equal([]any{woke, commits, r.outcome(wanted)}, "[1 3 done1]")
		// Those that were passed over are not looked at again.
		r.equal(r.read().CountWaiters(EventList("k"), store.Front, store.Back), 0)
	})
}

func TestABroadcastGoesOnInShortCommits(t *testing.T) {
	inRigs(t, func(r *rig) {
		waits := r.open(3000, 0, listen)
		r.commit(func(tx *Tx) { tx.Send(node.Signal{Key: "k", Payload: node.Item("1"), TTL: time.Hour}, 0) })
		left := r.read().CountWaiters(EventList("k"), store.Front, store.Back)
		r.equal([]any{left > 1000, r.settle() >= left/500, r.outcome(waits[len(waits)-1])}, "[true true done1]")
	})
}

func TestASignalThatIsPutBackFindsAWaitThatMaySeeIt(t *testing.T) {
	inRigs(t, func(r *rig) {
		first := r.open(1, 0, listen)[0]
		r.commit(func(tx *Tx) { tx.Send(toOne, 0) })
		tooYoung := r.open(3000, 0, listen)
		looksBack := r.open(1, 0, node.Request{Listen: &node.Listen{Key: "k", Lookback: time.Hour}})[0]
		r.remove(first, (*Tx).Withdraw)
		r.equal(r.outcome(looksBack), "open") // one commit does not go through them all
		r.equal([]any{r.settle(), r.outcome(looksBack), r.outcome(tooYoung[0])}, "[1 done1 open]")
	})
}

func TestABroadcastIsDecidedAtOnceAndCarriedOutOverSeveralCommits(t *testing.T) {
	inRigs(t, func(r *rig) {
		waits := r.open(2000, time.Second, listen)
		var woke int
		r.commit(func(tx *Tx) { woke, _ = tx.Send(node.Signal{Key: "k", Payload: node.Item("1")}, 0) })
		late := r.open(1, 0, listen)[0]
		r.clock.Add(time.Hour.Microseconds())
		r.equal([]any{woke, r.outcome(waits[1999])}, "[2000 open]")
		r.settle()
		r.equal([]any{r.outcome(waits[1999]), r.outcome(late)}, "[done1 open]")
	})
}

func TestAHeadThatIsDueKeepsItsGapThroughAClear(t *testing.T) {
	inRigs(t, func(r *rig) {
		line := node.Line{Limiter: "api"}
		pace := node.Request{Pace: &node.Pace{Line: line, Interval: time.Minute}}
		waits := r.open(2, 0, pace)
		r.commit(func(tx *Tx) { r.equal(tx.Control(node.Control{Line: line, Action: node.ControlClear}), nil) })
		next := r.open(1, 0, pace)[0]
		r.equal([]any{r.outcome(waits[0]), r.outcome(waits[1]), r.read().Branch(next).Deadline}, "[open cancelled 0]")

		now := r.clock.Add(time.Hour.Microseconds()) // no server was up
		r.remove(waits[0], func(tx *Tx, b *store.Branch) { tx.Expire(b, now) })
		r.equal(r.read().Branch(next).Deadline-now, time.Minute.Microseconds())
	})
}

func TestAReservedElementKeepsAClosedQueueFromBeingDrained(t *testing.T) {
	take := node.Request{Take: &node.Take{Queue: "q"}}
	accept := func(tx *Tx, b *store.Branch) {
		o, _ := OutcomeOf(b)
		tx.Accept(b, o)
	}
	for want, tell := range map[string]func(*Tx, *store.Branch){"closed": accept, `done{"element":1}`: (*Tx).Withdraw} {
		inRigs(t, func(r *rig) {
			r.commit(func(tx *Tx) {
				tx.PutQueue("q", 0)
				r.equal(tx.Enqueue("q", []node.Item{node.Item("1")}, Once{}), nil)
			})
			takers := r.open(2, 0, take)
			r.commit(func(tx *Tx) { r.equal(tx.Act("q", node.QueueClose), nil) })
			r.equal(r.outcome(takers[1]), "open")
			r.remove(takers[0], tell)
			r.equal(r.outcome(takers[1]), want)
		})
	}
}

func TestALockThatIsPutBackGoesToTheNextWaiter(t *testing.T) {
	inRigs(t, func(r *rig) {
		waits := r.open(3, 0, node.Request{Acquire: &node.Acquire{Key: "k", Limit: 1}})
		r.remove(waits[0], (*Tx).Withdraw)
		r.equal([]string{r.outcome(waits[1]), r.outcome(waits[2])}, "[done open]")
		r.remove(waits[2], (*Tx).Withdraw)
		r.remove(waits[1], (*Tx).Withdraw)
		r.equal(r.read().Object(locks.Name("k")) == nil, true)
	})
}

func TestALaneOfEitherFormatIsRead(t *testing.T) {
	for name, want := range map[string]Lane{"cw0a/4/shop": {"cw0a/4", 4, "shop"}, "cw0a/4": {"cw0a/4", 4, ""}} {
		if got := ParseLane(name); got != want {
			t.Errorf("%s is read as %+v, want %+v", name, got, want)
		}
	}
}
