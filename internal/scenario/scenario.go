// Package scenario tests workflows. A scenario file scripts what happens to a
// workflow and says what should come of it; each scenario plays on an engine of
// its own, with a throwaway store, the manual clock and canned replies in
// place of the network.
package scenario

import (
	"context"
	"errors"
	"io"
)

// Options say where the reports of [Run] go.
type Options struct {
	// Out gets the report for people, problems of invalid files included.
	Out io.Writer
	// JUnit, unless empty, is the file that gets a JUnit XML report.
	JUnit string
}

// Summary counts the scenarios that passed and failed, and the files that were invalid.
type Summary struct{ Passed, Failed, Invalid int }

// ExitCode is 2 if a file was invalid, or else 1 if a scenario failed, or else 0.
func (s Summary) ExitCode() int {
	switch {
	case s.Invalid > 0:
		return 2
	case s.Failed > 0:
		return 1
	}
	return 0
}

// Run plays the scenarios at the given paths: scenario files, workflows that
// have one beside them, or folders to search. An error, such as finding no
// scenario file, has not been written to Out and deserves exit code 2.
func Run(ctx context.Context, paths []string, opts Options) (Summary, error) {
	return Summary{}, errors.New("scenarios cannot be played yet")
}
