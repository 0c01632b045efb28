package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bide/bide/internal/store"
)

// insertRows are the numbers of rows that an insert is prepared for. Several rows share the opening of the table and its indexes.
var insertRows = []int{16, 4, 1}

// bulkStatement names the statement that writes a number of rows.
type bulkStatement struct {
	*store.Bulk
	rows int
}

// sql has no numbered parameters, each of which the driver would look up by its name.
func (s bulkStatement) sql() string {
	if s.rows == 1 {
		return s.SQL("", func(int) string { return "?" })
	}
	// Without OR FAIL, SQLite would copy pages so as to undo this one statement. Any error undoes the whole transaction.
	row := "(?" + strings.Repeat(", ?", s.Width()-1) + ")"
	return fmt.Sprintf("INSERT OR FAIL INTO %s (%s) VALUES %s%s", s.Table, strings.Join(s.Names(), ", "), row, strings.Repeat(", "+row, s.rows-1))
}

func (c *conn) Bulk(ctx context.Context, b *store.Bulk, values []any) error {
	reordered := make([]any, 0, b.Width())
	for len(values) > 0 {
		s := bulkStatement{b, 1}
		if b.Verb == store.Insert {
			s.rows = insertRows[slices.IndexFunc(insertRows, func(rows int) bool { return rows*b.Width() <= len(values) })]
		}
		args := values[:s.rows*b.Width()]
		values = values[len(args):]
		if b.Verb == store.Update { // its key comes last
			args = append(append(reordered, args[len(b.Key):]...), args[:len(b.Key)]...)
		}
		if c.bulks[s] == "" {
			c.bulks[s] = s.sql()
		}
		if err := c.Exec(ctx, c.bulks[s], args); err != nil {
			return err
		}
	}
	return nil
}
