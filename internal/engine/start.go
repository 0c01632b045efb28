package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// The first letters of the names of the engine's objects, which are part of the stored format.
const (
	startKeyPrefix = "I"
	hookKeyPrefix  = "J"
	routePrefix    = "H"
	schedulePrefix = "S"
	triggersPrefix = "T"
)

// Start is a run to start by hand.
type Start struct {
	Workflow string
	// Input is {} if it is nil.
	Input node.Item
	// IdempotencyKey makes a repeat return the first one's run, for as long as that is kept.
	IdempotencyKey string
}

// Start starts a run at a workflow's first node, and returns its id.
func (e *Engine) Start(ctx context.Context, s Start) (string, error) {
	if err := cmp.Or(checkOptionalKey("idempotency key", s.IdempotencyKey), checkItem("input", s.Input)); err != nil {
		return "", err
	}
	if s.Input == nil {
		s.Input = node.Item("{}")
	}
	for {
		revision, err := e.currentRevision(ctx, s.Workflow)
		if err != nil {
			return "", err
		}
		id, err := e.begin(ctx, beginning{
			revisionID: revisionID{s.Workflow, revision}, input: s.Input, once: onceName(startKeyPrefix, s.Workflow, s.IdempotencyKey),
		})
		if !errors.Is(err, errOutdated) {
			return formatRun(id), err
		}
		e.plans.current.Delete(s.Workflow)
	}
}

// onceName names the object that remembers an idempotency key, or is empty without one.
func onceName(prefix, scope, key string) string {
	if key == "" {
		return ""
	}
	return prefix + coord.Clip(scope) + " " + key
}

type beginning struct {
	revisionID
	node   string
	input  node.Item
	once   string
	asking bool
}

var errOutdated = errors.New("the workflow has changed")

// begin stores a run together with its first turn. It fails with errOutdated unless the revision is the current one.
func (e *Engine) begin(ctx context.Context, b beginning) (id int64, err error) {
	run := &store.Run{ID: e.store.NewRunID(), Workflow: b.workflow, Revision: b.revision}
	t, err := e.newTurn(ctx, run, &runState{Live: 1, Branches: 1, Asking: b.asking, Once: []byte(b.once)})
	if err != nil {
		e.plans.current.Delete(b.workflow)
		return 0, err
	}
	defer t.release()
	t.fresh, run.Started = true, t.now
	t.next(firstBranch(b.node, b.input, t.now))
	if err := t.guard(func() { t.play(nil) }); err != nil {
		return 0, err
	}
	err = e.write(ctx, func(tx *coord.Tx) error {
		if b.once != "" {
			if first := store.Load[int64](tx.Tx, b.once); first != nil {
				id = *first
				return nil
			}
		}
		if w := tx.Workflow(b.workflow); !w.Exists() || w.Revision != b.revision {
			return errOutdated
		}
		if id = run.ID; b.once != "" {
			tx.Save(b.once, &run.ID, 0)
		}
		t.commit(tx)
		return nil
	})
	if err == nil && id == run.ID {
		t.report()
	}
	return id, err
}
