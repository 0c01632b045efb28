package scenario

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bide/bide/internal/catalog"
	"github.com/bide/bide/internal/content"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/store/sqlite"
	"github.com/bide/bide/internal/vault"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/internal/when"
	"github.com/bide/bide/node"
)

// publicURL begins the links of a scenario. The domain is reserved and leads nowhere.
const publicURL = "https://bide.test"

// recheck is how soon the engine notices that a call is being held, of which no commit tells.
const recheck = 10 * time.Millisecond

// stage is a scenario in play.
type stage struct {
	*scenario
	engine  *engine.Engine
	outside *outside
	brokers brokers
	// hook is the latest webhook request, or nil.
	hook *hook
	// foreseen are the failed runs that an expectation has matched.
	foreseen map[string]bool
}

// result is what came of a scenario. It has passed if there are no failures.
type result struct {
	name     string
	line     int
	took     time.Duration
	failures []failure
	timeline []string
}

type failure struct {
	line     int
	expected string
	actual   []string
}

func (sc *scenario) play(ctx context.Context) result {
	began := time.Now()
	res := result{name: sc.name, line: sc.line}
	err := sc.onStage(ctx, func(s *stage) (err error) {
		if res.failures = s.perform(ctx); res.failures != nil {
			res.timeline, err = s.timeline(ctx)
		}
		return err
	})
	if err != nil {
		res.failures = append(res.failures, failure{sc.line, "an engine with the scenario's workflows", []string{err.Error()}})
	}
	res.took = time.Since(began)
	return res
}

// onStage calls use with a new engine that has the scenario's workflows, and then throws it away.
func (sc *scenario) onStage(ctx context.Context, use func(*stage) error) (err error) {
	s := &stage{scenario: sc, outside: &outside{replies: sc.replies, pending: sc.pending, used: map[*reply]int{}}, foreseen: map[string]bool{}}
	types, err := sc.types(nodes.All(nodes.Outside{HTTP: s.outside, Mail: s.outside.mail, SQL: s.outside.sql, Publish: s.outside.publish, Subscribe: s.brokers.subscribe}))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bide-test-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	keys, err := vault.LoadKeys(throwawayKey, "")
	if err != nil {
		return err
	}
	backend, err := sqlite.OpenTemporary(ctx, dir)
	if err != nil {
		return err
	}
	s.engine, err = engine.Open(ctx, engine.Config{
		Backend: backend, Types: types, Secrets: sc.secrets, Settings: sc.env, Log: slog.New(slog.DiscardHandler),
		Clock: sc.clock, PublicURL: publicURL, Keys: keys,
		Retention: when.Longest, // expectations look back to the beginning
		Recheck:   recheck,
		Testing:   engine.Testing{Call: s.outside.Call, Held: s.outside.Held, KeepsTrigger: sc.keepsTrigger, Seed: sc.seed},
	})
	if err != nil {
		return err
	}
	defer func() {
		// Calls that are still out are given up at once.
		now, giveUp := context.WithCancel(ctx)
		giveUp()
		err = errors.Join(err, s.engine.Close(now))
	}()
	if err := s.seedState(ctx); err != nil {
		return err
	}
	if err := s.createQueues(ctx); err != nil {
		return err
	}
	for name, value := range sc.stored {
		if err := storing(name, vault.Spec{Value: value})(ctx, s); err != nil {
			return fmt.Errorf("the secret %s: %w", name, err)
		}
	}
	for _, w := range sc.workflows {
		if err := s.save(ctx, w); err != nil {
			return fmt.Errorf("saving %s: %w", w.Name, err)
		}
	}
	return use(s)
}

// save stores a workflow, after those of its earlier revisions that are called.
func (s *stage) save(ctx context.Context, w *workflow) error {
	revisions := append(slices.Clone(w.earlier), w)
	slices.SortFunc(revisions, func(a, b *workflow) int { return a.revision - b.revision })
	for _, each := range revisions {
		if _, err := s.engine.SaveWorkflow(ctx, catalog.Save{Source: each.source, Revision: each.revision}); err != nil {
			return err
		}
	}
	return nil
}

// perform plays the script up to the first entry that fails.
func (s *stage) perform(ctx context.Context) (failures []failure) {
	for _, e := range s.script {
		if e.act != nil {
			failures = s.act(ctx, e)
		}
		for _, x := range e.expectations {
			if actual, err := x.check(ctx, s); err != nil {
				failures = append(failures, failure{x.line, x.text, []string{err.Error()}})
			} else if actual != nil {
				failures = append(failures, failure{x.line, x.text, actual})
			}
		}
		if failures != nil {
			return failures
		}
	}
	return s.unforeseen(ctx)
}

// act does an entry's action, and lets all work that follows from it finish.
func (s *stage) act(ctx context.Context, e entry) []failure {
	fail := func(expected, actual string) []failure { return []failure{{e.line, expected, []string{actual}}} }
	earlier := len(s.outside.made())
	outcome := e.act(ctx, s)
	var unsettled error
	if outcome == nil || refused(outcome) {
		if _, unsettled = s.engine.Advance(ctx, 0); unsettled == nil {
			unsettled = s.collectAnswer(ctx)
		}
	}
	for _, c := range s.outside.made()[earlier:] {
		if c.reply == nil {
			return fail(fmt.Sprintf("a reply for each call of %q, under replies", s.nodeName(c.node)),
				fmt.Sprintf("none is left for %s, at %s", oneLine(c.summary), s.moment(c.at)))
		}
	}
	wanted := "the " + e.verb + " to be refused"
	switch {
	case unsettled != nil:
		return fail("the work that follows to come to rest", unsettled.Error())
	case outcome != nil && (e.refusal == nil || !refused(outcome)):
		return fail("the "+e.verb+" to go through", outcome.Error())
	case e.refusal == nil:
		return nil
	case outcome == nil:
		return fail(wanted, "it went through")
	case !strings.Contains(outcome.Error(), *e.refusal):
		return fail(fmt.Sprintf("%s with %q", wanted, *e.refusal), outcome.Error())
	}
	return nil
}

// refused tells the engine's no from its trouble, and from a slip in the script.
func refused(err error) bool {
	return slices.ContainsFunc(
		[]error{node.ErrInvalidArg, node.ErrNotFound, node.ErrFull, node.ErrUnauthorized, refusal.ErrConflict, refusal.ErrMethod, node.ErrTooLarge, content.ErrEncoding},
		func(kind error) bool { return errors.Is(err, kind) })
}

// unforeseen reports a failed run that no expectation has asked for.
func (s *stage) unforeseen(ctx context.Context) []failure {
	const expected = "no run to fail, unless an expectation names its status or error"
	runs, err := s.runs(ctx, "", 0)
	if err != nil {
		return []failure{{s.line, expected, []string{err.Error()}}}
	}
	var actual []string
	for _, r := range runs {
		if r.Status == view.Failed && (r.Parent == "" || r.Detached) && !s.foreseen[r.ID] {
			actual = append(actual, s.runName(r)+" "+state(r.Run))
		}
	}
	if actual == nil {
		return nil
	}
	return []failure{{s.line, expected, actual}}
}
