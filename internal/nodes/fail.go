package nodes

import "github.com/bide/bide/node"

type failFields struct {
	Message string `json:"message" required:"true" format:"multiline" doc:"What went wrong."`
}

func failNode() *node.Type {
	return node.Define(node.Def[failFields]{
		Type: "fail", Version: 1, Group: groupLogic,
		Summary: "Fails with a message of your own.",
		Details: "The error's code is `ErrFailed`. Like any other, it fails the run unless `onError` or an enclosing `attempt` handles it.",
		Example: `message: "Order {{ id }} has no address"`,
		Outputs: []node.Output{doneOutput("Only the error item of onError: continueRegularOutput.")},
		Run: func(_ *node.Context, f *failFields) (node.Result, error) {
			return nil, node.Errorf(node.ErrFailed, "%s", f.Message)
		},
	})
}
