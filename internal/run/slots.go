package run

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/bide/bide/internal/realtime"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/node"
)

// Hundreds of turns are under way at once, and any may come to hold 16 MiB or keep
// a core busy. So only a few turns of a workflow execute at a time, and one that
// has become large keeps its slot until it has one of the few for large turns. A
// workflow with large items or slow scripts then holds up its own runs, but no others.
const (
	workflowTurns = 8
	largeTurns    = 4
	// After a turn that spent slowTurn in nodes' own code, a workflow gets only one slot
	// for each core, until quickTurns in a row have been quicker.
	slowTurn   = 20 * time.Millisecond
	quickTurns = 16
	// slotWait is how long a turn waits for a slot before the server counts as overloaded.
	slotWait = 10 * time.Second
)

var (
	errWorkflowBusy = refusal.New(refusal.ErrUnavailable, "the workflow's other runs keep the server busy, as slow scripts can; try again shortly")
	errManyLarge    = refusal.New(refusal.ErrUnavailable, "the server is busy with runs that hold large items; try again shortly")
)

type semaphore chan struct{}

// take fails with busy after slotWait.
func (s semaphore) take(busy error) error {
	select {
	case s <- struct{}{}:
		return nil
	default:
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-realtime.NewTimer(slotWait).C:
		return busy
	}
}

func (s semaphore) release() { <-s }

// workflowSlots bounds the turns of one workflow that execute at once.
type workflowSlots struct {
	all, whileSlow semaphore
	// quickTurnsLeft is above 0 while the workflow counts as slow.
	quickTurnsLeft atomic.Int32
	// due lets only a few due runs at a time wait for a slot, so that a start does not wait behind a whole backlog.
	due semaphore
	// followOnPause is above 0 while its runs are not to get a turn inside a commit. See [Runner.FollowOn].
	followOnPause atomic.Int32
	// keyWaitsLeft is above 0 while its requests on keys are stored as waits. See [turn.useKey].
	keyWaitsLeft atomic.Int32
}

// WorkflowSlots is how many turns of one workflow execute at once.
func WorkflowSlots() int { return max(workflowTurns, runtime.GOMAXPROCS(0)) }

func (rn *Runner) slotsOf(workflow string) *workflowSlots {
	slots, ok := rn.slots.Load(workflow)
	if !ok {
		slots, _ = rn.slots.LoadOrStore(workflow, &workflowSlots{
			all: make(semaphore, WorkflowSlots()), whileSlow: make(semaphore, runtime.GOMAXPROCS(0)), due: make(semaphore, workflowTurns),
		})
	}
	return slots.(*workflowSlots) //nolint:forcetypeassert // nothing else is stored
}

// admitDue waits, for as long as it takes, until a due run may ask for a slot.
func (s *workflowSlots) admitDue(stopping context.Context) error {
	select {
	case s.due <- struct{}{}:
		return nil
	case <-stopping.Done():
		return refusal.ErrDraining
	}
}

// heldSlots says which slots a turn occupies.
type heldSlots struct {
	// workflow is set while the turn occupies one of its workflow's slots.
	workflow    *workflowSlots
	slow, large bool
}

func (t *turn) takeSlot() error {
	slots := t.runner.slotsOf(t.seen.Workflow)
	slow := slots.quickTurnsLeft.Load() > 0
	if slow {
		if err := slots.whileSlow.take(errWorkflowBusy); err != nil {
			return err
		}
	}
	if err := slots.all.take(errWorkflowBusy); err != nil {
		if slow {
			slots.whileSlow.release()
		}
		return err
	}
	t.slots.workflow, t.slots.slow = slots, slow
	return nil
}

// releaseSlot lets the workflow's next turn execute while this one awaits its commit.
func (t *turn) releaseSlot() {
	slots := t.slots.workflow
	if slots == nil {
		return
	}
	if t.nodeTime > slowTurn {
		slots.quickTurnsLeft.Store(quickTurns)
	} else if t.slots.slow {
		slots.quickTurnsLeft.Add(-1)
	}
	slots.all.release()
	if t.slots.slow {
		slots.whileSlow.release()
	}
	t.slots.workflow = nil
}

// takeLargeSlot stops the turn if it gets no slot.
func (t *turn) takeLargeSlot() {
	if !t.slots.large && t.read.Err() == nil {
		err := t.runner.large.take(errManyLarge)
		t.read.Fail(err)
		t.slots.large = err == nil
	}
}

// release has to follow every turn.
func (t *turn) release() {
	t.releaseSlot()
	if t.slots.large {
		t.runner.large.release()
		t.slots.large = false
	}
}

// heldBytes is about how many bytes a sealed turn keeps until its commit.
func (t *turn) heldBytes() int {
	bytes := len(t.data) + len(t.history.row.Data) + t.keys.bytes
	for _, blob := range t.blobs {
		bytes += len(blob)
	}
	for _, stretch := range t.newParts {
		bytes += len(stretch.Data)
	}
	for _, r := range t.rows {
		bytes += len(r.Data) + len(r.Request) + len(r.Outcome)
		if r.ask != nil {
			bytes += itemBytes(r.ask.Request)
		}
	}
	return bytes
}

// itemBytes is the size of the items in a request.
func itemBytes(r node.Request) (bytes int) {
	switch {
	case r.Signal != nil:
		return len(r.Signal.Payload)
	case r.Put != nil:
		return len(r.Put.Element)
	case r.Gather != nil:
		return len(r.Gather.Item)
	case r.State != nil:
		return len(r.State.Value)
	case r.Start != nil:
		return len(r.Start.Input)
	case r.Queue != nil:
		for _, element := range r.Queue.Elements {
			bytes += len(element)
		}
	}
	return bytes
}
