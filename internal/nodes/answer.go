package nodes

import (
	"fmt"

	"github.com/bide/bide/node"
)

type answerFields struct {
	Value node.Item `json:"value" required:"true" doc:"The reply, as any JSON value."`
}

func answerNode() *node.Type {
	return node.Define(node.Def[answerFields]{
		Type: "answer", Version: 1, Group: groupData,
		Summary: "Gives the run's reply to whoever called its webhook.",
		Details: "A `webhook` with `reply: answer` holds its request for the first answer of the run. " +
			"The run carries on afterwards, and later answers reach nobody.",
		Example: `value: {accepted: true, order: "{{ body.id }}"}`,
		Outputs: []node.Output{doneOutput("{answer}: the value.")},
		Run: func(_ *node.Context, f *answerFields) (node.Result, error) {
			emit := node.Out(node.Done, fmt.Appendf(nil, `{"answer":%s}`, f.Value))
			emit.Answer = f.Value
			return emit, nil
		},
	})
}
