package page

import (
	"cmp"
	"strings"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Answer is what a form sent, not yet validated.
type Answer struct {
	Choice, By string
	Fields     map[string]node.Item
}

// Read picks the answer out of a posted form, given as a JSON object.
func Read(form *node.Form, posted node.Item) Answer {
	answer := Answer{Choice: text(posted, "choice"), By: text(posted, "by"), Fields: map[string]node.Item{}}
	for _, field := range form.Fields {
		if value, ok := rawjson.Field(posted, inputName(field.Name)); ok {
			answer.Fields[field.Name] = value
		}
	}
	return answer
}

func text(posted node.Item, name string) string {
	if value, ok := rawjson.Field(posted, name); ok {
		return rawjson.Text(value)
	}
	return ""
}

// inputName keeps a field apart from the page's own two inputs.
func inputName(field string) string {
	if field == "choice" || field == "by" || strings.HasPrefix(field, "fields.") {
		return "fields." + field
	}
	return field
}

// Input is a field as the page shows it.
type Input struct {
	node.FormField
	Value, Problem string
}

// Inputs lists the form's fields with what was typed into them or, once there is a decision, its values.
func (v View) Inputs() []Input {
	if v.Form == nil {
		return nil
	}
	values := v.Typed.Fields
	if v.Decision != nil {
		values = v.Decision.Fields
	}
	inputs := make([]Input, len(v.Form.Fields))
	for i, field := range v.Form.Fields {
		input := Input{FormField: field, Problem: v.Problems[field.Name]}
		input.Name, input.Label = inputName(field.Name), cmp.Or(field.Label, caption(field.Name))
		if field.Type == "" && len(field.Options) > 0 {
			input.Type = "select"
		}
		if value := values[field.Name]; !rawjson.IsNull(value) {
			input.Value = rawjson.Text(value)
		}
		inputs[i] = input
	}
	return inputs
}
