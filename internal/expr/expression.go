package expr

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/bide/bide/internal/clip"
)

// expression is one piece of JavaScript in a template.
type expression struct {
	script
	path        *path // nil unless source is a plain path
	usesSecrets bool
}

// program wraps an expression in a function of its scope. Only sloppy code may use "with", so the
// strict function lies inside it. Both are arrows, which leaves "arguments" free to be a field's name.
func program(source string) string {
	return "$scope => { with ($scope) return (() => { 'use strict'; return (" + source + "\n) })() }"
}

// use says what an expression's value is wanted for.
type use int

const (
	// asValue spells the value as JavaScript would, even if it is read without a VM.
	asValue use = iota
	// asData leaves a value that is read without a VM as it is written.
	asData
	// asCondition may give true or false in place of the value.
	asCondition
)

type result struct {
	// json is nil for undefined.
	json json.RawMessage
	// isHTML is set for the result of $html.
	isHTML bool
}

func (e *expression) eval(env *Env, use use) (result, error) {
	if e.path != nil {
		switch v, ok, err := e.path.read(env); {
		case err != nil:
			return result{}, e.fail(err)
		case ok:
			return e.pathResult(v, use)
		}
	}
	run := &evaluation{script: &e.script, env: env}
	v, err := run.run(context.Background(), expressionQueue, expressionTime, "evaluate", use == asCondition)
	if err != nil {
		return result{}, e.fail(err)
	}
	return result{v, run.isHTML}, nil
}

func (e *expression) pathResult(v json.RawMessage, use use) (result, error) {
	if use == asValue && v != nil {
		v = asSeen(v)
	}
	if len(v) > maxResult && use != asCondition {
		return result{}, e.fail(errTooLarge)
	}
	return result{json: v}, nil
}

func (e *expression) fail(err error) error { return fmt.Errorf("%s: %w", quote(e.source), err) }

// show names a value of e in an error. It is whole or left out, since a cut secret could not be masked.
func (e *expression) show(value string) string {
	if e.usesSecrets || len(value) > 100 {
		return "its value"
	}
	return strconv.Quote(value)
}

func quote(source string) string { return "{{ " + clip.Text(source, 200) + " }}" }
