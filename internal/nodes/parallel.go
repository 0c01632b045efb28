package nodes

import (
	"time"

	"github.com/bide/bide/node"
)

type parallelFields struct {
	Mode    string         `json:"mode" enum:"all,first" default:"all" doc:"Wait for every branch, or for the first with a result."`
	Timeout *time.Duration `json:"timeout" positive:"true" doc:"How long the branches may take."`
}

func parallelNode() *node.Type {
	return node.Define(node.Def[parallelFields]{
		Type: "parallel", Version: 1, Group: groupScopes,
		Summary: "Runs branches side by side, and goes on after all of them or after the first.",
		Details: "Every node wired to `body` starts one branch. In `{results}` they keep the order of the wires, and a branch " +
			"without a result is `null`. With `mode: first`, the losing branches are withdrawn and their waits close.",
		Example: "mode: first\ntimeout: 1 day",
		Outputs: []node.Output{
			bodyOutput("The incoming item, once for each wire."),
			doneOutput("{results}, or the first result."),
			timedOutOutput("The incoming item, with the results so far in mode all."),
		},
		Traits: node.Traits{Apart: true},
		Run: func(c *node.Context, f *parallelFields) (node.Result, error) {
			first := f.Mode == "first"
			return node.Scope{PerWire: true, Collect: !first, First: first, Until: c.Deadline(f.Timeout)}, nil
		},
	})
}
