package sqlite

import (
	"testing"

	"modernc.org/sqlite"

	"github.com/bide/bide/internal/store"
)

func TestAQueryIsCompiledOnceWhateverItsLimit(t *testing.T) {
	opened, err := OpenTemporary(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = opened.Close() }()
	c := opened.(*backend).writer
	// SQLite asks its authorizer whenever it compiles.
	asked := 0
	err = c.driver.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(func(sqlite.AuthorizerActionCode, string, string, string, string) sqlite.AuthorizerReturnCode {
		asked++
		return sqlite.AuthorizerOK
	})
	if err != nil {
		t.Fatal(err)
	}
	for limit := range int64(4) {
		asked = 0
		var rows int64
		err := c.Query(t.Context(), `SELECT name FROM sqlite_schema WHERE type = $1 LIMIT $2`, []any{"table", limit}, func(store.Row) error {
			rows++
			return nil
		})
		if err != nil || rows != limit || (asked > 0) != (limit == 0) {
			t.Errorf("limit %d: %d rows, compiled: %t, error: %v", limit, rows, asked > 0, err)
		}
	}
}
