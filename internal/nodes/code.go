package nodes

import (
	"context"

	"github.com/bide/bide/internal/expr"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

type codeFields struct {
	Source string    `json:"source" required:"true" literal:"true" format:"code" doc:"JavaScript that defines function main(inputs); braces in it are not expressions."`
	Inputs node.Item `json:"inputs" doc:"The argument of main; the item by default."`
}

func codeNode() *node.Type {
	return node.Define(node.Def[codeFields]{
		Type: "code", Version: 1, Group: groupData,
		Summary: "Runs a JavaScript function on the item.",
		Details: "What `main` returns is the new item; `null` or `undefined` drops it. A throw fails the node with " +
			"`ErrExpression` and names the line. What `console.log` prints is kept in the step's history.\n\n" +
			"Each item gets a fresh sandbox with 10 seconds and 128 MiB, and no way to reach files or the network.",
		Example: "source: |\n  function main({ lines }) {\n    return { total: lines.reduce((sum, line) => sum + line.price, 0) };\n  }",
		Check: func(f *codeFields, c *node.Checker) {
			if !c.Literal("source") {
				return
			}
			if err := expr.CheckCode(f.Source); err != nil {
				c.Problem("source", "%v", err)
			}
			if err := expr.CheckCodeNames(f.Source); err != nil {
				c.Outdated("source", "%v", err)
			}
		},
		Run: func(c *node.Context, _ *codeFields) (node.Result, error) {
			return node.Wait{For: node.Request{Call: &node.Call{Lane: "code:" + c.Workflow}}}, nil
		},
		Call: func(ctx context.Context, c *node.Context, f *codeFields) (node.Item, error) {
			env := &expr.Env{
				Item: orItem(c, f.Inputs), Workflow: c.Workflow, Now: c.Now, Zone: c.Now.Location(),
				Setting: c.Setting, File: c.FileBase64, Print: c.Print, Seed: c.Seed,
			}
			result, err := expr.RunCode(ctx, f.Source, env)
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err != nil:
				return nil, node.Errorf(node.ErrExpression, "%v", err)
			case rawjson.IsNull(result):
				return nil, nil
			}
			return result, nil
		},
	})
}
