package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

const (
	playTime = 15 * time.Second
	// realCallTime is added for a test that makes a real call.
	realCallTime = 40 * time.Second
)

// Test is a scenario for a workflow that need not be saved.
type Test struct {
	// Source is the workflow's file.
	Source []byte
	// Scenario has the keys of one scenario of a file, but for its name.
	Scenario node.Item
	// RealCall, unless nil, is {node, when}: the first such call that has no reply is really made.
	RealCall node.Item
}

// Play plays a test from its beginning in a sandbox, and throws the sandbox away. Where a call has no
// reply, the play ends and says so: the caller adds a reply or an entry, and plays the test again. So
// a server keeps nothing between two plays, and any server can do the next.
//
// live gives the node types, the settings, the files in an input, the saved workflows that are called
// and the capacities of queues. Nothing in it is changed, but for the audit entry of a real call.
func Play(ctx context.Context, live *engine.Engine, t Test) (Played, error) {
	sc, err := readTest(ctx, live, t)
	if err != nil {
		return Played{}, err
	}
	limit := playTime
	if sc.pending.real != nil {
		limit += realCallTime
	}
	playing, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if wanted := sc.pending.real; wanted != nil {
		wanted.asked = playing
	}
	var played Played
	err = sc.onStage(ctx, func(s *stage) (err error) {
		done, stopped := s.playUntilStopped(playing)
		if errors.Is(stopped, context.DeadlineExceeded) {
			stopped = fmt.Errorf("the work had not come to rest after %s, so the test was stopped", limit)
		}
		s.engine.Drain()
		played, err = s.outcome(ctx)
		played.Entries = done
		if stopped != nil {
			played.Stopped = stopped.Error()
		}
		return err
	})
	return played, err
}

// playUntilStopped returns how many entries it has begun without a fault. It stops without an error at calls that have no reply.
func (s *stage) playUntilStopped(ctx context.Context) (int, error) {
	for i, e := range s.script {
		if e.act == nil {
			continue // expectations are for bide test
		}
		err := e.act(ctx, s)
		if err == nil {
			_, err = s.engine.Advance(ctx, 0)
		}
		switch {
		case errors.Is(err, engine.ErrHeld):
			return i + 1, nil
		case ctx.Err() != nil:
			return i, ctx.Err()
		case err != nil:
			return i, err
		}
	}
	return len(s.script), nil
}

func readTest(ctx context.Context, live *engine.Engine, t Test) (*scenario, error) {
	r := &reader{}
	sc := &scenario{live: live, pending: &pending{held: map[int]bool{}}}
	var err error
	if r.workflows, err = loadWorkflows(ctx, live, t.Source); err != nil {
		return nil, err
	}
	if len(t.Scenario) > flow.MaxBytes {
		return nil, node.TooLarge("a test, with its input and replies,", flow.MaxBytes)
	}
	root, err := flow.Decode(rawjson.Marshal(map[string]node.Item{"scenario": t.Scenario, "realCall": t.RealCall}))
	if err != nil {
		return nil, testProblem(err)
	}
	v := root.Get("scenario")
	r.object(v, "a test", append([]string{"script"}, settingKeys...)...)
	base := emptySetting()
	base.clock, base.secrets, base.env = live.Now().Truncate(time.Second), placeholders(r.workflows), settingsUsed(r.workflows, live)
	if base.queues, err = queuesUsed(ctx, r.workflows, live); err != nil {
		return nil, err
	}
	sc.workflows, sc.setting = r.workflows, r.setting(v, base)
	if wanted := root.Get("realCall"); given(wanted) {
		sc.pending.real = r.realCall(wanted, live)
	}
	if r.problems != nil {
		return nil, testProblem(r.problems)
	}
	r.start = sc.clock
	sc.script = r.testScript(v, sc.input)
	return sc, nil
}

// testProblem leaves out the line and the column, which the sender never saw.
func testProblem(err error) error {
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return node.Errorf(node.ErrInvalidArg, "%s", problems[0].Message)
	}
	return err
}

// testScript reads a script up to the first entry that has a problem, which fails when it is reached.
// What came before it is still worth seeing after an edit of the workflow.
func (r *reader) testScript(test *flow.Value, input node.Item) (script []entry) {
	if input != nil {
		script = append(script, entry{act: starting(r.workflows[0], "", input)})
	}
	for _, v := range each(test.Get("script")) {
		var e entry
		if r.object(v, "an entry of a script", entryKeys...) && len(v.Members) == 1 {
			e = r.entry(v.Members[0])
		} else {
			r.problem(v.Position, "an entry does one thing")
		}
		if r.problems != nil {
			problem := testProblem(r.problems)
			return append(script, entry{act: func(context.Context, *stage) error { return problem }})
		}
		script = append(script, e)
	}
	return script
}

func (r *reader) realCall(v *flow.Value, live *engine.Engine) *realCall {
	r.object(v, "realCall", "node", "when")
	id, n := r.node(v, "node")
	if n == nil {
		return nil
	}
	for _, w := range r.workflows {
		if w.Name == id.workflow && len(w.earlier) > 0 {
			r.problem(v.Position, "several revisions of %s take part in this test, so its calls can only be given replies", w.Name)
		}
	}
	return &realCall{node: id, when: r.fields(v.Get("when"), matchedKeys(n.Type)...), bound: n.Bound, live: live, result: make(chan callResult, 1)}
}

// withLiveFiles writes the server's stored files into an input, as one from a past run may have them.
func (s *stage) withLiveFiles(ctx context.Context, input node.Item) (node.Item, error) {
	if s.live == nil || input == nil {
		return input, nil
	}
	ctx = node.WithFiles(ctx, s.live.Files())
	var whole node.Stream
	whole.AddJSON(ctx, input)
	if whole.Size() > node.MaxBytes {
		return nil, node.TooLarge("the input, with its files,", node.MaxBytes)
	}
	source := whole.Open(ctx)
	defer func() { _ = source.Close() }()
	return io.ReadAll(source)
}
