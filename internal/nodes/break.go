package nodes

import "github.com/bide/bide/node"

func breakNode() *node.Type {
	return node.Define(node.Def[struct{}]{
		Type: "break", Version: 1, Group: groupScopes,
		Summary: "Ends the innermost loop.",
		Details: "Its item becomes the result of this round, and rounds that are still running are withdrawn. " +
			"Skipping to the next round needs no node: let the branch end.",
		Traits: node.Traits{Breaks: true},
		Run:    func(*node.Context, *struct{}) (node.Result, error) { return node.Break{}, nil },
	})
}
