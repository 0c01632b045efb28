package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bide/bide/internal/store"
)

func TestTheFirstWaitersIncludeTheTransactionsOwnChanges(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		random := rand.New(rand.NewPCG(1, 1))
		for round := range int64(100) {
			list, stored, joining, limit := fmt.Sprint("list", round), random.IntN(6), random.IntN(4), 1+random.IntN(6)
			var onList []int64
			var last int64
			join := func(tx *store.Tx, count int) {
				for range count {
					last++
					onList = append(onList, last)
					tx.PutBranch(&store.Branch{BranchID: store.BranchID{Run: round, N: last}, WaitList: list, Pos: tx.Next()})
				}
			}
			must(t, s.Write(t.Context(), func(tx *store.Tx) error {
				join(tx, stored)
				return nil
			}))
			must(t, s.Write(t.Context(), func(tx *store.Tx) error {
				join(tx, joining)
				onList = slices.DeleteFunc(onList, func(n int64) bool {
					leaves := random.IntN(3) == 0
					if leaves {
						tx.DeleteBranch(*tx.Branch(store.BranchID{Run: round, N: n}))
					}
					return leaves
				})
				rows, more := tx.FirstWaiters(list, limit)
				var got []int64
				for _, b := range rows {
					got = append(got, b.N)
				}
				if !slices.Equal(got, onList[:min(limit, len(onList))]) || more != (len(onList) >= limit) {
					t.Errorf("the first %d of %v, of which %d were stored, are %v; more is %t", limit, onList, stored, got, more)
				}
				if len(onList) == stored+joining && tx.WroteBranches() {
					t.Errorf("%d branches that joined %d others were written out", joining, stored)
				}
				return nil
			}))
		}
	})
}
