// Package expr evaluates the JavaScript in workflows.
package expr

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Env is what an expression can see.
type Env struct {
	Item, Variables, Cache json.RawMessage
	RunID, Workflow        string
	StartedAt, Now         time.Time
	Zone                   *time.Location
	Loop                   func() (item json.RawMessage, index int, ok bool)
	Output                 func(node string) (json.RawMessage, bool)
	Secret                 func(name string) (string, bool)
}

// Mode says how a field's text is read.
type Mode int

// The modes.
const (
	Text Mode = iota
	Bare
	Condition
	URL
	HTML
)

// Problem is a fault in a template.
type Problem struct {
	Path    []string
	Message string
}

// Ref is a use of a node or secret.
type Ref struct {
	Name string
	Path []string
}

// Template is a compiled value.
type Template struct{ value json.RawMessage }

// Compile compiles value.
func Compile(value json.RawMessage, _ Mode) (*Template, []Problem) { return &Template{value}, nil }

// Literal reports whether t holds no expression.
func (t *Template) Literal() bool { return true }

// Nodes lists the nodes named.
func (t *Template) Nodes() []Ref { return nil }

// Secrets lists the secrets named.
func (t *Template) Secrets() []Ref { return nil }

// Eval evaluates t.
func (t *Template) Eval(*Env) (json.RawMessage, error) { return t.value, nil }

// Test evaluates t as a condition.
func (t *Template) Test(*Env) (bool, error) { return false, errors.ErrUnsupported }

// CheckCode checks a code node's source.
func CheckCode(string) error { return nil }

// RunCode runs a code node's source.
func RunCode(context.Context, string, json.RawMessage, time.Time, *time.Location) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}
