package store_test

import (
	"testing"

	"github.com/bide/bide/internal/store"
)

func TestATransactionSeesTheSignalsAndCursorsThatItHoldsBack(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			run := &store.Run{ID: 1, Workflow: "w", Data: []byte("{}")}
			tx.InsertRun(run)
			send := func(dedupe string) int64 {
				signal := &store.Signal{Seq: tx.Next(), Key: "k", Dedupe: dedupe, Sent: tx.Now, Expires: tx.Now + 1}
				tx.InsertSignal(signal)
				return signal.Seq
			}
			wantOldest := func(seq int64) {
				if got := tx.OldestSignal(store.SignalRange{Key: "k", Run: run, SentBefore: store.Back}); got == nil || got.Seq != seq {
					t.Errorf("the oldest signal is %+v, want number %d", got, seq)
				}
			}
			first := send("a")
			if !tx.IsRepeat("k", "a") {
				t.Error("a repeat is not recognised")
			}
			second := send("")
			tx.AdvanceCursor(run.ID, "k", first)
			wantOldest(second)
			tx.AdvanceCursor(run.ID, "k", second)
			tx.RewindCursor(run.ID, "k", second)
			wantOldest(second)
			if third := send(""); tx.KeptSignal(third, tx.Now) == nil {
				t.Error("the latest signal is not kept")
			}
			return nil
		}))
	})
}

func TestOnlyARunThatHasSucceededGetsNoCursor(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		runs := map[store.Status]*store.Run{}
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			for _, status := range store.Statuses {
				runs[status] = &store.Run{ID: 1 + int64(status), Workflow: "w", Data: []byte("{}")}
				tx.InsertRun(runs[status])
			}
			signal := &store.Signal{Seq: tx.Next(), Key: "k", Expires: store.Back}
			tx.InsertSignal(signal)
			for status, run := range runs {
				tx.AdvanceCursor(run.ID, "k", signal.Seq)
				run.Status = status
			}
			return nil
		}))
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			for status, run := range runs {
				hasHadIt := tx.OldestSignal(store.SignalRange{Key: "k", Run: run, SentBefore: store.Back}) == nil
				if hasHadIt != (status != store.Succeeded) {
					t.Errorf("a run that is %s has a cursor: %t", status, hasHadIt)
				}
			}
			return nil
		}))
	})
}
