package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/bide/bide/internal/secret"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

func (t *turn) cache() node.Item {
	if t.state.Cache == nil {
		return t.plan.Cache
	}
	return t.item(t.state.Cache)
}

// context is what a node gets to know about a branch's item.
func (t *turn) context(b *branch) *node.Context {
	return &node.Context{
		Item: t.item(b.Item.Value), Now: store.Time(t.now).In(t.plan.Zone),
		Node: t.node(b).Name, Workflow: t.plan.Name, RunID: formatRun(t.run), StartedAt: store.Time(t.seen.Started),
		Variables: t.plan.Variables, Cache: t.cache(), Repeat: b.Repeat, State: b.State,
		Path: itemPath{t, b},
	}
}

// ask has a branch's node decide on its item.
func (t *turn) ask(b *branch, decide func(*node.Context) (node.Result, error)) (node.Result, *node.Error) {
	c := t.context(b)
	return invoke(t.engine, c, t.node(b).Type, func(*secret.Use) (node.Result, error) { return decide(c) })
}

// invoke runs a node type's own code. A panic in it fails the node, and no secret leaves in an error.
func invoke[T any](e *Engine, c *node.Context, of *node.Type, code func(*secret.Use) (T, error)) (result T, failure *node.Error) {
	var use *secret.Use
	if of.Secrets || of.Calls {
		use = e.secrets.Use()
	}
	if of.Secrets {
		c.Secret = use.Get
	}
	defer func() {
		cause := recover()
		if cause != nil {
			failure = node.Errorf(node.ErrInternal, "the node panicked: %v", cause)
		}
		if failure != nil && use != nil {
			failure.Message, failure.Body = use.Mask(failure.Message), use.MaskJSON(failure.Body)
		}
		if cause != nil {
			e.log.Error(failure.Message, "run", c.RunID, "node", c.Node, "stack", string(debug.Stack()))
		}
	}()
	result, err := code(use)
	if err != nil {
		var none T
		return none, node.AsError(err)
	}
	return result, nil
}

// itemPath is the [node.Path] of a branch's item.
type itemPath struct {
	turn   *turn
	branch *branch
}

func (p itemPath) visit(name string) visit {
	if n := p.turn.plan.Node(name); n != nil {
		return p.branch.Item.Path.at(n.Index)
	}
	return visit{}
}

func (p itemPath) Output(name string) (node.Item, bool) {
	if v := p.visit(name); v.Output != nil {
		return p.turn.item(v.Output), true
	}
	return nil, false
}

func (p itemPath) Mark(name string) (json.RawMessage, bool) {
	v := p.visit(name)
	return v.Mark, v.Mark != nil
}

func (p itemPath) Loop() (node.Item, int, bool) {
	r := p.turn.loopRound(p.branch)
	if r == nil {
		return nil, 0, false
	}
	return p.turn.item(r.branch.Round.Item), r.branch.Round.Index, true
}

// IdempotencyKey depends on the way that the item has come and not on when, so
// that a consumer's next attempt sends the same keys even if it takes a detour.
func (p itemPath) IdempotencyKey() string {
	t, b := p.turn, p.branch
	b.Keyed = true
	seed := t.state.Seed
	if seed == "" {
		seed = formatRun(t.run)
	}
	return hex.EncodeToString(t.engine.sign(fmt.Appendf(nil, "key %s %d", seed, t.visitFork(b, -1))))
}

// visitFork is the fork of the i-th thing that grows from an item's present visit.
func (t *turn) visitFork(b *branch, i int) uint64 {
	return fork(fork(b.Item.Fork, t.node(b).Name, b.Item.Path.at(b.Node).Keys), "", i)
}

func fork(from uint64, at string, i int) uint64 {
	var room [64]byte
	text := binary.AppendVarint(binary.BigEndian.AppendUint64(room[:0], from), int64(i))
	sum := sha256.Sum256(append(text, at...))
	return binary.BigEndian.Uint64(sum[:])
}
