package expr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/expr/sandbox"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/secret"
)

const (
	maxResult      = 16 << 20
	maxMessage     = 2000
	expressionTime = time.Second
	codeTime       = 10 * time.Second
)

// ErrNotJSON matches the error of an expression that ran, but whose value is NaN, an invalid date or
// something else that JSON cannot hold.
var ErrNotJSON = errors.New("the result has no JSON form")

var (
	errMemory   = errors.New("out of memory: JavaScript may use 128 MiB")
	errStack    = errors.New("stack overflow: calls or data nest too deeply")
	errTooLarge = errors.New("the result is larger than 16 MiB")
	errTooDeep  = fmt.Errorf("the result is nested more than %d deep", rawjson.MaxDepth)
)

// script is a user's JavaScript: an expression, or the source of a code node.
type script struct {
	// source is what the user wrote, and program what the VM runs.
	source, program string
	usesLuxon       bool
	// place tells an expression from the others of its template.
	place int
	// settings are the names read from $env.
	settings []string
	// ownsEnv is set if an item's field never takes the name $env.
	ownsEnv bool
}

// evaluation is one run of a script, with what Go keeps for it meanwhile.
type evaluation struct {
	*script
	env *Env

	parts   []part     // fields of large objects that the script may yet read
	secrets secret.Set // those that it has read
	numbers roundedNumbers
	random  *rand.ChaCha8
	printed int
	// isHTML is set if the result was made by $html.
	isHTML bool
	// failure is an error that fails the evaluation even if the script catches it.
	failure error
}

// run calls one of the functions that js/ exports, and returns the JSON that it gives, or nil for undefined.
func (e *evaluation) run(ctx context.Context, q *queue, limit time.Duration, function string, args ...any) (json.RawMessage, error) {
	j := newJob(e, function, args...)
	defer j.checks.Stop()
	t := &task{workflow: j.workflow, run: j.run}
	q.add(t)
	o, finished := await(ctx, limit, j.checks.C, j.meter.lap, j.done)
	if !finished {
		j.halt()
		q.remove(t)
		return nil, o.err
	}
	return e.result(o)
}

func (e *evaluation) result(o outcome) (json.RawMessage, error) {
	switch {
	case e.failure != nil:
		return nil, e.failure
	case o.err != nil:
		return nil, e.explain(o.err)
	case o.text == "":
		return nil, nil
	}
	text, err := e.numbers.restore(o.text, e.source)
	if err != nil {
		return nil, err
	}
	if len(text) > maxResult {
		return nil, errTooLarge
	}
	result := json.RawMessage(text)
	if rawjson.TooDeep(result) {
		return nil, errTooDeep
	}
	return result, nil
}

// thrownError is an exception that a script did not catch.
type thrownError struct{ message, stack string }

func (e *thrownError) Error() string { return e.message }

// Is knows the refusals of js/values.js by their opening words.
func (e *thrownError) Is(target error) bool {
	return target == ErrNotJSON && strings.HasPrefix(e.message, "the result is ")
}

func (e *evaluation) explain(err error) error {
	var thrown *sandbox.Error
	switch {
	case errors.Is(err, sandbox.ErrMemory):
		return errMemory
	case errors.Is(err, sandbox.ErrStack):
		return errStack
	case errors.As(err, &thrown):
		// Masking comes first, as it cannot recognise what has been cut.
		return &thrownError{clip.Text(e.secrets.MaskPieces(thrown.Text), maxMessage), thrown.Stack}
	}
	return err
}
