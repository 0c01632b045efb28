package nodes

import (
	"fmt"

	"github.com/bide/bide/node"
)

func aggregateNode() *node.Type {
	return node.Define(node.Def[struct{}]{
		Type: "aggregate", Version: 1, Group: groupData,
		Summary: "Joins the items of a batch into one.",
		Details: "It needs a batch that is still whole, such as one from `split`. Waits and scopes let each item go alone, " +
			"so to gather results across those, use `loop`.",
		Outputs: []node.Output{doneOutput("{items}: the batch as an array.")},
		Traits:  node.Traits{Whole: true},
		Run: func(c *node.Context, _ *struct{}) (node.Result, error) {
			return node.Out(node.Done, fmt.Appendf(nil, `{"items":%s}`, c.Item)), nil
		},
	})
}
