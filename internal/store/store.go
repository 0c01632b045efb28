// Package store keeps Bide's state as rows, in SQL that both databases share.
//
// Transactions commit one at a time, under the store's write lock, on PostgreSQL
// as on SQLite. So the rules above need no finer locks, and cannot deadlock.
// Throughput comes from grouping: the writer takes whatever has queued up during
// the previous commit, and answers each [Store.Write] after the one sync.
//
// Where the database is a round trip away, a write declares its [Footprint], and
// those of a whole group are read at once. Where several servers write, a group
// that needs nothing else holds the lock only while the database executes its
// commit, which first checks that all that was read still stands.
//
// A [Reader] and a [Tx] remember their first error and return empty results
// from then on, so that the rules read as rules. The writer checks a Tx; whoever
// makes a Reader checks [Reader.Err] before acting on what it gave.
//
// Times are Unix microseconds, and 0 is none. A query repeats a partial index's
// `<> 0`, which unlike `> 0` is never taken for the start of its range. Users' keys are stored as bytes,
// so that they compare exactly.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/internal/realtime"
)

// Config is how a [Store] is used.
type Config struct {
	// Manual replaces the database's clock, unless it is nil.
	Manual *Clock
	// Finish runs last in every transaction, and Committed after every commit.
	Finish func(*Tx)
	// FinishReads, unless nil, adds what Finish will read to a group's footprint.
	FinishReads func(*Footprint)
	Committed   func(tx *Tx, writes int, took time.Duration)
}

// Store is an open store.
type Store struct {
	backend Backend
	config  Config
	secret  []byte
	server  int64
	lastID  atomic.Int64
	// workflows are those that the writer has read since the catalog last changed.
	workflows map[string]*Workflow
	catalog   int64
	// lockedGroups is how many groups take the lock from the start, after an optimistic one has had to be repeated. penalty is the latest such number.
	lockedGroups, penalty int
	noYieldBefore         time.Time
	lastWrite             atomic.Pointer[writeResult]

	mu     sync.Mutex
	queue  []*write
	closed bool
	queued realtime.Wakeup
	done   chan struct{}
}

// New starts the writer. It owns backend, also if it fails.
func New(ctx context.Context, backend Backend, config Config) (*Store, error) {
	s := &Store{backend: backend, config: config, queued: realtime.NewWakeup(), done: make(chan struct{})}
	if err := s.boot(ctx); err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	go s.serve()
	return s, nil
}

// boot numbers this server, and ties a new store to its kind of clock.
func (s *Store) boot(ctx context.Context) error {
	tx, err := s.begin(ctx, attempt{patient: true}, &Footprint{})
	if err != nil {
		return err
	}
	defer tx.raw.Rollback()
	clock := "real"
	if s.config.Manual != nil {
		clock = "manual"
	}
	tx.exec(`UPDATE head SET clock = $1, secret = $2 WHERE boots = 0`, clock, []byte(rand.Text()+rand.Text()))
	tx.exec(`UPDATE head SET boots = boots + 1`)
	var madeWith string
	tx.row(`SELECT boots, clock, secret FROM head`, nil, &s.server, &madeWith, &s.secret)
	s.lastID.Store(tx.number(`SELECT coalesce(max(id), 0) FROM runs`) >> serverBits)
	switch {
	case tx.err != nil:
		return tx.err
	case madeWith == clock:
		s.lastWrite.Store(&writeResult{at: time.Now()})
		if manual := s.config.Manual; manual != nil && manual.Load() < tx.head.latest {
			manual.Store(tx.head.latest)
		}
		tx.flushHead()
		if tx.err != nil {
			return tx.err
		}
		return tx.raw.Commit(ctx)
	case clock == "manual":
		return errors.New("this store runs on the real clock: use a new one for the manual clock")
	default:
		return errors.New("this store was made with the manual clock: open it with one, or use a new store")
	}
}

// Close finishes the queued writes and closes the database.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.queued.Nudge()
	<-s.done
	return s.backend.Close()
}

// Now is the engine's time.
func (s *Store) Now() int64 {
	if s.config.Manual != nil {
		return s.config.Manual.Load()
	}
	return s.backend.Now()
}

// RealNow is the database's time, even under a manual clock.
func (s *Store) RealNow() int64 { return s.backend.Now() }

// Peers is nil where this is the only server, as it is under a manual clock.
func (s *Store) Peers() Peers {
	if s.config.Manual != nil {
		return nil
	}
	return s.backend.Peers()
}

// Secret is a key that is the same for all of the store's servers, for good.
func (s *Store) Secret() []byte { return s.secret }

const (
	serverBits = 10
	idEpoch    = 1_767_225_600_000_000 // 2026-01-01, which leaves 285 years
)

// NewRunID returns an id before the run is stored. Ids rise with time, so that
// new rows share pages.
func (s *Store) NewRunID() int64 {
	for {
		last := s.lastID.Load()
		if next := max(last+1, s.backend.Now()-idEpoch); s.lastID.CompareAndSwap(last, next) {
			return next<<serverBits | s.server%(1<<serverBits)
		}
	}
}

// Micros is t as the store keeps it, rounded up so that no wait ends early.
// The zero time is 0, and any other is above it.
func Micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return max(1, t.Add(time.Microsecond-1).UnixMicro())
}

// Span is d in microseconds, rounded up.
func Span(d time.Duration) int64 { return (d + time.Microsecond - 1).Microseconds() }

// Time is the inverse of [Micros], in UTC.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// Sooner is the earlier of two times, either of which may be none.
func Sooner(a, b int64) int64 {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// OptionalTime is [Time], or nil for none.
func OptionalTime(micros int64) *time.Time {
	if micros == 0 {
		return nil
	}
	return new(Time(micros))
}

// Passed reports whether there is a deadline and now is at or after it.
func Passed(deadline, now int64) bool { return deadline != 0 && deadline <= now }
