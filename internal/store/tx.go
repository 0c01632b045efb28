package store

import (
	"context"
	"fmt"
)

// Tx is a transaction, which takes effect as if it had the store to itself. It keeps the runs, branches and
// objects that it changes in memory and writes each kind at once, so that a
// group costs few round trips. Its own reads see those changes.
type Tx struct {
	Reader
	// Now is the engine's time for the whole transaction, and Real the database's.
	Now, Real int64
	// NextAlarm is the soonest that an object written here falls due.
	NextAlarm int64

	raw Transaction
	// plain reads without writing out the changed branches first.
	plain Querier
	// known is what was read ahead.
	known   known
	attempt attempt
	// remote is set where each query costs a round trip.
	remote bool
	// hasExtras is set once it has taken on work that no write has asked for.
	hasExtras bool
	// wroteBranches is set once some of its branches have gone to the database.
	wroteBranches bool

	head     head
	runs     map[int64]*Run
	changed  []*Run
	branches map[BranchID]*Branch
	order    []BranchID
	whole    wholeRuns
	// waitLists has the changed branches that are or were on each list.
	waitLists map[string][]BranchID
	objects   map[string]cachedObject
	workflows map[string]*Workflow
	history   []any
	signals   []any
	advances  []cursorAdvance
	counts    map[Counter]int64
	runCounts map[runGroup]int64
	files     fileChanges

	changes, bytes                  int
	onCommit, afterAnswers, onAbort []func()
}

// begin starts a transaction, and reads a footprint ahead.
func (s *Store) begin(ctx context.Context, how attempt, footprint *Footprint) (*Tx, error) {
	tx := &Tx{
		attempt: how, remote: s.backend.Peers() != nil,
		runs: map[int64]*Run{}, branches: map[BranchID]*Branch{}, waitLists: map[string][]BranchID{},
		objects: map[string]cachedObject{}, counts: map[Counter]int64{}, runCounts: map[runGroup]int64{},
	}
	tx.Reader = Reader{ctx: ctx, db: flushing{tx}}
	reads := append([]*prefetchRead{headQuery.read(how.optimistic, tx.head.scan)}, tx.planReads(footprint)...)
	beginning := Beginning{Optimistic: how.optimistic, Patient: how.patient}
	for _, read := range reads {
		beginning.Reads = append(beginning.Reads, read.Read)
	}
	raw, err := s.backend.Begin(ctx, beginning)
	if err != nil {
		return nil, err
	}
	if tx.head.format > Format {
		raw.Rollback()
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, newerFormat(tx.head.format))
	}
	tx.raw, tx.plain, tx.Now, tx.Real = raw, raw, raw.Now(), raw.Now()
	if first := raw.Numbers(); first != 0 {
		tx.head.seq, tx.head.lastNumber = first, first+NumberBlock
	}
	if how.optimistic {
		tx.plain = withoutLock{}
		tx.requireUnchanged(reads)
	}
	if s.workflows == nil || s.catalog != tx.head.catalog {
		s.workflows, s.catalog = map[string]*Workflow{}, tx.head.catalog
	}
	tx.workflows = s.workflows
	if s.config.Manual != nil {
		tx.Now = s.config.Manual.Load()
	} else if tx.Now < tx.head.latest-ClockJump {
		tx.followClockBack()
	}
	return tx, nil
}

// TakeExtras reports whether the transaction may take on work that no write has asked for. If it
// then fails, it is repeated without, so that such work can never fail a write.
func (tx *Tx) TakeExtras() bool {
	tx.hasExtras = !tx.attempt.noExtras && !tx.Full()
	return tx.hasExtras
}

// flushing makes any query of a [Reader] see the transaction's branches and signals.
type flushing struct{ tx *Tx }

func (f flushing) Query(ctx context.Context, sql string, args []any, each func(Row) error) error {
	f.tx.flushBranches()
	f.tx.flushSignals()
	if f.tx.err != nil {
		return f.tx.err
	}
	return f.tx.plain.Query(ctx, sql, args, each)
}

// unflushed runs reads that the changed branches and signals cannot affect.
func unflushed[T any](tx *Tx, read func(*Reader) T) T {
	r := Reader{ctx: tx.ctx, db: tx.plain, err: tx.err}
	result := read(&r)
	tx.Fail(r.err)
	return result
}

// OnCommit runs f on the writer after the commit, before any write is answered.
func (tx *Tx) OnCommit(f func()) { tx.onCommit = append(tx.onCommit, f) }

// AfterAnswers runs f on the writer once the committed writes have been answered. The goroutine
// that is started last then runs on the writer's thread when that is free, and need not wait for another to wake up.
func (tx *Tx) AfterAnswers(f func()) { tx.afterAnswers = append(tx.afterAnswers, f) }

// OnAbort runs f on the writer if the transaction is not known to have committed.
func (tx *Tx) OnAbort(f func()) { tx.onAbort = append(tx.onAbort, f) }

// Full tells bulk work to leave the rest for a later transaction.
func (tx *Tx) Full() bool {
	return tx.err != nil || tx.changes >= maxGroupRows+bulkRows || tx.bytes >= 2*maxGroupBytes
}

// KeepShort has the transaction be full sooner. It is for work that takes one commit after another, behind each of which other writes wait.
func (tx *Tx) KeepShort() { tx.changes = max(tx.changes, maxGroupRows+bulkRows-shortRows) }

// Spend counts rows that were only read towards [Tx.Full].
func (tx *Tx) Spend(rows int) { tx.changes += rows }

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
	tx.note(size)
	tx.flushSignals()
	tx.send(sql, args...)
}

func (tx *Tx) send(sql string, args ...any) {
	if tx.err == nil {
		tx.err = tx.raw.Exec(tx.ctx, sql, args)
	}
}

// appendRow adds a row to the values of a [Bulk], which may come to have a number of rows.
func appendRow(values []any, most int, row ...any) []any {
	if values == nil {
		values = make([]any, 0, most*len(row))
	}
	return append(values, row...)
}

func (tx *Tx) bulk(b *Bulk, values []any) {
	if len(values) > 0 && tx.err == nil {
		tx.err = tx.raw.Bulk(tx.ctx, b, values)
	}
}

func (tx *Tx) flush() {
	tx.flushRuns()
	tx.flushBranches()
	tx.flushSignals()
	tx.flushObjects()
	tx.bulk(insertHistory, tx.history)
	tx.flushFiles()
	tx.flushCounts()
	tx.flushHead()
}
