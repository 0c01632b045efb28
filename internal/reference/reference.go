// Package reference puts node specs and commands into words. The same rows
// feed `bide nodes` and the generated pages under docs/, which a test keeps current:
//
//	go test ./internal/reference -update
package reference

import (
	"fmt"
	"strings"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Required stands in place of the default of a field that has to be given.
const Required = "required"

// Row describes a field or an output.
type Row struct {
	Name string
	// Kind and Default are empty for an output.
	Kind, Default string
	Meaning       string
}

// Fields describes fields, each followed by its members.
func Fields(fields []node.Field) []Row { return fieldRows("", fields) }

func fieldRows(prefix string, fields []node.Field) (rows []Row) {
	for _, f := range fields {
		row := Row{Name: prefix + f.Name, Kind: kind(f), Meaning: meaning(f)}
		if f.Required {
			row.Default = Required
		} else if f.Default != nil {
			row.Default = rawjson.Text(f.Default)
		}
		rows = append(rows, row)
		rows = append(rows, fieldRows(row.Name+".", f.Fields)...)
		if f.Of != nil {
			rows = append(rows, fieldRows(row.Name+"[].", f.Of.Fields)...)
		}
	}
	return rows
}

func kind(f node.Field) string {
	if f.Of != nil && f.Of.Kind != "any" {
		return f.Kind + " of " + kind(*f.Of)
	}
	return f.Kind
}

// meaning is a field's own sentence and the rules that it does not spell out.
func meaning(f node.Field) string {
	var parts []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(f.Doc != "", "%s", f.Doc)
	add(f.Enum != nil, "One of `%s`.", strings.Join(f.Enum, "`, `"))
	if f.Min != nil {
		add(true, "At least %.10g.", *f.Min)
	}
	if f.Max != nil {
		add(true, "At most %.10g.", *f.Max)
	}
	add(f.Positive, "More than 0.")
	add(f.Unit == "ms" && !strings.Contains(f.Doc, "millisecond"), "A bare number is milliseconds.")
	add(f.Literal, "No expressions.")
	if f.Show != nil {
		add(true, "Only with `%s: %s`.", f.Show.Field, strings.Join(f.Show.Values, "` or `"))
	}
	return strings.Join(parts, " ")
}

// Outputs describes a type's outputs, and what happens when one is left unwired.
func Outputs(spec node.Spec) (rows []Row) {
	for _, output := range spec.Outputs {
		unwired := ""
		switch {
		case output.Required:
			unwired = "It has to be wired."
		case output.Fails != "":
			unwired = fmt.Sprintf("Unwired, it fails the node with `%s`.", output.Fails)
		case output.Cancels:
			unwired = "Unwired, it cancels the run."
		}
		doc := output.Doc
		if doc != "" && !strings.HasSuffix(doc, ".") {
			doc += "."
		}
		rows = append(rows, Row{Name: output.Name, Meaning: strings.TrimSpace(doc + " " + unwired)})
	}
	return rows
}

// Example is the YAML of a typical node of a type.
func Example(spec node.Spec) string {
	text := "type: " + spec.Type
	if example := strings.TrimSpace(spec.Example); example != "" {
		text += "\nwith:\n  " + strings.ReplaceAll(example, "\n", "\n  ")
	}
	return text
}
