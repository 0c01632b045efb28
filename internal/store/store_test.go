package store_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/postgres"
	"github.com/bide/bide/internal/store/sqlite"
	"github.com/bide/bide/internal/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mention(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// counted is a store that counts its commits.
type counted struct {
	*store.Store
	commits atomic.Int64
}

func open(t *testing.T, place storetest.Place, clock *store.Clock) (s *counted, err error) {
	s = &counted{}
	s.Store, err = store.New(t.Context(), place.Open(t), store.Config{
		Manual: clock, Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) { s.commits.Add(1) },
	})
	return s, err
}

func eachStore(t *testing.T, test func(*testing.T, *counted)) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		s, err := open(t, place, nil)
		must(t, err)
		defer func() { must(t, s.Close()) }()
		test(t, s)
	})
}

const totals store.Kind[int] = "z"

// increment adds one to the stored total.
func increment(tx *store.Tx) error {
	total := totals.Load(tx, "total")
	if total == nil {
		total = new(int)
	}
	*total++
	totals.Save(tx, "total", total, 0)
	return nil
}

func (s *counted) expectTotal(t *testing.T, want int) {
	t.Helper()
	r := s.Read(t.Context())
	total, _ := totals.Read(r, "total")
	if must(t, r.Err()); *total != want {
		t.Errorf("the total is %d, want %d", *total, want)
	}
}

// flood holds up the writer while one write more than its queue takes is sent,
// whose refusal shows that the others are in the queue. It returns all outcomes.
func (s *counted) flood(t *testing.T, do func(n int, tx *store.Tx) error) (outcomes []error, refusal error) {
	entered, proceed, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- s.Write(t.Context(), func(*store.Tx) error {
			close(entered)
			<-proceed
			return nil
		})
	}()
	<-entered
	for n := range store.MaxQueued + 1 {
		go func() { done <- s.Write(t.Context(), func(tx *store.Tx) error { return do(n, tx) }) }()
	}
	refusal = <-done
	close(proceed)
	for range store.MaxQueued + 1 {
		outcomes = append(outcomes, <-done)
	}
	return outcomes, refusal
}

func TestWritesAreGroupedAndRefusedPastTheLimit(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		outcomes, refusal := s.flood(t, func(_ int, tx *store.Tx) error { return increment(tx) })
		if !errors.Is(refusal, store.ErrUnavailable) {
			t.Errorf("the write past the limit got %v", refusal)
		}
		must(t, errors.Join(outcomes...))
		s.expectTotal(t, store.MaxQueued)
		if commits := s.commits.Load(); commits == 0 || commits > store.MaxQueued/100 {
			t.Errorf("%d writes took %d commits", store.MaxQueued, commits)
		}
	})
}

func TestWritesThatAreReadyShareACommitAlsoOnOneCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s, err := open(t, storetest.SQLite(t), nil)
	must(t, err)
	defer func() { must(t, s.Close()) }()
	const rounds, writes = 20, 20
	fewest := int64(writes)
	for range rounds { // on a busy machine, the writer may not get to wait in every one
		before := s.commits.Load()
		var writers sync.WaitGroup
		for range writes {
			writers.Go(func() { _ = s.Write(t.Context(), increment) })
		}
		writers.Wait()
		fewest = min(fewest, s.commits.Load()-before)
	}
	s.expectTotal(t, rounds*writes)
	if fewest > 1 {
		t.Errorf("%d writes took at least %d commits", writes, fewest)
	}
}

func TestAFailingWriteIsUndoneAndSparesItsGroup(t *testing.T) {
	faults := map[string]func(*store.Tx) error{
		"an error": func(*store.Tx) error { return errors.New("second thoughts") },
		"a panic":  func(*store.Tx) error { panic("out of its depth") },
		"a statement that the database refuses": func(tx *store.Tx) error {
			tx.InsertBlob(1, 1, []byte("once"))
			tx.InsertBlob(1, 1, []byte("twice"))
			return nil
		},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, s *counted) {
				// The first write to run is the faulty one, however often it is run again.
				faulty := -1
				outcomes, _ := s.flood(t, func(n int, tx *store.Tx) error {
					if faulty < 0 {
						faulty = n
					}
					if err := increment(tx); n != faulty {
						return err
					}
					return fault(tx)
				})
				failures := slices.DeleteFunc(outcomes, func(err error) bool { return err == nil })
				if len(failures) != 1 || errors.Is(failures[0], store.ErrUnavailable) {
					t.Errorf("got the failures %v, want one that is known not to have been written", failures)
				}
				s.expectTotal(t, store.MaxQueued-1)
			})
		})
	}
}

func TestAWriteWhoseContextHasEndedDoesNotStart(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Write(ended, increment); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		must(t, s.Write(t.Context(), increment))
		s.expectTotal(t, 1)
	})
}

func TestAStoreKeepsItsKindOfClock(t *testing.T) {
	for text, clocks := range map[string][2]*store.Clock{"runs on the real clock": {nil, {}}, "made with the manual clock": {{}, nil}} {
		storetest.Each(t, func(t *testing.T, place storetest.Place) {
			for range 2 {
				s, err := open(t, place, clocks[0])
				must(t, err)
				must(t, s.Close())
				mention(t, s.Write(t.Context(), increment), "closed")
				_, err = open(t, place, clocks[1])
				mention(t, err, text)
			}
		})
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) {
		must(t, place.Open(t).Close())
		reopen, where, driver, address := postgres.Open, place.URL, "pgx", place.URL
		if where == "" {
			reopen, where, driver, address = sqlite.Open, place.Dir, "sqlite", filepath.Join(place.Dir, "bide.db")
		}
		db, err := sql.Open(driver, address)
		must(t, err)
		defer func() { must(t, db.Close()) }()
		_, err = db.ExecContext(t.Context(), `UPDATE bide_format SET version_id = 99 WHERE version_id = 2`)
		must(t, err)

		_, err = reopen(t.Context(), where)
		mention(t, err, "format 99")
		var formats, boots int
		must(t, db.QueryRowContext(t.Context(), `SELECT (SELECT sum(version_id) FROM bide_format), boots FROM head`).Scan(&formats, &boots))
		if formats != 1+99 || boots != 0 {
			t.Errorf("the store has changed: its formats add up to %d, and it has had %d boots", formats, boots)
		}
	})
}

func TestASecondServerOnOneFolderIsRefused(t *testing.T) {
	place := storetest.SQLite(t)
	first := place.Open(t)
	_, err := sqlite.Open(t.Context(), place.Dir)
	mention(t, err, "another server is using")
	must(t, first.Close())
	must(t, place.Open(t).Close())
}

func TestObjectsThatAreReadAheadAreFoundWhateverTheirNames(t *testing.T) {
	eachStore(t, func(t *testing.T, s *counted) {
		ids := []string{"", "12", "a\x00b", "\xff\"", "é"}
		footprint := store.Footprint{Objects: []string{totals.Name("absent")}}
		must(t, s.Write(t.Context(), func(tx *store.Tx) error {
			for i, id := range ids {
				totals.Save(tx, id, &i, 0)
				footprint.Objects = append(footprint.Objects, totals.Name(id))
			}
			return nil
		}))
		must(t, s.WriteWith(t.Context(), footprint, func(tx *store.Tx) error {
			for i, id := range ids {
				if got := totals.Load(tx, id); got == nil || *got != i {
					t.Errorf("%q holds %v, want %d", id, got, i)
				}
			}
			if got := totals.Load(tx, "absent"); got != nil {
				t.Errorf("an absent object holds %d", *got)
			}
			return nil
		}))
	})
}

// silent is a store whose commits time out when the test says so.
type silent struct {
	store.Backend
	committing chan struct{}
}

func (s silent) Begin(ctx context.Context, beginning store.Beginning) (store.Transaction, error) {
	tx, err := s.Backend.Begin(ctx, beginning)
	return silentTransaction{tx, s.committing}, err
}

type silentTransaction struct {
	store.Transaction
	committing chan struct{}
}

func (t silentTransaction) Commit(context.Context) error {
	t.committing <- struct{}{}
	<-t.committing
	return &store.Unavailable{Reason: "no answer", Cause: context.DeadlineExceeded}
}

func TestWritesThatWaitBehindAnUnansweredCommitFailWithIt(t *testing.T) {
	backend := &struct{ store.Backend }{storetest.SQLite(t).Open(t)}
	s, err := store.New(t.Context(), backend, store.Config{Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {}})
	must(t, err)
	defer func() { must(t, s.Close()) }()
	answering, committing := backend.Backend, make(chan struct{})
	backend.Backend = silent{answering, committing}

	first := s.Enqueue(t.Context(), store.Footprint{}, increment)
	<-committing
	second := s.Enqueue(t.Context(), store.Footprint{}, increment)
	backend.Backend = answering
	committing <- struct{}{}
	if err := first.Wait(); !errors.Is(err, store.ErrUnknown) {
		t.Errorf("the write in the commit got %v", err)
	}
	if err := second.Wait(); !errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrUnknown) {
		t.Errorf("the write behind it got %v", err)
	}
	must(t, s.Write(t.Context(), increment))
}
