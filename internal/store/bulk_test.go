package store_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
)

func TestAnyNumberOfNewRunsIsStoredWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		var last int64
		for count := range int64(40) {
			must(t, s.Write(t.Context(), func(tx *store.Tx) error {
				for id := last + 1; id <= last+count; id++ {
					tx.InsertRun(&store.Run{ID: id, Workflow: "w", Data: fmt.Append(nil, id)})
					tx.PutBranch(&store.Branch{BranchID: store.BranchID{Run: id, N: 1}, Data: fmt.Append(nil, -id)})
				}
				return nil
			}))
			last += count
		}
		r := s.Read(t.Context())
		for id := int64(1); id <= last; id++ {
			run, b := r.Run(id), r.Branch(store.BranchID{Run: id, N: 1})
			if run == nil || b == nil || string(run.Data) != fmt.Sprint(id) || string(b.Data) != fmt.Sprint(-id) || b.Request != nil {
				t.Fatalf("run %d is stored as %+v with %+v: %v", id, run, b, r.Err())
			}
		}
	})
}

func TestABranchOfANewRunCanChangeAfterItHasBeenWritten(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		id := store.BranchID{Run: 1, N: 1}
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			tx.InsertRun(&store.Run{ID: id.Run, Workflow: "w", Data: []byte("{}")})
			tx.PutBranch(&store.Branch{BranchID: id, WaitList: "list"})
			b := tx.FirstWaiter("list", store.Front)
			b.Pos = 7
			tx.PutBranch(b)
			return nil
		}))
		if b := s.Read(t.Context()).Branch(id); b == nil || b.Pos != 7 {
			t.Errorf("the branch is stored as %+v", b)
		}
	})
}

func TestARunThatIsStoredAlreadyFailsItsWholeWrite(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		insert := func(from, to int64) error {
			return s.Write(t.Context(), func(tx *store.Tx) error {
				for id := from; id <= to; id++ {
					tx.InsertRun(&store.Run{ID: id, Workflow: "w", Data: []byte("{}")})
				}
				return nil
			})
		}
		must(t, insert(9, 9))
		if err := insert(1, 16); err == nil || s.Read(t.Context()).Run(1) != nil {
			t.Errorf("the write gave %v, and has to leave nothing", err)
		}
	})
}

// rowCounter notes, at each commit, how many rows of runs and branches PostgreSQL has lately read for it.
type rowCounter struct {
	store.Backend
	rows *int64
}

func (c rowCounter) Begin(ctx context.Context, b store.Beginning) (store.Transaction, error) {
	tx, err := c.Backend.Begin(ctx, b)
	return rowCountingTransaction{tx, c.rows}, err
}

type rowCountingTransaction struct {
	store.Transaction
	rows *int64
}

func (t rowCountingTransaction) Commit(ctx context.Context) error {
	const sql = `SELECT sum(seq_tup_read + idx_tup_fetch)::bigint FROM pg_stat_xact_user_tables WHERE relname IN ('runs', 'branches')`
	return errors.Join(t.Query(ctx, sql, nil, func(row store.Row) error { return row.Scan(t.rows) }), t.Transaction.Commit(ctx))
}

func TestRowsAreFoundByTheirKeysInTablesThatWereAnalyzedWhenNearlyEmpty(t *testing.T) {
	const stored = 500
	var read int64
	backend := rowCounter{storetest.Postgres(t).Open(t), &read}
	s, err := store.New(t.Context(), backend, store.Config{Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {}})
	must(t, err)
	defer func() { must(t, s.Close()) }()

	for _, runs := range [][2]int64{{1, 1}, {2, stored}} { // the plans for the first are kept
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			for id := runs[0]; id <= runs[1]; id++ {
				waiter(tx, id)
			}
			return nil
		}))
		if runs[0] == 1 {
			must(t, backend.Query(t.Context(), "ANALYZE", nil, nil))
		}
		last := store.BranchID{Run: runs[1], N: 1}
		must(t, s.WriteWith(t.Context(), store.Footprint{Branches: []store.BranchID{last}}, func(tx *store.Tx) error {
			tx.DeleteBranch(*tx.Branch(last))
			tx.PutRun(tx.Run(last.Run))
			return nil
		}))
	}
	if read == 0 || read > stored/10 {
		t.Errorf("%d rows were read to change one run of %d", read, stored)
	}
}
