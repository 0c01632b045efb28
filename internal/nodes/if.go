package nodes

import "github.com/bide/bide/node"

type ifFields struct {
	Condition node.Condition `json:"condition" required:"true" doc:"One JavaScript expression, such as amount > 100."`
}

func ifNode() *node.Type {
	return node.Define(node.Def[ifFields]{
		Type: "if", Version: 1, Group: groupLogic,
		Summary: "Sends the item one of two ways.",
		Details: "The condition is judged as JavaScript's `if` would: `0`, `\"\"`, `null` and `undefined` are false, " +
			"while an empty array and the text `\"false\"` are true.",
		Example: "condition: amount > 100",
		Outputs: []node.Output{
			{Name: "then", Doc: "The item, when the condition holds."},
			{Name: "else", Doc: "The item, when it does not."},
		},
		Run: func(c *node.Context, f *ifFields) (node.Result, error) {
			holds, err := f.Condition.Test(c)
			switch {
			case err != nil:
				return nil, err
			case holds:
				return node.Out("then", c.Item), nil
			}
			return node.Out("else", c.Item), nil
		},
	})
}
