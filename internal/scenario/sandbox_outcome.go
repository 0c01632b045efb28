package scenario

import (
	"context"
	"slices"
	"time"

	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

// What an outcome shows at most.
const (
	shownRuns  = 50
	shownSteps = 1000
	shownWaits = 100
	shownCalls = 100
	shownBytes = 8 << 20
)

// Played is how a test stands after its last entry.
type Played struct {
	Clock    time.Time                `json:"clock" doc:"When it began."`
	Now      time.Time                `json:"now" doc:"The sandbox's clock."`
	Entries  int                      `json:"entries" doc:"How many entries of the script were played."`
	Stopped  string                   `json:"stopped,omitempty" doc:"Why the next entry could not be played."`
	Runs     []TestRun                `json:"runs" doc:"The first 50, oldest first."`
	RunCount int                      `json:"runCount"`
	Calls    []TestCall               `json:"calls" doc:"Those that wait for a reply, and then the latest others; 100 at most."`
	Recorded node.Item                `json:"recorded,omitempty" doc:"What the real call came to, as a reply to add to the scenario."`
	Secrets  map[string]string        `json:"secrets" doc:"The placeholders that stood in for secrets."`
	Env      map[string]string        `json:"env" doc:"The settings that expressions could read."`
	Queues   map[string]StartingQueue `json:"queues" doc:"The empty queues that it began with."`
}

// TestRun is a run in a sandbox.
type TestRun struct {
	Run    view.Run    `json:"run"`
	Number int         `json:"number" doc:"Among the runs of its workflow, from 1."`
	Steps  []view.Step `json:"steps" doc:"The latest 1,000."`
	Waits  []TestWait  `json:"waits" doc:"The first 100, in the order that nth counts in."`
}

// TestWait is an open wait in a sandbox. As elsewhere in the API, it always has a key.
type TestWait struct {
	view.Wait
	Key *string `json:"key"`
}

// TestCall is an outside call that a node has made in a sandbox.
type TestCall struct {
	Node    string    `json:"node" doc:"As a scenario names it."`
	Type    string    `json:"type"`
	Run     string    `json:"run"`
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Sent    node.Item `json:"sent" doc:"Null if it is too large to show."`
	Pending bool      `json:"pending" doc:"It waits for a reply."`
	When    node.Item `json:"when,omitempty" doc:"What tells it from the node's other calls at that moment."`
}

// budget is how many more bytes of users' data an outcome may show.
type budget int

func (b *budget) admits(items ...node.Item) bool {
	size := 0
	for _, item := range items {
		size += len(item)
	}
	if size > int(*b) {
		return false
	}
	*b -= budget(size)
	return true
}

func (s *stage) outcome(ctx context.Context) (Played, error) {
	room := budget(shownBytes)
	played := Played{Clock: s.clock, Now: s.engine.Now(), Calls: s.shownCalls(&room), Secrets: s.secrets, Env: s.env, Queues: s.queues}
	if wanted := s.pending.real; wanted != nil {
		played.Recorded = s.outside.recorded()
	}
	runs, err := s.runs(ctx, "", 0)
	if err != nil {
		return played, err
	}
	played.RunCount = len(runs)
	for _, r := range runs[:min(len(runs), shownRuns)] {
		shown, err := s.shownRun(ctx, r, &room)
		if err != nil {
			return played, err
		}
		played.Runs = append(played.Runs, shown)
	}
	return played, nil
}

// recorded waits for the real call, if it has begun. Its time is bounded by that of the play.
func (o *outside) recorded() node.Item {
	o.mu.Lock()
	wanted := o.pending.real
	taken := wanted.taken
	wanted.taken = true
	o.mu.Unlock()
	if !taken {
		return nil
	}
	return (<-wanted.result).reply()
}

func (s *stage) shownRun(ctx context.Context, r run, room *budget) (TestRun, error) {
	steps, err := s.steps(ctx, r.ID)
	if err != nil {
		return TestRun{}, err
	}
	if len(steps) > shownSteps {
		steps = steps[len(steps)-shownSteps:]
		steps[0].Skipped = steps[0].Number - 1
	}
	for i, step := range slices.Backward(steps) {
		if !room.admits(step.Items...) {
			steps[i].Items, steps[i].Truncated = []node.Item{}, true
		}
	}
	if r.Run, err = s.engine.Run(ctx, r.ID); err != nil { // a list leaves out the input and the cache
		return TestRun{}, err
	}
	if !room.admits(r.Input, r.Cache, r.Output) {
		r.Input, r.Cache, r.Output = nil, nil, nil
	}
	waits, err := s.waits(ctx, r.ID)
	shown := TestRun{Run: r.Run, Number: r.number, Steps: steps}
	for _, w := range waits[:min(len(waits), shownWaits)] {
		one := TestWait{Wait: w}
		if w.Key != "" {
			one.Key = &w.Key
		}
		shown.Waits = append(shown.Waits, one)
	}
	return shown, err
}

func (s *stage) shownCalls(room *budget) []TestCall {
	held := s.outside.heldCalls()
	all := s.outside.made()
	indexes := slices.Clone(held)
	for i := len(all) - 1; i >= 0 && len(indexes) < shownCalls; i-- {
		if !slices.Contains(held, i) {
			indexes = append(indexes, i)
		}
	}
	shown := []TestCall{}
	for place, i := range indexes[:min(len(indexes), shownCalls)] {
		c := all[i]
		one := TestCall{Node: s.nodeName(c.node), Type: c.nodeType, Run: c.run, At: c.at, Summary: oneLine(c.summary), Pending: place < len(held)}
		if room.admits(c.sent) {
			one.Sent = c.sent
		}
		if one.Pending {
			one.When = distinguish(c, all)
		}
		shown = append(shown, one)
	}
	// Calls that run side by side arrive in any order.
	slices.SortStableFunc(shown[:min(len(held), len(shown))], func(a, b TestCall) int { return slices.Compare(a.When, b.When) })
	return shown
}
