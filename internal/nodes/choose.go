package nodes

import "github.com/bide/bide/node"

type chooseFields struct {
	Options []chooseOption `json:"options" required:"true" doc:"The cases, tried from the top."`
}

type chooseOption struct {
	Name string         `json:"name" required:"true" literal:"true" doc:"The output that this case leaves by."`
	When node.Condition `json:"when" required:"true" doc:"The condition that picks it."`
}

func chooseNode() *node.Type {
	fallback := node.Output{Name: "default", Doc: "The item, when no option holds."}
	return node.Define(node.Def[chooseFields]{
		Type: "choose", Version: 1, Group: groupLogic,
		Summary: "Sends the item by the first option whose condition holds.",
		Details: "Each option adds an output of its name. The conditions below the one that holds are not evaluated.",
		Example: "options:\n  - {name: large, when: amount >= 1000}\n  - {name: medium, when: amount >= 100}",
		Outputs: []node.Output{fallback},
		Wiring: func(f *chooseFields) []node.Output {
			var outputs []node.Output
			for _, option := range f.Options {
				outputs = append(outputs, node.Output{Name: option.Name, Doc: "The item, when this is the first option that holds."})
			}
			return append(outputs, fallback)
		},
		Check: func(f *chooseFields, c *node.Checker) {
			if c.Given("options") && len(f.Options) == 0 {
				c.Problem("options", "list at least one option, as {name, when}")
			}
			var names []string
			for _, option := range f.Options {
				names = append(names, option.Name)
			}
			checkOutputNames(c, "options.%d.name", names, []node.Output{fallback})
		},
		Run: func(c *node.Context, f *chooseFields) (node.Result, error) {
			for _, option := range f.Options {
				holds, err := option.When.Test(c)
				if err != nil {
					return nil, err
				}
				if holds {
					return node.Out(option.Name, c.Item), nil
				}
			}
			return node.Out(fallback.Name, c.Item), nil
		},
	})
}
