// Command embedder uses Bide from another module. Without an argument it starts
// a run, prints its id and exits without closing. Given that id, it finishes the run.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/node"
)

type steepFields struct {
	For time.Duration `json:"for" required:"true"`
}

var steep = node.Define(node.Def[steepFields]{
	Type: "steep", Version: 1,
	Run: func(c *node.Context, f *steepFields) (node.Result, error) {
		return node.Wait{Until: c.Now.Add(f.For)}, nil
	},
	Resume: func(*node.Context, *steepFields, node.Outcome) (node.Result, error) {
		return node.Out(node.Done, node.Item(`"steeped"`)), nil
	},
})

func main() {
	ctx := context.Background()
	engine := must(bide.Open(ctx, bide.Options{
		Dir: "data", Nodes: []*node.Type{steep}, Clock: time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC),
	}))
	if len(os.Args) == 1 {
		must(engine.Save(ctx, []byte("{name: tea, nodes: [{name: Steep, type: steep, with: {for: 3 days}}]}")))
		fmt.Print(must(engine.Start(ctx, "tea", nil)))
		must(engine.Advance(ctx, 0))
		return
	}
	must(engine.Advance(ctx, 100*time.Hour))
	run := must(engine.Await(ctx, os.Args[1]))
	fmt.Printf("%s after %s: %s\n", run.Status, run.EndedAt.Sub(run.StartedAt), run.Output)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
