package sqlite

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
)

// conn is a connection with its prepared statements, for one goroutine at a
// time. It ignores contexts: its statements are short, and watching a context
// costs a goroutine.
type conn struct {
	driver     driver.Conn
	statements map[string]statement
	bulks      map[bulkStatement]string
	args       []driver.NamedValue
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func connect(ctx context.Context, path string, pragmas []string) (*conn, error) {
	c, err := connector(path, pragmas)
	if err != nil {
		return nil, err
	}
	raw, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{driver: raw, statements: map[string]statement{}, bulks: map[bulkStatement]string{}}, nil
}

func (c *conn) close() error {
	var errs []error
	for _, s := range c.statements {
		errs = append(errs, s.Close())
	}
	return errors.Join(append(errs, c.driver.Close())...)
}

// withLists rewrites each `= ANY($n)` for a list that is bound as JSON, with keys in hexadecimal.
func withLists(sql string, args []any) string {
	for i, arg := range args {
		value := "value"
		if _, ok := arg.([][]byte); ok {
			value = "unhex(value)"
		}
		sql = strings.ReplaceAll(sql, fmt.Sprintf("= ANY($%d)", i+1), fmt.Sprintf("IN (SELECT %s FROM json_each($%d))", value, i+1))
	}
	return sql
}

// boundLimit finds a LIMIT that is a bare parameter. SQLite plans for its value, and so would compile the statement again for every use.
var boundLimit = regexp.MustCompile(`LIMIT \$\d+`)

func (c *conn) prepare(sql string, args []any) (statement, error) {
	if s, ok := c.statements[sql]; ok {
		return s, nil
	}
	raw, err := c.driver.Prepare(boundLimit.ReplaceAllString(withLists(sql, args), "$0 + 0"))
	if err != nil {
		return nil, classify(err)
	}
	s, ok := raw.(statement)
	if !ok {
		return nil, errors.Join(errors.New("the SQLite driver's statements take no context"), raw.Close())
	}
	c.statements[sql] = s
	return s, nil
}

func (c *conn) bind(args []any) []driver.NamedValue {
	c.args = c.args[:0]
	for i, arg := range args {
		switch list := arg.(type) {
		case []int64:
			arg = string(rawjson.Marshal(list))
		case [][]byte:
			texts := make([]string, len(list))
			for i, key := range list {
				texts[i] = hex.EncodeToString(key)
			}
			arg = string(rawjson.Marshal(texts))
		}
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	return c.args
}

func (c *conn) Exec(_ context.Context, sql string, args []any) error {
	s, err := c.prepare(sql, args)
	if err != nil {
		return err
	}
	_, err = s.ExecContext(context.Background(), c.bind(args))
	clear(c.args)
	return classify(err)
}

func (c *conn) Query(_ context.Context, sql string, args []any, each func(store.Row) error) error {
	s, err := c.prepare(sql, args)
	if err != nil {
		return err
	}
	rows, err := s.QueryContext(context.Background(), c.bind(args))
	if err != nil {
		return classify(err)
	}
	defer func() { _ = rows.Close() }() // Next has reported any failure
	values := make(row, len(rows.Columns()))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return classify(err)
		}
		if err := each(&values); err != nil {
			return err
		}
	}
}

type row []driver.Value

// Scan relies on the tables being STRICT: a value is of its column's type, or NULL.
func (r *row) Scan(dest ...any) error {
	for i, value := range *r {
		switch d := dest[i].(type) {
		case *int64:
			*d, _ = value.(int64)
		case *string:
			*d, _ = value.(string)
		case *[]byte:
			*d, _ = value.([]byte)
		default:
			return fmt.Errorf("column %d has no supported destination", i)
		}
	}
	return nil
}

func classify(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case codes.SQLITE_FULL:
			return &store.Unavailable{Reason: "the disk is full", Cause: err, Rejected: true}
		case codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY:
			return &store.Unavailable{Reason: "the disk is full or failing", Cause: err}
		case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_NOMEM, codes.SQLITE_PROTOCOL:
			return &store.Unavailable{Reason: "the database is locked or out of memory", Cause: err}
		}
	}
	return err
}
