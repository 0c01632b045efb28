package bide

import (
	"errors"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/node"
)

type (
	// Workflow is one revision of a workflow.
	Workflow = engine.Workflow
	// Run is one execution of a workflow, with its Status, Output and Error.
	Run = engine.Run
	// Step is a batch of items that left a node.
	Step = engine.Step
	// Wait is an open wait: its Node, what it waits for, and when it is due.
	Wait = engine.Wait
	// Problems is all that is wrong with a workflow file, each with its line and column.
	Problems = flow.Problems
	// Mail is a message of the email node.
	Mail = nodes.Mail
)

// The statuses of a [Run].
const (
	Running   = engine.Running
	Waiting   = engine.Waiting
	Succeeded = engine.Succeeded
	Failed    = engine.Failed
	Cancelled = engine.Cancelled
)

// Errors for [errors.Is].
const (
	// ErrInvalid is a bad argument or workflow file.
	ErrInvalid = node.ErrInvalidArg
	// ErrNotFound is an unknown workflow or run.
	ErrNotFound = node.ErrNotFound
)

// More errors for [errors.Is].
var (
	// ErrConflict is a request that the state of things rules out, such as retrying a run that has not failed.
	ErrConflict error = engine.ErrConflict
	// ErrUnavailable means that the store is away, full or closed. A later try may work.
	ErrUnavailable error = engine.ErrUnavailable
)

// invalidFile is a workflow's problems that errors.Is takes for ErrInvalid.
type invalidFile struct{ Problems }

func (f invalidFile) Unwrap() []error { return []error{f.Problems, ErrInvalid} }

func classify(err error) error {
	if problems, ok := errors.AsType[Problems](err); ok {
		return invalidFile{problems}
	}
	return err
}
