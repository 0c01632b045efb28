package bide_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/node"
)

const payment = `
name: payment
nodes:
  - name: Payment
    type: wait
    with: {mode: event, eventKey: "paid:{{ order }}", timeout: 2 days}
    next: {done: Paid, timed_out: Unpaid}
  - {name: Paid, type: set, with: {replace: true, values: {paid: "{{ amount }}"}}}
  - {name: Unpaid, type: set, with: {replace: true, values: {paid: 0}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// throwaway opens an engine on a temporary folder, and returns what removes both.
func throwaway(options bide.Options) (*bide.Engine, func()) {
	options.Dir = must(os.MkdirTemp("", "bide-example-"))
	engine := must(bide.Open(context.Background(), options))
	return engine, func() {
		_ = engine.Close(context.Background())
		_ = os.RemoveAll(options.Dir)
	}
}

func Example() {
	ctx := context.Background()
	engine, remove := throwaway(bide.Options{})
	defer remove()

	must(engine.Save(ctx, []byte(payment)))
	id := must(engine.Start(ctx, "payment", map[string]int{"order": 7}))
	// The run gets this even if it has yet to reach its wait.
	must(engine.Signal(ctx, "paid:7", map[string]int{"amount": 40}))

	run := must(engine.Await(ctx, id))
	fmt.Println(run.Status, string(run.Output))
	// Output: succeeded {"paid":40}
}

func ExampleEngine_Advance() {
	ctx := context.Background()
	engine, remove := throwaway(bide.Options{Clock: time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)})
	defer remove()

	must(engine.Save(ctx, []byte(payment)))
	id := must(engine.Start(ctx, "payment", map[string]int{"order": 7}))
	must(engine.Advance(ctx, 7*24*time.Hour))

	run := must(engine.Run(ctx, id))
	fmt.Println(run.EndedAt.Format(time.DateTime), string(run.Output))
	// Output: 2027-01-06 09:00:00 {"paid":0}
}

func ExampleEngine_Save_problems() {
	engine, remove := throwaway(bide.Options{})
	defer remove()

	_, err := engine.Save(context.Background(), []byte("name: typo\nnodes:\n  - {name: Pause, type: wiat}"))
	if problems, ok := errors.AsType[bide.Problems](err); ok {
		fmt.Println(problems[0].Line, problems[0].Node, errors.Is(err, bide.ErrInvalid))
	}
	// Output: 3 Pause true
}

func Example_nodeType() {
	type fields struct {
		Name string `json:"name" required:"true" doc:"Whom to greet."`
	}
	greet := node.Define(node.Def[fields]{
		Type: "greet", Version: 1, Summary: "Puts out a greeting.",
		Run: func(_ *node.Context, f *fields) (node.Result, error) {
			item, err := json.Marshal("Hello, " + f.Name)
			return node.Out(node.Done, item), err
		},
	})
	ctx := context.Background()
	engine, remove := throwaway(bide.Options{Nodes: []*node.Type{greet}})
	defer remove()

	must(engine.Save(ctx, []byte(`{name: hello, nodes: [{name: Greet, type: greet, with: {name: "{{ who }}"}}]}`)))
	run := must(engine.Await(ctx, must(engine.Start(ctx, "hello", map[string]string{"who": "Ada"}))))
	fmt.Println(string(run.Output))
	// Output: "Hello, Ada"
}
