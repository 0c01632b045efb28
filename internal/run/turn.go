package run

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// A turn is bounded twice. Between one branch and the next it ends readily. Within
// a branch's chain of nodes it holds on for longer, so that items seldom overtake each other.
const (
	turnSteps   = 512
	turnTime    = 20 * time.Millisecond
	chainTime   = 100 * time.Millisecond
	turnRows    = 256
	turnOutput  = 1 << 20
	chainOutput = 4 << 20

	maxBranches = 1_000_000
)

// turn takes a run's due branches as far as they go without waiting. It only
// reads the store: what it has changed is in memory until [turn.commit].
type turn struct {
	payloads
	runner *Runner
	// seen is the run as it was read, or as it is to be inserted.
	seen  *store.Run
	fresh bool
	now   int64
	// early is set if now had not come yet when it began. served is now, or for such a turn the time of its transaction.
	early  bool
	served int64
	// indexedLabels are those by which the run can be found so far.
	indexedLabels map[string]string

	rows    map[int64]*row
	touched []*row
	yields  int64
	// unreadDue is when the first of the rows that it has not read is due.
	unreadDue int64
	// withdrawn counts the scopes that it has withdrawn, and that still have rows.
	withdrawn int64

	// chain goes on with what was just done. After it come the others: those that were put aside, then those in queue.
	chain        *branch
	aside, queue []*branch
	began        time.Time
	steps        int

	history history
	expired []*row
	effects []effect
	keys    keyUses
	logs    []logLine
	// lacking is a secret that the latest node could not use.
	lacking *coord.SecretWait
	holds   []lineHold
	// ending is the status that the run ends with, or Running.
	ending store.Status
	data   []byte
	// failed is the row of the branch whose error has failed the run.
	failed *row

	slots heldSlots
	// nodeTime is how long it has spent in nodes' own code.
	nodeTime time.Duration
}

// newTurn waits for a slot. [turn.release] has to follow.
func (rn *Runner) newTurn(ctx context.Context, run *store.Run, state *runState) (*turn, error) {
	plan, err := rn.Plans.Get(ctx, run.Workflow, run.Revision)
	if err != nil {
		return nil, err
	}
	t := &turn{runner: rn, seen: run, indexedLabels: state.Labels}
	if err := t.takeSlot(); err != nil {
		return nil, err
	}
	t.now, t.began = rn.store.Now(), realtime.Now()
	t.payloads = payloads{read: rn.store.Read(ctx), run: run.ID, state: state, plan: plan, recent: &rn.blobs, beforeLarge: t.takeLargeSlot}
	return t, nil
}

// guard runs part of a turn. A record can be damaged in more ways than decoding finds.
func (t *turn) guard(do func()) (err error) {
	defer func() {
		cause := recover()
		if err = t.read.Err(); err == nil && cause != nil {
			t.runner.Log.Error("a turn panicked", "run", ids.FormatRun(t.run), "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a stored record of the run makes no sense: %v", cause)
		}
	}()
	do()
	return nil
}

// execute takes up the rows that are due, in order, and readies the changes for the commit.
func (t *turn) execute(due []*row) {
	t.work()
	for _, r := range due {
		if t.chain != nil || len(t.aside)+len(t.queue) > 0 || t.over() {
			break
		}
		t.wake(r)
		t.work()
	}
	for t.chain != nil || len(t.aside)+len(t.queue) > 0 {
		t.shelve(t.take())
	}
	t.seal()
	if t.heldBytes() >= LargeBytes {
		t.takeLargeSlot()
	}
	t.releaseSlot()
}

func (t *turn) stopped() bool { return t.ending != store.Running || t.read.Err() != nil }

func (t *turn) over() bool {
	return t.stopped() || t.steps >= turnSteps || t.history.bytes >= turnOutput || t.steps > 0 && realtime.Since(t.began) > turnTime
}

// work steps branches until none is left, or the turn is over.
func (t *turn) work() {
	for steps, began := 0, realtime.Now(); ; steps++ {
		if t.chain == nil {
			if len(t.aside)+len(t.queue) == 0 || t.over() {
				return
			}
			steps, began = 0, realtime.Now()
		} else if t.stopped() || steps >= turnSteps || t.history.bytes >= chainOutput || steps > 0 && realtime.Since(began) > chainTime {
			return
		}
		t.steps++
		switch b := t.take(); {
		case t.withdrawnAbove(b.parent) != nil:
			t.shelve(b) // to be removed with the rest of its scope
		case max(t.state.Branches, t.state.Rounds) > maxBranches:
			t.shelve(b)
			t.end(store.Failed, &node.Error{
				Code: node.ErrFull, Node: t.node(b).Name, Message: fmt.Sprintf("the run has more than %d live branches", maxBranches),
			})
			t.recordFailure(b.Node, t.state.Error)
		case b.row != nil:
			t.fill(b)
		default:
			t.step(b)
		}
	}
}

// next makes a branch the very next to be stepped.
func (t *turn) next(b *branch) {
	if t.chain != nil {
		t.putAside(t.chain)
	}
	t.chain = b
}

// putAside has a branch stepped when the present chain of nodes has ended.
func (t *turn) putAside(b *branch) { t.aside = append(t.aside, b) }

func (t *turn) take() (b *branch) {
	switch {
	case t.chain != nil:
		b, t.chain = t.chain, nil
	case len(t.aside) > 0:
		b, t.aside = t.aside[len(t.aside)-1], t.aside[:len(t.aside)-1]
	default:
		b, t.queue = t.queue[0], t.queue[1:]
	}
	return b
}

func (t *turn) node(b *branch) *flow.Node { return t.plan.Node(b.Node) }

// end settles how the run ends. Nothing more is stepped.
func (t *turn) end(status store.Status, cause *node.Error) {
	if t.ending == store.Running {
		t.ending, t.state.Error = status, cause
	}
}

// load returns the rows that are due. all is every row of the run, or nil if they have to be read.
func (t *turn) load(all []*store.Branch) []*row {
	if all == nil {
		var more bool
		if all, more = t.read.DueBranches(t.run, t.now, turnRows); more {
			t.unreadDue = all[len(all)-1].Due
		} else {
			t.unreadDue = t.read.NextBranchDue(t.run, t.now)
		}
	}
	var due []*row
	for _, stored := range all {
		// Another server has had a turn since the run was read, and this one would give out the same numbers.
		if stored.N > t.state.Last {
			t.read.Fail(fmt.Errorf("the stored branch %d is newer than its run", stored.N))
			return nil
		}
		if r := t.adopt(stored); store.Passed(r.Due, t.now) {
			due = append(due, r)
		}
	}
	slices.SortFunc(due, func(a, b *row) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.N, b.N))
	})
	return due
}
