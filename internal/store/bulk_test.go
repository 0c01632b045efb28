package store_test

import (
	"fmt"
	"testing"

	"github.com/bide/bide/internal/store"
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
