package nodes

import (
	"time"

	"github.com/bide/bide/node"
)

type attemptFields struct {
	Timeout *time.Duration `json:"timeout" positive:"true" doc:"How long the body may take."`
}

func attemptNode() *node.Type {
	return node.Define(node.Def[attemptFields]{
		Type: "attempt", Version: 1, Group: groupScopes,
		Summary: "Runs its body and catches an error in it, to retry or fall back.",
		Details: "The first error stops whatever else the body is doing. Errors that a node handles itself, with `onError`, " +
			"never get here. If `catch` is not wired, the error goes on outward.",
		Example: "timeout: 10 minutes",
		Outputs: []node.Output{
			bodyOutput("The incoming item."),
			doneOutput("The body's result."),
			{Name: node.Catch, Doc: "The incoming item with error, when the body failed."},
			timedOutOutput("The incoming item, when the body took too long."),
		},
		Traits: node.Traits{Apart: true},
		Run: func(c *node.Context, f *attemptFields) (node.Result, error) {
			return node.Scope{Rounds: 1, Catch: true, Until: c.Deadline(f.Timeout)}, nil
		},
	})
}
