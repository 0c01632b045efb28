package expr

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/expr/sandbox"
	"github.com/bide/bide/internal/rawjson"
)

// CheckCode checks that source is a script that defines main. It never runs it.
func CheckCode(source string) error {
	var p parser
	defer p.close()
	if err := p.check(source); err != nil {
		var syntax *sandbox.Error
		if errors.As(err, &syntax) && syntax.Line > 0 {
			return fmt.Errorf("line %d: %w", syntax.Line, err)
		}
		return err
	}
	// A second declaration is a syntax error exactly if there is a first.
	if p.check(source+"\n;let main") == nil {
		return errors.New("the source must define function main(inputs)")
	}
	return nil
}

// CheckCodeNames reports one of n8n's names in source. Saved revisions may break this rule.
func CheckCodeNames(source string) error {
	if names := n8nNamesIn(scan(source)); len(names) > 0 {
		return fmt.Errorf("%s is n8n's name; main(inputs) gets the item, or whatever the node's inputs give it", names[0])
	}
	return nil
}

// RunCode runs source and returns what main(env.Item) gives, once that has settled. The result is nil
// for null and undefined. If ctx ends first, the error is ctx's.
func RunCode(ctx context.Context, source string, env *Env) (json.RawMessage, error) {
	// With a seed, the script takes the same way if it is run again to find where it threw.
	seeded := *env
	if seeded.Seed == "" {
		seeded.Seed = rand.Text()
	}
	result, err := runCode(ctx, source, source, &seeded)
	var thrown *thrownError
	if errors.As(err, &thrown) {
		seeded.Print = nil
		if line := thrownAt(ctx, source, &seeded, thrown); line != "" {
			return nil, fmt.Errorf("line %s: %w", line, err)
		}
	}
	if rawjson.IsNull(result) {
		return nil, err
	}
	return result, nil
}

// runCode runs text, which is source or a rewritten form of it.
func runCode(ctx context.Context, source, text string, env *Env) (json.RawMessage, error) {
	program := text + "\n;typeof main === 'function' ? main : undefined"
	e := &evaluation{script: &script{source: source, program: program, usesLuxon: mayUseLuxon(source)}, env: env}
	return e.run(ctx, codeQueue, codeTime, "runCode")
}

// The limits of what one item's script logs.
const (
	maxPrintedLines = 100
	maxPrintedLine  = 2000
)

// print logs a line, and reports whether another would be kept.
func (e *evaluation) print(args sandbox.Arguments) (any, error) {
	if e.env.Print == nil || e.printed > maxPrintedLines {
		return false, nil
	}
	e.printed++
	if e.printed > maxPrintedLines {
		e.env.Print(fmt.Sprintf("(only the first %d lines are kept)", maxPrintedLines))
		return false, nil
	}
	e.env.Print(clip.Text(strings.ToValidUTF8(args.Text(0), "\ufffd"), maxPrintedLine))
	return true, nil
}

// sourceFrame finds the user's innermost frame in a stack.
var sourceFrame = regexp.MustCompile(`\(` + sourceName + `:(\d+)`)

// thrownAt returns the line of source that threw, or "".
func thrownAt(ctx context.Context, source string, env *Env, thrown *thrownError) string {
	stack := thrown.stack
	if traced := traceThrows(source); stack == "" && traced != source {
		// What is thrown has a stack only if it is an Error. A script has no effects, so it can be
		// run again to find the place.
		var again *thrownError
		if _, err := runCode(ctx, source, traced, env); errors.As(err, &again) {
			stack = again.stack
		}
	}
	if match := sourceFrame.FindStringSubmatch(stack); match != nil {
		return match[1]
	}
	return ""
}

// traceThrows rewrites source so that each throw leaves an Error behind, and main fails with the last one.
func traceThrows(source string) string {
	var out strings.Builder
	copied := 0
	tokens := scan(source)
	for i, t := range tokens {
		if t.kind == nameToken && t.text == "throw" && !tokens.isKey(i) {
			end := t.start + len(t.text)
			out.WriteString(source[copied:end] + " globalThis.$thrown = new Error(),")
			copied = end
		}
	}
	if copied == 0 {
		return source
	}
	// The source lies in a function that starts on its first line, so that its lines keep their numbers.
	return "async function main(inputs) { try { await (() => {" + out.String() + source[copied:] +
		"\n;return main })()(inputs) } catch { throw globalThis.$thrown } }"
}
