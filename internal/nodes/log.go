package nodes

import "github.com/bide/bide/node"

type logFields struct {
	Message string `json:"message" format:"multiline" doc:"The line to write."`
}

func logNode() *node.Type {
	return node.Define(node.Def[logFields]{
		Type: "log", Version: 1, Group: groupData,
		Summary: "Writes a line to the run's history and the server's log.",
		Details: "The item passes unchanged. Without a message the node only leaves its step in the history, " +
			"which makes it a handy place to fork or to end a branch.",
		Example: `message: "Order {{ id }} is paid"`,
		Run: func(c *node.Context, f *logFields) (node.Result, error) {
			return node.Emit{Output: node.Done, Items: []node.Item{c.Item}, Log: f.Message}, nil
		},
	})
}
