// Package storetest gives tests real stores: a SQLite folder, and a database
// in a throwaway PostgreSQL that it starts from the installed server programs.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/postgres"
	"github.com/bide/bide/internal/store/sqlite"
)

// Place is where a store is: in the folder Dir, or in the database at URL.
type Place struct{ Dir, URL string }

// TB is what a test, a benchmark and a property check have in common.
type TB interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Each runs a test on a new store of each kind. The package's TestMain has to call [Main].
func Each(t *testing.T, test func(*testing.T, Place)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns a folder that lasts as long as the test.
func SQLite(t TB) Place {
	t.Helper()
	dir, err := os.MkdirTemp("", "bide-store-")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return Place{Dir: dir}
}

// Postgres returns an empty database that lasts as long as the test, in the server that the package's tests share.
func Postgres(t TB) Place {
	t.Helper()
	return shared(t).Database(t)
}

// Database returns an empty database that lasts as long as the test.
func (s *Server) Database(t TB) Place {
	t.Helper()
	// A schema is made many times faster than a database, but would share its locks and hints.
	name := "test_" + strings.ToLower(rand.Text())
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = s.exec("DROP DATABASE " + name + " WITH (FORCE)") })
	return Place{URL: s.URL(name)}
}

func (s *Server) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// Open opens the store. Closing it is up to the caller.
func (p Place) Open(t TB) store.Backend {
	t.Helper()
	open, where := sqlite.Open, p.Dir
	if p.URL != "" {
		open, where = postgres.Open, p.URL
	}
	backend, err := open(context.Background(), where)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return backend
}
