package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
)

// traced counts a backend's round trips, and can hold its next optimistic commit back.
type traced struct {
	store.Backend
	trips, locked atomic.Int64
	beforeCommit  atomic.Pointer[func()]
}

func (b *traced) Begin(ctx context.Context, beginning store.Beginning) (store.Transaction, error) {
	b.trips.Add(1)
	if !beginning.Optimistic {
		b.locked.Add(1)
	}
	tx, err := b.Backend.Begin(ctx, beginning)
	if err != nil {
		return nil, err
	}
	return tracedTransaction{tx, b}, nil
}

type tracedTransaction struct {
	store.Transaction
	backend *traced
}

func (t tracedTransaction) Query(ctx context.Context, sql string, args []any, each func(store.Row) error) error {
	t.backend.trips.Add(1)
	return t.Transaction.Query(ctx, sql, args, each)
}

func (t tracedTransaction) Commit(ctx context.Context) error {
	if hook := t.backend.beforeCommit.Swap(nil); hook != nil {
		(*hook)()
	}
	t.backend.trips.Add(1)
	return t.Transaction.Commit(ctx)
}

type server struct {
	*store.Store
	*traced
}

func twoServers(t *testing.T) (a, b server) {
	place := storetest.Postgres(t)
	for _, s := range []*server{&a, &b} {
		s.traced = &traced{Backend: place.Open(t)}
		var err error
		s.Store, err = store.New(t.Context(), s.traced, store.Config{Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {}})
		must(t, err)
		t.Cleanup(func() { must(t, s.Close()) })
		s.trips.Store(0)
		s.locked.Store(0)
	}
	return a, b
}

func waiter(tx *store.Tx, run int64) {
	tx.InsertRun(&store.Run{ID: run, Workflow: "w", Data: []byte("{}")})
	tx.PutBranch(&store.Branch{BranchID: store.BranchID{Run: run, N: 1}, State: store.Open, WaitList: "list", Pos: tx.Next()})
}

func signal(tx *store.Tx) {
	tx.InsertSignal(&store.Signal{Seq: tx.Next(), Key: "key", Dedupe: "once", Expires: tx.Now + 1e9})
}

// Each read gives another result once the other server's change has been committed.
func TestAnOptimisticCommitFailsIfWhatItReadHasChanged(t *testing.T) {
	first := store.BranchID{Run: 1, N: 1}
	for name, c := range map[string]struct {
		footprint store.Footprint
		read      func(*store.Tx) any
		change    func(*store.Tx)
	}{
		"a run's version": {store.Footprint{Versions: []int64{1}},
			func(tx *store.Tx) any { return tx.CheckVersion(&store.Run{ID: 1}) != nil }, func(tx *store.Tx) { tx.PutRun(tx.Run(1)) }},
		"a branch": {store.Footprint{Branches: []store.BranchID{first}},
			func(tx *store.Tx) any { return tx.Branch(first) != nil }, func(tx *store.Tx) { tx.DeleteBranch(*tx.Branch(first)) }},
		"a branch's run": {store.Footprint{Branches: []store.BranchID{first}},
			func(tx *store.Tx) any { return tx.Run(1).Pokes }, func(tx *store.Tx) { tx.Poke(tx.Run(1), 0) }},
		"a wait list": {store.Footprint{WaitLists: []string{"list"}},
			func(tx *store.Tx) any { rows, _ := tx.Waiters("list", store.Front, 10); return len(rows) }, func(tx *store.Tx) { waiter(tx, 2) }},
		"a key's signals": {store.Footprint{SignalKeys: []string{"key"}},
			func(tx *store.Tx) any {
				return tx.OldestSignal(store.SignalRange{Key: "key", Run: &store.Run{}, SentBefore: 1}) != nil
			}, signal},
		"a dedupe key": {store.Footprint{Dedupes: []store.Dedupe{{Key: "key", Dedupe: "once"}}},
			func(tx *store.Tx) any { return tx.IsRepeat("key", "once") }, signal},
		"an object": {store.Footprint{Objects: []string{totals.Name("total")}},
			func(tx *store.Tx) any { return totals.Load(tx, "total") != nil }, func(tx *store.Tx) { _ = increment(tx) }},
		"the backlogs": {store.Footprint{}, func(tx *store.Tx) any { return tx.Backlogs() }, func(tx *store.Tx) { tx.AddBacklogs(1) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := twoServers(t)
			must(t, b.Write(t.Context(), func(tx *store.Tx) error { waiter(tx, 1); return nil }))
			var seen []any
			var number, others int64
			read := func(tx *store.Tx) error {
				seen, number = append(seen, c.read(tx)), tx.Next()
				return nil
			}
			must(t, a.WriteWith(t.Context(), c.footprint, read))
			if a.trips.Load() != 2 || a.locked.Load() != 0 {
				t.Errorf("undisturbed, it took %d round trips, and began %d times with the lock", a.trips.Load(), a.locked.Load())
			}

			// That the other server can commit here also shows that the lock is free.
			var failure error
			a.beforeCommit.Store(new(func() {
				failure = b.Write(t.Context(), func(tx *store.Tx) error { c.change(tx); others = tx.Next(); return nil })
			}))
			must(t, errors.Join(a.WriteWith(t.Context(), c.footprint, read), failure))
			if len(seen) != 3 || seen[1] != seen[0] || seen[2] == seen[0] || number < others {
				t.Errorf("it read %v, and drew the number %d after the other's %d", seen, number, others)
			}
		})
	}
}

func TestAGroupCostsTwoRoundTripsHoweverManyKeysItHas(t *testing.T) {
	a, _ := twoServers(t)
	var footprint store.Footprint
	for i := range 64 {
		footprint.SignalKeys, footprint.WaitLists = append(footprint.SignalKeys, fmt.Sprint(i)), append(footprint.WaitLists, fmt.Sprint("e", i))
	}
	var found int
	must(t, a.WriteWith(t.Context(), footprint, func(tx *store.Tx) error {
		for i, list := range footprint.WaitLists {
			if tx.OldestSignal(store.SignalRange{Key: fmt.Sprint(i), Run: &store.Run{}}) == nil {
				tx.PutBranch(&store.Branch{BranchID: store.BranchID{N: int64(i)}, WaitList: list, Pos: tx.Next()})
			}
			rows, _ := tx.Waiters(list, store.Front, 10)
			found += len(rows)
		}
		return nil
	}))
	if a.trips.Load() != 2 || found != 64 {
		t.Errorf("it took %d round trips, and found %d of its own waits", a.trips.Load(), found)
	}
}

func TestBranchesThatWereWrittenOutAreNotReadBackOneByOne(t *testing.T) {
	a, _ := twoServers(t)
	must(t, a.Write(t.Context(), func(tx *store.Tx) error {
		for run := range int64(20) {
			waiter(tx, run+1)
		}
		tx.DeleteBranch(*tx.Branch(store.BranchID{Run: 7, N: 1}))
		listed, _ := tx.Waiters("list", store.Front, 100)
		for run := range int64(20) {
			if b := tx.Branch(store.BranchID{Run: run + 1, N: 1}); (b == nil) != (run+1 == 7) || len(listed) != 19 {
				t.Errorf("%d are listed, and run %d has %+v", len(listed), run+1, b)
			}
		}
		return nil
	}))
	if trips := a.trips.Load(); trips != 3 {
		t.Errorf("it took %d round trips", trips)
	}
}

func TestAReadOutsideTheFootprintTakesTheLock(t *testing.T) {
	a, b := twoServers(t)
	must(t, b.Write(t.Context(), increment))
	must(t, a.WriteWith(t.Context(), store.Footprint{}, increment))
	if total, _ := totals.Read(a.Read(t.Context()), "total"); *total != 2 || a.locked.Load() != 1 {
		t.Errorf("the total is %d, after %d beginnings with the lock", *total, a.locked.Load())
	}
}

func TestAnEvictedWriteIsRepeated(t *testing.T) {
	a, b := twoServers(t)
	// The other server's write has to wait for the lock, and takes this one for frozen.
	var failure error
	a.beforeCommit.Store(new(func() { failure = b.Write(t.Context(), increment) }))
	must(t, errors.Join(a.Write(t.Context(), increment), failure))
	if total, _ := totals.Read(a.Read(t.Context()), "total"); *total != 2 {
		t.Errorf("the total is %d", *total)
	}
}
