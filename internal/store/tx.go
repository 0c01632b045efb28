package store

import (
	"context"
	"fmt"
)

// Tx is a transaction under the write lock. It keeps the runs, branches and
// objects that it changes in memory and writes each kind at once, so that a
// group costs few round trips. Its own reads see those changes.
type Tx struct {
	Reader
	// Now is the engine's time for the whole transaction, and Real the database's.
	Now, Real int64
	// Local is for the layer above to keep state for the length of the transaction.
	Local any
	// NextAlarm is the soonest that an object written here falls due.
	NextAlarm int64

	raw Transaction
	// plain reads without writing out the changed branches first.
	plain Querier

	head      head
	runs      map[int64]*Run
	changed   []*Run
	stamps    map[int64]stamp
	branches  map[BranchID]*Branch
	order     []BranchID
	lines     map[string]bool
	objects   map[string]*cachedObject
	workflows map[string]*Workflow
	history   []any
	counts    map[Counter]int64

	changes, bytes    int
	onCommit, onAbort []func()
}

// begin waits for the write lock.
func (s *Store) begin(ctx context.Context) (*Tx, error) {
	var h head
	raw, err := s.backend.Begin(ctx, headQuery, func(row Row) error { return row.Scan(&h.seq, &h.sweeps, &h.catalog) })
	if err != nil {
		return nil, err
	}
	if s.workflows == nil || s.catalog != h.catalog {
		s.workflows, s.catalog = map[string]*Workflow{}, h.catalog
	}
	tx := &Tx{
		Now: raw.Now(), Real: raw.Now(), raw: raw, plain: raw, head: h,
		runs: map[int64]*Run{}, branches: map[BranchID]*Branch{}, lines: map[string]bool{},
		objects: map[string]*cachedObject{}, workflows: s.workflows, counts: map[Counter]int64{},
	}
	tx.Reader = Reader{ctx: ctx, db: flushing{tx}}
	if s.config.Manual != nil {
		tx.Now = s.config.Manual.Load()
	}
	return tx, nil
}

// flushing makes any query of a [Reader] see the transaction's branches.
type flushing struct{ tx *Tx }

func (f flushing) Query(ctx context.Context, sql string, args []any, each func(Row) error) error {
	if f.tx.flushBranches(); f.tx.err != nil {
		return f.tx.err
	}
	return f.tx.plain.Query(ctx, sql, args, each)
}

// unflushed runs reads that the changed branches cannot affect.
func unflushed[T any](tx *Tx, read func(*Reader) T) T {
	r := Reader{ctx: tx.ctx, db: tx.plain, err: tx.err}
	result := read(&r)
	tx.Fail(r.err)
	return result
}

// OnCommit runs f on the writer after the commit, before any write is answered.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

// OnAbort runs f on the writer if the transaction is not known to have committed.
func (tx *Tx) OnAbort(f func()) { tx.onAbort = append(tx.onAbort, f) }

// Full tells bulk work to leave the rest for a later transaction.
func (tx *Tx) Full() bool {
	return tx.err != nil || tx.changes >= maxGroupRows+bulkRows || tx.bytes >= 2*maxGroupBytes
}

func (tx *Tx) note(bytes int) {
	tx.changes++
	tx.bytes += bytes
}

func (tx *Tx) exec(sql string, args ...any) {
	size := 0
	for _, arg := range args {
		if data, ok := arg.([]byte); ok {
			size += len(data)
		}
	}
	if tx.note(size); tx.err == nil {
		tx.err = tx.raw.Exec(tx.ctx, sql, args)
	}
}

func (tx *Tx) bulk(b *Bulk, values []any) {
	if len(values) > 0 && tx.err == nil {
		tx.err = tx.raw.Bulk(tx.ctx, b, values)
	}
}

func (tx *Tx) flush() {
	tx.flushRuns()
	tx.flushBranches()
	tx.flushObjects()
	tx.bulk(insertHistory, tx.history)
	tx.flushCounts()
	if h := tx.head; h.changed {
		tx.exec(`UPDATE head SET seq = $1, sweeps = $2`, h.seq, h.sweeps)
	}
}

// head is the store's one row of totals, and [Reader.Catalog].
type head struct {
	seq, sweeps, catalog int64
	changed              bool
}

var headQuery = fmt.Sprintf(`SELECT seq, sweeps, coalesce((SELECT n FROM counts WHERE family = %d), 0) FROM head`, CatalogCount)

// Next returns the next number in the store's one order of acknowledgement.
func (tx *Tx) Next() int64 { return tx.Skip(1) + 1 }

// Skip sets aside the n numbers after the one that it returns.
func (tx *Tx) Skip(n int64) int64 {
	tx.head.seq, tx.head.changed = tx.head.seq+n, true
	return tx.head.seq - n
}

// Sweeps is the number of lines with unfinished bulk work. While it is 0, as
// it nearly always is, nobody need look for any.
func (tx *Tx) Sweeps() int64 { return tx.head.sweeps }

// AddSweeps changes [Tx.Sweeps].
func (tx *Tx) AddSweeps(n int64) {
	tx.head.sweeps, tx.head.changed = tx.head.sweeps+n, true
	tx.note(0)
}
