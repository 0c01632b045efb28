// Package bidetest gives a test a throwaway engine whose clock stands still
// until the test moves it with [bide.Engine.Advance].
package bidetest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/bide/bide"
)

const closeTimeout = 5 * time.Second

// Open opens an engine, and closes it when the test ends.
//
// What options leaves out suits a test: the store is a temporary folder, the
// clock starts on Monday 4 January 2027 at 09:00 UTC, and the log goes to the
// test's output. To test a restart, name a Dir, close the engine and open it again.
func Open(t testing.TB, options bide.Options) *bide.Engine {
	t.Helper()
	if options.Dir == "" && options.DatabaseURL == "" {
		options.Dir = t.TempDir()
	}
	if options.Clock.IsZero() {
		options.Clock = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	engine, err := bide.Open(t.Context(), options)
	if err != nil {
		t.Fatalf("bidetest: %v", err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		if err := engine.Close(ctx); err != nil {
			t.Errorf("bidetest: %v", err)
		}
	})
	return engine
}
