package simulation

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/storetest"
)

// heldBackend calls hold between a turn's reading of a run and of its branches.
type heldBackend struct {
	store.Backend
	hold func()
}

func (b heldBackend) Query(ctx context.Context, sql string, args []any, each func(store.Row) error) error {
	if strings.Contains(sql, "FROM branches WHERE run = ANY") {
		b.hold()
	}
	return b.Backend.Query(ctx, sql, args, each)
}

// A server that reads a run before another's turn, and its branches after it, must not step them.
func TestTurnOvertakenBetweenItsReads(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	behind, isBehind := context.WithCancel(ctx)
	overtaken, isOvertaken := context.WithCancel(ctx)
	defer isBehind()
	s := newSite(t, storetest.Postgres(t))
	s.backends[0] = heldBackend{s.backends[0], func() { <-behind.Done() }}
	s.backends[1] = heldBackend{s.backends[1], sync.OnceFunc(func() {
		isBehind()
		<-overtaken.Done()
	})}

	idle := sequence{head: "start"}
	failing := sequence{head: "body", blocks: []*block{{kind: fail, name: "fail", limit: never}}}
	w := s.newWorld(ctx, script{programs: []*program{
		{workflow: childFlow, sequence: idle},
		{workflow: consumerFlow, sequence: idle},
		{workflow: mainFlow, sequence: sequence{head: "start", blocks: []*block{
			{kind: timer, name: "timer", limit: time.Second},
			{kind: all, name: "all", limit: never, bodies: []sequence{failing}},
		}}},
	}})
	w.start(1, mainFlow, false)
	w.advance(0, time.Second)
	isOvertaken()
	w.read()
	if w.killAll(); len(w.problems) > 0 {
		t.Fatal(some(w.problems))
	}
}
