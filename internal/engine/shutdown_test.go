package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/bide/bide/internal/run"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

func TestNoTurnBeginsAfterAShutdownHas(t *testing.T) {
	inWorlds(t, func(w *world) {
		const backlog = 100
		var begun atomic.Int64
		entered, draining := make(chan struct{}, 2*backlog), make(chan struct{})
		w.with = append(w.with, node.Define(node.Def[struct{}]{
			Type: "slow", Version: 1, Summary: "Takes until the shutdown.",
			Run: func(c *node.Context, _ *struct{}) (node.Result, error) {
				begun.Add(1)
				entered <- struct{}{}
				<-draining
				return node.Out(node.Done, c.Item), nil
			},
		}))
		w.restart(0)
		w.save("main", `
			W: wait, with: {duration: 1h}, next: S
			S: slow`)
		for range backlog {
			w.launch("main", "")
		}
		w.stop()
		w.clock.Add(store.Span(time.Hour))
		w.open()
		<-entered
		w.engine.Drain()
		close(draining)
		w.stop()
		if n := int(begun.Load()); n > run.WorkflowSlots() {
			w.Errorf("the shutdown has waited for %d turns", n)
		}

		w.open()
		w.advance(0)
		w.equal(len(w.find(view.RunFilter{Status: view.Succeeded})), backlog)
		w.equal(begun.Load(), backlog)
	})
}
