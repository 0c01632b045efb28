// Package engine runs workflows. It knows no node type by name.
//
// A run is a set of stored branches, and nothing is ever replayed. A wait is a
// branch that a deadline, a delivery or a withdrawal ends; a scope is a branch
// that ends when those beneath it have. A sleeping run is only its rows.
//
// The dispatcher reads the runs that are due from one index, and gives each a
// turn. A turn reads the run, steps its due branches in memory until they have
// all parked or ended, and commits the difference. The commit applies the
// branches' requests to shared state, by the rules of package coord.
//
// What can go wrong, and what then happens:
//
//   - Another turn, a cancel or a delivery got there first. The commit sees that
//     and writes nothing, and the run is read again.
//   - The server dies, or the store is away. Nothing of the turn is stored, and
//     the run is still due.
//   - The server dies or freezes during an outside call. Its lease lapses and the
//     call is made again, with the same idempotency key.
//   - A record is damaged, or a node panics. That run fails, and no other.
package engine

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/secret"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const defaultRetention = 30 * 24 * time.Hour

// Config is what an [Engine] is made of.
type Config struct {
	Backend store.Backend
	Types   *node.Registry
	Secrets secret.Set
	Log     *slog.Logger
	// Clock, unless zero, is where a manual clock starts. SharedClock is one that several engines follow.
	Clock       time.Time
	SharedClock *store.Clock
	// PublicURL starts every resume link.
	PublicURL string
	// Retention is how long ended runs are kept; 0 is 30 days.
	Retention time.Duration
	Observe   Observer
	// NoTriggers saves workflows without their webhooks, schedules and consumers.
	NoTriggers bool
	// Recheck, unless 0, replaces every pause before the store is tried or read again, so that tests of faults are quick.
	Recheck time.Duration
}

// Observer is told what the engine does. Its members may be nil, and must not block.
type Observer struct {
	Commit func(took time.Duration, writes int)
	Wake   func(late time.Duration)
	Call   func(nodeType string, took time.Duration, failed bool)
}

// Engine runs the workflows of one store. It is safe for concurrent use.
type Engine struct {
	store      *store.Store
	types      *node.Registry
	secrets    secret.Set
	log        *slog.Logger
	observe    Observer
	publicURL  string
	retention  time.Duration
	noTriggers bool
	recheck    time.Duration
	// manual is nil on the real clock. Whoever moves it holds advancing.
	manual    *store.Clock
	advancing chan struct{}
	booted    int64

	plans      plans
	routes     routes
	watchers   watchers
	dispatcher *dispatcher
	caller     *caller
	heavy      chan struct{}
	// complained is when a failure of the store was last logged, in Unix seconds.
	complained atomic.Int64

	// serving ends when the engine stops taking work.
	serving context.Context
	drain   context.CancelFunc
	loops   sync.WaitGroup
}

// Open takes up the work in a store. It owns the backend, also if it fails.
func Open(ctx context.Context, c Config) (*Engine, error) {
	e := &Engine{
		types: c.Types, secrets: c.Secrets, log: cmp.Or(c.Log, slog.Default()), observe: c.Observe, publicURL: c.PublicURL,
		retention: cmp.Or(c.Retention, defaultRetention), noTriggers: c.NoTriggers, manual: c.SharedClock,
		advancing: make(chan struct{}, 1), heavy: make(chan struct{}, heavyTurns), recheck: c.Recheck,
	}
	if !c.Clock.IsZero() {
		e.manual = &store.Clock{}
		e.manual.Store(store.Micros(c.Clock))
	}
	e.serving, e.drain = context.WithCancel(context.WithoutCancel(ctx))
	e.dispatcher, e.caller = newDispatcher(e), newCaller(e)
	var err error
	e.store, err = store.New(ctx, c.Backend, store.Config{
		Manual: e.manual, Finish: func(tx *store.Tx) { e.caller.claim(e.rules(tx)) }, Committed: e.committed,
	})
	if err != nil {
		return nil, err
	}
	e.booted = e.store.Now()
	if err := errors.Join(e.caller.recoverCalls(ctx), e.dispatcher.join(ctx)); err != nil {
		return nil, errors.Join(err, e.store.Close())
	}
	e.loops.Go(e.dispatcher.run)
	e.loops.Go(e.dispatcher.followPeers)
	e.loops.Go(e.keepHouse)
	e.caller.start()
	return e, nil
}

// Drain stops taking due work and outside calls, and ends the requests that are being held.
func (e *Engine) Drain() { e.drain() }

// Close lets the outside calls in flight finish until ctx ends, and closes the store.
func (e *Engine) Close(ctx context.Context) error {
	e.drain()
	e.loops.Wait()
	e.caller.close(ctx)
	return e.store.Close()
}

// Types are the node types that workflows may use.
func (e *Engine) Types() *node.Registry { return e.types }

// rules returns a transaction with the rules of shared state.
func (e *Engine) rules(tx *store.Tx) *coord.Tx {
	rules, ok := tx.Local.(*coord.Tx)
	if !ok {
		rules = &coord.Tx{Tx: tx, Host: host{e}}
		tx.Local = rules
	}
	return rules
}

func (e *Engine) write(ctx context.Context, do func(*coord.Tx) error) error {
	return e.store.Write(ctx, func(tx *store.Tx) error { return do(e.rules(tx)) })
}

// committed runs on the store's writer.
func (e *Engine) committed(tx *store.Tx, writes int, took time.Duration) {
	due := e.dispatcher.expect(tx)
	news := store.Passed(due, tx.Now+peerPoll.Microseconds())
	for _, run := range tx.Changed() {
		news = news || !run.Status.Live()
	}
	if peers := e.store.Peers(); news && peers != nil {
		peers.Hint()
	}
	e.watchers.committed(tx.Changed())
	if e.observe.Commit != nil {
		e.observe.Commit(took, writes)
	}
}

// sign returns 16 bytes that only this store's servers can make of a message.
func (e *Engine) sign(message []byte) []byte {
	mac := hmac.New(sha256.New, e.store.Secret())
	mac.Write(message)
	return mac.Sum(nil)[:16]
}
