// Package calls makes the outside calls that branches wait for. It owns this
// server's slots and its lease on the calls in flight, and perform.go is the one
// place where a node's Call runs. It knows nothing of what a call is for.
//
// It leases waiting calls at the end of every transaction, so a call that finds a
// slot free is leased in the commit that stores it, and is made after that commit.
//
// What can go wrong, and what then happens:
//
//   - The server dies or freezes. Its lease lapses, and the call is made again with
//     the same idempotency key. A reply that comes after that is dropped.
//   - The store is unavailable when the reply comes. The reply is kept until it is back.
//   - A commit with new leases gets no answer. The next one compares the store's list
//     of this server's calls with those that are really in flight.
package calls

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/run"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/vault"
	"github.com/bide/bide/node"
)

const renewEvery = coord.CallLease / 4

// Config is what a [Caller] needs.
type Config struct {
	Vault  *vault.Vault
	Log    *slog.Logger
	Writer *coord.Writer
	// Prepare is [run.Runner.PrepareCall].
	Prepare func(ctx context.Context, of *store.Run, row *store.Branch, abort func()) (*run.Call, error)
	// StandIn, unless nil, is used in place of each node's Call.
	StandIn func(ctx context.Context, n *node.Bound, c *node.Context) (node.Item, error)
	// Observe, unless nil, is told of each call that was made.
	Observe func(nodeType string, took time.Duration, failed bool)
	// Poll is how often it looks for calls that other servers have left waiting, and
	// Pause the delay after the store has been unavailable.
	Poll, Pause time.Duration
}

// Caller makes a server's outside calls.
type Caller struct {
	Config
	store *store.Store
	// list is the wait list of this server's in-flight calls.
	list  string
	woken realtime.Wakeup
	// stopping ends when no more calls are to be leased, and alive when those in flight are given up.
	stopping, alive context.Context
	giveUp          context.CancelFunc
	calls, loop     sync.WaitGroup
	// searched is the lane after which the loop goes on looking for waiting calls.
	searched string

	mu    sync.Mutex
	slots slots
	// active has each call from its lease until its reply is stored.
	active map[store.BranchID]*call
	// doubtful is set when a commit with leases may or may not have happened.
	doubtful bool
}

type call struct {
	row *store.Branch
	// run is as it was when the call was leased.
	run   *store.Run
	lane  string
	ctx   context.Context
	abort context.CancelFunc
}

// New returns a caller that leases no more calls once stopping has ended.
func New(stopping context.Context, config Config) *Caller {
	c := &Caller{
		Config: config, store: config.Writer.Store, list: coord.ServerLists + rand.Text(), woken: realtime.NewWakeup(),
		stopping: stopping, slots: newSlots(), active: map[store.BranchID]*call{},
	}
	c.alive, c.giveUp = context.WithCancel(context.WithoutCancel(stopping))
	return c
}

// Recover takes back the calls of the server that had the store before, where there can be only one.
func (c *Caller) Recover(ctx context.Context) error {
	if c.store.Peers() != nil {
		return nil
	}
	return c.Writer.Write(ctx, func(tx *coord.Tx) error {
		for list := tx.Store.NextWaitList(coord.ServerLists, ""); list != ""; list = tx.Store.NextWaitList(coord.ServerLists, list) {
			tx.LoseCalls(list)
		}
		return nil
	})
}

// AddLanes adds the lanes that [Caller.Lease] is going to read.
func (c *Caller) AddLanes(f *store.Footprint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lanes, _ := c.slots.lanesWithCapacity()
	f.Lanes = append(f.Lanes, lanes...)
}

// Lease takes the waiting calls for which there are slots. It runs last in every transaction.
func (c *Caller) Lease(tx *coord.Tx) {
	c.mu.Lock()
	c.slots.want(tx.Lanes...)
	lanes, more := c.slots.lanesWithCapacity()
	c.mu.Unlock()
	if more {
		tx.Store.OnCommit(c.woken.Nudge)
	}
	if c.stopping.Err() == nil {
		for _, lane := range lanes {
			c.leaseLane(tx, lane)
		}
	}
}

func (c *Caller) leaseLane(tx *coord.Tx, lane string) {
	c.mu.Lock()
	capacity := c.slots.capacity(coord.ParseLane(lane))
	if capacity > 0 {
		c.slots.unwant(lane)
	}
	c.mu.Unlock()
	if capacity <= 0 {
		return
	}
	rows, more := tx.LeaseCalls(lane, c.list, capacity)
	if len(rows) > 0 {
		c.renew(tx)
	}
	tx.Store.OnAbort(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.slots.want(lane)
		c.slots.occupy(lane, -len(rows))
		c.doubtful = c.doubtful || len(rows) > 0
	})
	tx.Store.OnCommit(func() {
		for _, row := range rows {
			leased := &call{row: row, run: tx.Store.Run(row.Run), lane: lane}
			c.admit(leased)
			tx.Store.AfterAnswers(func() { go c.serve(leased) })
		}
		if more && len(rows) < capacity {
			c.woken.Nudge()
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots.occupy(lane, len(rows))
	if more {
		c.slots.want(lane)
	}
}

func (c *Caller) vacate(lane string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots.occupy(lane, -1)
}

func (c *Caller) renew(tx *coord.Tx) {
	if c.store.Peers() != nil {
		tx.RenewCalls(c.list)
	}
}

// admit counts a call as in flight. [Caller.serve] has to follow.
func (c *Caller) admit(call *call) {
	call.ctx, call.abort = context.WithCancel(c.alive)
	c.calls.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active[call.row.BranchID] = call
}

// serve makes a call and stores its reply.
func (c *Caller) serve(call *call) {
	defer c.calls.Done()
	defer call.abort()
	outcome := c.perform(call)
	if len(outcome.Value) < run.LargeBytes {
		c.vacate(call.lane) // before the reply, whose commit can then lease the next
		c.reply(call, outcome)
	} else {
		c.reply(call, outcome) // first, or large replies would come faster than they are stored
		c.vacate(call.lane)
		c.woken.Nudge()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.active, call.row.BranchID)
}

// reply keeps trying while the store is unavailable, as the call would otherwise be made again.
func (c *Caller) reply(call *call, outcome coord.Outcome) {
	for {
		err := c.Writer.WriteWith(call.ctx, store.Footprint{Branches: []store.BranchID{call.row.BranchID}}, func(tx *coord.Tx) error {
			tx.Reply(call.row.BranchID, c.list, outcome)
			return nil
		})
		if err == nil {
			return
		}
		if !errors.Is(err, store.ErrUnavailable) {
			outcome = internalFailure(err)
		}
		if !realtime.Sleep(call.ctx, c.Pause) {
			c.woken.Nudge()
			return
		}
	}
}

// InFlight is how many calls have been leased, and have no stored reply yet.
func (c *Caller) InFlight() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.active)
}

// Committed aborts the calls that nothing waits for any more.
func (c *Caller) Committed(tx *coord.Tx) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range tx.EndedCalls {
		if call := c.active[id]; call != nil {
			call.abort()
		}
	}
}

// Start begins to renew the lease, and to look for calls that no commit of this server has told of.
func (c *Caller) Start() {
	c.loop.Go(func() {
		renewed, tick := realtime.Now(), realtime.NewTimer(0)
		for {
			select {
			case <-c.alive.Done():
				return
			case <-c.woken:
			case <-tick.C:
				tick.Reset(c.Poll)
			}
			if c.needsCommit(realtime.Since(renewed) >= renewEvery) && c.Writer.Write(c.alive, c.reconcile) == nil {
				renewed = realtime.Now()
			}
		}
	})
}

// needsCommit looks for calls that other servers, or the one before, have left waiting.
func (c *Caller) needsCommit(renewal bool) bool {
	r := c.store.Read(c.stopping)
	var lanes []string
	for len(lanes) < maxCalls {
		if c.searched = r.NextWaitList(coord.LaneLists, c.searched); c.searched == "" {
			break
		}
		lanes = append(lanes, c.searched)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slots.want(lanes...)
	lanes, _ = c.slots.lanesWithCapacity()
	canLease := c.stopping.Err() == nil && len(lanes) > 0
	return canLease || c.doubtful || renewal && len(c.active) > 0
}

// reconcile renews the lease, and makes the calls in flight and those that the store lists for this server the same.
func (c *Caller) reconcile(tx *coord.Tx) error {
	rows := tx.CallsOf(c.list)
	c.mu.Lock()
	unlisted := maps.Clone(c.active)
	c.mu.Unlock()
	for _, row := range rows {
		if unlisted[row.BranchID] == nil {
			tx.Deliver(row, coord.Outcome{Lost: true})
		}
		delete(unlisted, row.BranchID)
	}
	if len(rows) > 0 {
		c.renew(tx)
	}
	tx.Store.OnCommit(func() {
		for _, call := range unlisted {
			call.abort()
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.doubtful = false
	})
	return nil
}

// Close waits for the calls in flight until ctx ends, and leaves the rest to other servers.
func (c *Caller) Close(ctx context.Context) {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		// No commit after this one can lease a call.
		_ = c.Writer.Write(ctx, func(*coord.Tx) error { return nil })
		c.calls.Wait()
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
	c.giveUp()
	c.loop.Wait()
	// If this fails, the lease lapses by itself.
	_ = c.Writer.Write(context.WithoutCancel(ctx), func(tx *coord.Tx) error {
		tx.LoseCalls(c.list)
		return nil
	})
}
