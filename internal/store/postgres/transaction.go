package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/bide/bide/internal/store"
)

const (
	lockNotAvailable = "55P03"

	// A commit that is answered has to be on disk, whatever the database's default.
	settingsSQL = `SELECT set_config('lock_timeout', '1s', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
	lockSQL = "SELECT " + nowSQL + " FROM pg_advisory_xact_lock($1)"

	// evictSQL ends a holder of the write lock that the database has been waiting on for five
	// seconds: its server is frozen or cut off. Its transaction is undone, and cannot commit later.
	evictSQL = `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = 0 AND objid = $1::bigint AND granted AND datname = current_database()
		AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '5 seconds'`
)

var localPlannerSQL = plannerSQL(true)

type transaction struct {
	backend *backend
	conn    *pgxpool.Conn
	pending *pgx.Batch
	now     int64
}

func (b *backend) Begin(ctx context.Context, first string, each func(store.Row) error) (store.Transaction, error) {
	for began := time.Now(); ; {
		t, err := b.tryBegin(ctx, first, each)
		if err == nil {
			return t, nil
		}
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != lockNotAvailable || time.Since(began) > patience {
			return nil, err
		}
		if err := b.Query(ctx, evictSQL, []any{writeLock}, func(store.Row) error { return nil }); err != nil {
			return nil, err
		}
	}
}

func (b *backend) tryBegin(ctx context.Context, first string, each func(store.Row) error) (*transaction, error) {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := b.writer.Acquire(bounded)
	if err != nil {
		return nil, classify(err)
	}
	t := &transaction{backend: b, conn: conn, pending: &pgx.Batch{}}
	t.pending.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	t.pending.Queue(settingsSQL)
	if b.pooled {
		t.pending.Queue(localPlannerSQL)
	}
	asked := b.clock.ticks()
	t.pending.Queue(lockSQL, writeLock).QueryRow(func(row pgx.Row) error { return row.Scan(&t.now) })
	if err := t.Query(ctx, first, nil, each); err != nil {
		t.Rollback()
		return nil, err
	}
	b.clock.observe(t.now, asked)
	return t, nil
}

func (t *transaction) Now() int64 { return t.now }

func (t *transaction) Exec(_ context.Context, sql string, args []any) error {
	t.pending.Queue(sql, args...)
	return nil
}

// Query sends the writes that were held back along with it.
func (t *transaction) Query(ctx context.Context, sql string, args []any, each func(store.Row) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	batch := t.pending
	t.pending = &pgx.Batch{}
	var own error
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		own = readRows(rows, each)
		return nil
	})
	if err := t.conn.SendBatch(ctx, batch).Close(); err != nil {
		return classify(err)
	}
	return own
}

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

func bulkSQL(b *store.Bulk, types []string) string {
	arrays, names := make([]string, len(types)), make([]string, len(types))
	for i, name := range types {
		arrays[i], names[i] = fmt.Sprintf("$%d::%s[]", i+1, name), fmt.Sprint("v", i)
	}
	from := fmt.Sprintf("unnest(%s) AS given (%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
	return b.SQL(from, func(i int) string { return names[i] })
}

func (t *transaction) Commit(ctx context.Context) error {
	err := t.Query(ctx, "COMMIT", nil, nil)
	if err == nil {
		t.release()
	}
	return err
}

func (t *transaction) Rollback() {
	if t.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = t.conn.Exec(ctx, "ROLLBACK") // the pool closes a connection that is still in a transaction
	t.release()
}

func (t *transaction) release() {
	t.conn.Release()
	t.conn = nil
}
