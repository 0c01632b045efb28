package nodes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

type approvalFields struct {
	Message     string           `json:"message" required:"true" format:"multiline" doc:"The question that the page asks."`
	Choices     []string         `json:"choices" default:"[\"approve\",\"reject\"]" literal:"true" doc:"The page's buttons; each is an output that has to be wired."`
	Fields      []node.FormField `json:"fields" doc:"What the person fills in besides choosing."`
	Timeout     *time.Duration   `json:"timeout" doc:"How long to wait for a decision at most."`
	RemindEvery time.Duration    `json:"remindEvery" positive:"true" doc:"Fire notify again this often until the wait ends."`
}

func approvalNode() *node.Type {
	builtIn := []node.Output{
		{Name: node.Notify, Doc: "The incoming item with resumeUrl and reminder, which counts from 0."},
		timedOutOutput("The incoming item with timed_out: true, when nobody decided in time."),
		cancelledOutput("The incoming item with cancelled: true, when the wait was cancelled."),
	}
	outputs := func(choices ...string) []node.Output {
		var all []node.Output
		for _, choice := range choices {
			all = append(all, node.Output{Name: choice, Doc: "{choice, fields, by, decidedAt}", Required: true})
		}
		return append(all, builtIn...)
	}
	return node.Define(node.Def[approvalFields]{
		Type: "approval", Version: 1, Group: groupWaiting,
		Summary: "Waits for a person to decide on a small web page.",
		Details: "Wire `notify` to a node that sends `resumeUrl` to the person. Opening the link changes nothing; " +
			"the first valid answer decides, and from then on the page shows it. Programs can post `{choice, fields, by}` " +
			"as JSON to the same URL.\n\n" +
			"Anyone who has the link can decide, and `by` is whatever name they typed.",
		Example: "message: \"Refund {{ amount }} to {{ customer }}?\"\nfields:\n  - {name: reason, type: textarea}\n" +
			"timeout: 3 days\nremindEvery: 1 day",
		Outputs: outputs("approve", "reject"),
		Traits:  node.Traits{Apart: true},
		Wiring:  func(f *approvalFields) []node.Output { return outputs(f.Choices...) },
		Check: func(f *approvalFields, c *node.Checker) {
			if c.Literal("choices") && len(f.Choices) == 0 {
				c.Problem("choices", "an approval needs at least one choice")
			}
			checkOutputNames(c, "choices.%d", f.Choices, builtIn)
			if _, err := formFields(f.Fields); err != nil && c.Literal("fields") {
				c.Problem("fields", "%v", err)
			}
		},
		Run: func(c *node.Context, f *approvalFields) (node.Result, error) {
			fields, err := formFields(f.Fields)
			if err != nil {
				return nil, node.Errorf(node.ErrInvalidArg, "fields: %v", err)
			}
			return node.Wait{
				Until: c.Deadline(f.Timeout), Link: true, Cancellable: true, RemindEvery: f.RemindEvery,
				Form: &node.Form{Message: f.Message, Choices: f.Choices, Fields: fields},
			}, nil
		},
		Resume: func(c *node.Context, _ *approvalFields, o node.Outcome) (node.Result, error) {
			if o.Output != node.Done {
				return flagged(o.Output, c.Item), nil
			}
			choice, ok := rawjson.Field(o.Value, "choice")
			if !ok {
				return nil, node.Errorf(node.ErrInternal, "the approval ended without a choice")
			}
			return node.Out(rawjson.Text(choice), o.Value), nil
		},
	})
}

// formFields checks that a page could be filled in, and settles each input's type and label.
func formFields(given []node.FormField) ([]node.FormField, error) {
	fields, seen := slices.Clone(given), map[string]bool{}
	for i := range fields {
		field := &fields[i]
		if field.Type == "" && field.Options != nil {
			field.Type = "select"
		}
		field.Type, field.Label = cmp.Or(field.Type, "text"), cmp.Or(field.Label, field.Name)
		switch {
		case strings.TrimSpace(field.Name) == "":
			return nil, fmt.Errorf("field %d needs a name", i+1)
		case seen[field.Name]:
			return nil, fmt.Errorf("two fields are called %q", field.Name)
		case field.Type == "select" && len(field.Options) == 0:
			return nil, fmt.Errorf(`the select %q needs "options" to pick from`, field.Name)
		case field.Type != "select" && len(field.Options) > 0:
			return nil, fmt.Errorf(`%q has options, so its type has to be "select", not %q`, field.Name, field.Type)
		}
		seen[field.Name] = true
	}
	return fields, nil
}
