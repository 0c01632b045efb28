package nodes

import "github.com/bide/bide/node"

type splitFields struct {
	Items []node.Item `json:"items" required:"true" doc:"The array to take apart."`
}

func splitNode() *node.Type {
	return node.Define(node.Def[splitFields]{
		Type: "split", Version: 1, Group: groupData,
		Summary: "Turns an array into a batch with one item for each element.",
		Details: "The nodes that follow handle the items in order, and `aggregate` joins them again. " +
			"An empty array puts out nothing, unless `alwaysOutput` is set.",
		Example: `items: "{{ body.orders }}"`,
		Traits:  node.Traits{Splits: true},
		Run: func(_ *node.Context, f *splitFields) (node.Result, error) {
			return node.Emit{Output: node.Done, Items: f.Items}, nil
		},
	})
}
