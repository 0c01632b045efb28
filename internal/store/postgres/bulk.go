package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/bide/bide/internal/store"
)

// Bulk sends each column as an array.
func (t *transaction) Bulk(ctx context.Context, b *store.Bulk, values []any) error {
	columns, parameters := make([]any, b.Width()), make([]string, b.Width())
	for i := range columns {
		switch values[i].(type) {
		case int64:
			columns[i], parameters[i] = column[int64](values, i, b.Width()), "bigint"
		case string:
			columns[i], parameters[i] = column[string](values, i, b.Width()), "text"
		default:
			columns[i], parameters[i] = column[[]byte](values, i, b.Width()), "bytea"
		}
	}
	sql, ok := t.backend.bulks[b]
	if !ok {
		sql = bulkSQL(b, parameters)
		t.backend.bulks[b] = sql
	}
	return t.Exec(ctx, sql, columns)
}

func column[T any](values []any, index, width int) pgtype.FlatArray[T] {
	list := make([]T, len(values)/width)
	for i := range list {
		list[i], _ = values[i*width+index].(T)
	}
	return list
}

// bulkSQL unnests the arrays in a select list, where they are read side by side. In FROM, each would first be copied to a table of its own.
func bulkSQL(b *store.Bulk, types []string) string {
	columns := make([]string, len(types))
	for i, name := range types {
		columns[i] = fmt.Sprintf("unnest($%d::%s[]) AS v%d", i+1, name, i)
	}
	return b.SQL("(SELECT "+strings.Join(columns, ", ")+") AS given", func(i int) string { return fmt.Sprint("v", i) })
}
