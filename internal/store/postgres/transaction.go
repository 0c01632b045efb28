package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/bide/bide/internal/store"
)

const (
	// A commit that is answered has to be on disk, whatever the database's default.
	settingsSQL = `SELECT set_config('lock_timeout', '150ms', true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`
	// Once it has the lock, it waits for no other as briefly: a vacuum may hold a table for a moment.
	lockSQL = `SELECT set_config('lock_timeout', '5s', true)
		FROM (SELECT CASE WHEN $3 THEN pg_advisory_xact_lock_shared($2) END OFFSET 0) AS quick, pg_advisory_xact_lock($1)`
	numbersSQL = "SELECT nextval('number_blocks'), " + nowSQL

	// evictSQL ends a holder of the write lock that the database has been waiting on: its
	// server is frozen or cut off. Its transaction is undone, and cannot commit later.
	evictSQL = `WITH holders AS (SELECT pid, objid FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND granted)
		SELECT pg_terminate_backend(pid) FROM holders JOIN pg_stat_activity USING (pid)
		WHERE objid = $1::bigint AND datname = current_database() AND wait_event_type = 'Client' AND state_change < clock_timestamp() -
			CASE WHEN pid IN (SELECT pid FROM holders WHERE objid = $2::bigint) THEN interval '500 ms' ELSE interval '5 s' END`
)

var localPlannerSQL = plannerSQL(true)

type transaction struct {
	backend    *backend
	conn       *pgxpool.Conn
	pending    *pgx.Batch
	optimistic bool
	now, block int64
}

func (b *backend) Begin(ctx context.Context, beginning store.Beginning) (store.Transaction, error) {
	for began := time.Now(); ; {
		t, err := b.tryBegin(ctx, beginning)
		if err == nil {
			return t, nil
		}
		if sqlState(err) != lockNotAvailable || time.Since(began) > patience {
			return nil, err
		}
		if err := b.Query(ctx, evictSQL, []any{writeLock, quickLock}, func(store.Row) error { return nil }); err != nil {
			return nil, err
		}
	}
}

func (b *backend) tryBegin(ctx context.Context, beginning store.Beginning) (*transaction, error) {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := b.writer.Acquire(bounded)
	if err != nil {
		return nil, classify(err)
	}
	t := &transaction{backend: b, conn: conn, pending: &pgx.Batch{}, optimistic: beginning.Optimistic}
	if !t.optimistic {
		t.queueLock(beginning.Patient)
	} else if b.pooled {
		t.pending.Queue(localPlannerSQL)
	}
	for _, read := range beginning.Reads {
		t.pending.Queue(read.SQL, read.Args...).Query(func(rows pgx.Rows) error { return eachRow(rows, read.Each) })
	}
	// These come last, so that they are later than those of every commit that the reads have seen.
	asked := b.clock.ticks()
	if err := t.Query(ctx, numbersSQL, nil, func(row store.Row) error { return row.Scan(&t.block, &t.now) }); err != nil {
		t.Rollback()
		return nil, err
	}
	b.clock.observe(t.now, asked)
	if t.optimistic {
		t.queueLock(beginning.Patient)
	}
	return t, nil
}

func (t *transaction) queueLock(patient bool) {
	t.pending.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	t.pending.Queue(settingsSQL)
	if t.backend.pooled {
		t.pending.Queue(localPlannerSQL)
	}
	t.pending.Queue(lockSQL, writeLock, quickLock, !patient)
}

func (t *transaction) Now() int64 { return t.now }

func (t *transaction) Numbers() int64 { return t.block * store.NumberBlock }

func (t *transaction) Exec(_ context.Context, sql string, args []any) error {
	t.pending.Queue(sql, args...)
	return nil
}

// Query sends the writes that were held back along with it.
func (t *transaction) Query(ctx context.Context, sql string, args []any, each func(store.Row) error) error {
	var own error
	t.pending.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		own = readRows(rows, each)
		return nil
	})
	if err := t.send(ctx); err != nil {
		return evicted(err)
	}
	return own
}

func (t *transaction) send(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	batch := t.pending
	t.pending = &pgx.Batch{}
	err := classify(t.conn.SendBatch(ctx, batch).Close())
	t.backend.leaveIfReadOnly(err)
	return err
}

// evicted marks the error of a transaction that was ended before its commit.
func evicted(err error) error {
	if u, ok := errors.AsType[*store.Unavailable](err); ok && sqlState(err) == terminated {
		u.Rejected = true
		return fmt.Errorf("%w; %w", err, store.ErrEvicted)
	}
	return err
}

// unconfirmed names the likely cause of a commit that has got no answer.
func unconfirmed(err error) error {
	if u, ok := errors.AsType[*store.Unavailable](err); ok {
		u.Reason = "the database has not confirmed a commit, as happens while a synchronous standby is away"
	}
	return err
}

func (t *transaction) Commit(ctx context.Context) error {
	// Results come in order, so an error before the last write's result comes before the commit.
	reached := t.pending.Len() == 0
	if !reached {
		t.pending.QueuedQueries[t.pending.Len()-1].Exec(func(pgconn.CommandTag) error {
			reached = true
			return nil
		})
	}
	t.pending.Queue("COMMIT")
	switch err := t.send(ctx); {
	case err == nil:
		t.release()
		return nil
	case t.optimistic && (sqlState(err) == readsChanged || sqlState(err) == lockNotAvailable):
		return store.ErrConflict
	case errors.Is(err, context.DeadlineExceeded):
		return unconfirmed(err)
	case reached:
		return err
	default:
		return evicted(err)
	}
}

func (t *transaction) Rollback() {
	if t.conn == nil {
		return
	}
	if t.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = t.conn.Exec(ctx, "ROLLBACK") // the pool closes a connection that is still in a transaction
	}
	t.release()
}

func (t *transaction) release() {
	t.conn.Release()
	t.conn = nil
}
