package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A group's footprint is read in the round trip that begins its transaction.
// Except for objects and the versions of runs, that is done only on PostgreSQL,
// and the SQL here is PostgreSQL's: on SQLite a query is as cheap whenever it is made.
//
// An optimistic transaction reads without the write lock. Each row comes with
// a fingerprint, which changes when the row is written. The commit takes the
// lock, runs the same queries again, and fails unless the sums of the
// fingerprints are the same. Any other read has the group start again with the
// lock. So a transaction only ever commits if all that it read still stands.

const (
	// prefetchedWaiters is how many waits of a list are read ahead.
	prefetchedWaiters = 65
	// fewObjects is the number from which SQLite reads objects quicker together than one by one.
	fewObjects = 4
)

// known is what a transaction has read ahead, or has written out. A nil value is a row that does not exist.
type known struct {
	stamps   map[int64]stamp
	runs     map[int64]*Run
	branches map[BranchID]*Branch
	lists    map[string][]*Branch
	objects  map[string]*Object
	// latestSignals has the number of each key's latest signal that is not spent, or 0.
	latestSignals map[string]int64
	repeats       map[Dedupe]bool
}

type stamp struct{ version, pokes, due int64 }

// prefetch is a query whose first column is a fingerprint, or 0 in the form that is run under the lock.
type prefetch struct{ locked, optimistic, check string }

func newPrefetch(sql func(optimistic bool) string) prefetch {
	// The expected sum is put in later, as the last parameter.
	check := `SELECT require_unchanged((SELECT coalesce(sum(fingerprint), 0) FROM (` + sql(true) + `) AS found) = `
	return prefetch{locked: sql(false), optimistic: sql(true), check: check}
}

// hashOf leaves room for a sum of thousands.
func hashOf(text string) string { return `hashtextextended(` + text + `, 0) >> 16` }

// prefetchRows makes a prefetch whose fingerprint is of the row versions of some tables.
func prefetchRows(rest string, tables ...string) prefetch {
	return newPrefetch(func(optimistic bool) string {
		if !optimistic {
			return `SELECT 0, ` + rest
		}
		versions := `concat(''`
		for _, table := range tables {
			versions += `, ` + table + `.xmin, ` + table + `.ctid`
		}
		return `SELECT ` + hashOf(versions+`)`) + ` AS fingerprint, ` + rest
	})
}

// lookUp finds the rows that meet a condition by their index, for each row before it. For a plain join,
// PostgreSQL would read all of a table that was nearly empty when last analyzed.
func lookUp(table, alias, condition string) string {
	return ` LATERAL (SELECT xmin, ctid, * FROM ` + table + ` WHERE ` + condition + ` OFFSET 0) AS ` + alias
}

var (
	withRuns      = ` LEFT JOIN` + lookUp("runs", "r", `id = b.run`) + ` ON true`
	stampsQuery   = prefetchRows(`id, version, pokes, due FROM runs WHERE id = ANY($1)`, "runs")
	objectsQuery  = prefetchRows(`name, due, data FROM objects WHERE name = ANY($1)`, "objects")
	branchesQuery = prefetchRows(waiterColumns+` FROM unnest($1::bigint[], $2::bigint[]) AS asked (run, n)
		CROSS JOIN`+lookUp("branches", "b", `run = asked.run AND n = asked.n`)+withRuns, "b", "r")
	listsQuery = prefetchRows(waiterColumns+` FROM unnest($1::bytea[]) AS asked (name)
		CROSS JOIN LATERAL (SELECT xmin, ctid, * FROM branches WHERE line = asked.name ORDER BY pos LIMIT $2) AS b`+withRuns, "b", "r")
	latestSignalsQuery = prefetchRows(`asked.name, s.seq FROM unnest($1::bytea[]) AS asked (name) CROSS JOIN (VALUES (0), (1)) AS reaches (reach)
		CROSS JOIN LATERAL (SELECT xmin, ctid, seq FROM signals WHERE name = asked.name AND reach = reaches.reach ORDER BY seq DESC LIMIT 1) AS s`, "s")
	dedupesQuery = prefetchRows(`s.name, s.dedupe FROM unnest($1::bytea[], $2::bytea[]) AS asked (name, dedupe)
		CROSS JOIN`+lookUp("signals", "s", `name = asked.name AND dedupe = asked.dedupe`), "s")
)

// prefetchRead is one use of a prefetch, with the sum of the fingerprints that it has found.
type prefetchRead struct {
	Read
	check string
	sum   int64
}

// fingerprinted scans a row's first column, before those that a record knows.
type fingerprinted struct {
	Row
	sum *int64
}

func (f fingerprinted) Scan(dest ...any) error {
	var fingerprint int64
	err := f.Row.Scan(append([]any{&fingerprint}, dest...)...)
	*f.sum += fingerprint
	return err
}

func (p prefetch) read(optimistic bool, each func(Row) error, args ...any) *prefetchRead {
	r := &prefetchRead{Read: Read{SQL: p.locked, Args: args}, check: p.check}
	if optimistic {
		r.SQL = p.optimistic
	}
	r.Each = func(row Row) error { return each(fingerprinted{row, &r.sum}) }
	return r
}

func (tx *Tx) requireUnchanged(reads []*prefetchRead) {
	for _, r := range reads {
		tx.Fail(tx.raw.Exec(tx.ctx, fmt.Sprintf("%s$%d::bigint)", r.check, len(r.Args)+1), append(r.Args, r.sum)))
	}
}

var errNeedsLock = errors.New("an optimistic transaction has to read more than its footprint")

// withoutLock is what an optimistic transaction reads from.
type withoutLock struct{}

func (withoutLock) Query(context.Context, string, []any, func(Row) error) error { return errNeedsLock }

// distinct gives each of some keys a zero value in a new map, and returns them once each.
func distinct[K comparable, V any](m *map[K]V, keys []K) (unique []K) {
	*m = make(map[K]V, len(keys))
	for _, k := range keys {
		if _, seen := (*m)[k]; !seen {
			var none V
			(*m)[k], unique = none, append(unique, k)
		}
	}
	return unique
}

func keysOf(names []string) [][]byte {
	keys := make([][]byte, len(names))
	for i, name := range names {
		keys[i] = key(name)
	}
	return keys
}

// planReads returns the reads that fill tx.known.
func (tx *Tx) planReads(f *Footprint) (reads []*prefetchRead) {
	k := &tx.known
	add := func(query prefetch, each func(Row) error, args ...any) {
		reads = append(reads, query.read(tx.attempt.optimistic, each, args...))
	}
	if len(f.Versions) > 0 {
		k.stamps = make(map[int64]stamp, len(f.Versions))
		add(stampsQuery, k.scanStamp, f.Versions)
	}
	if len(f.Objects) >= fewObjects || len(f.Objects) > 0 && tx.remote {
		add(objectsQuery, k.scanObject, keysOf(distinct(&k.objects, f.Objects)))
	}
	if !tx.remote {
		return reads
	}
	k.runs = map[int64]*Run{}
	if ids := distinct(&k.branches, f.Branches); len(ids) > 0 {
		var runs, numbers []int64
		for _, id := range ids {
			runs, numbers = append(runs, id.Run), append(numbers, id.N)
		}
		add(branchesQuery, k.scanBranch, runs, numbers)
	}
	if lists := distinct(&k.lists, slices.Concat(f.WaitLists, f.Lanes)); len(lists) > 0 {
		add(listsQuery, k.scanWaiter, keysOf(lists), int64(prefetchedWaiters))
	}
	if keys := distinct(&k.latestSignals, f.SignalKeys); len(keys) > 0 {
		add(latestSignalsQuery, k.scanLatestSignal, keysOf(keys))
	}
	if pairs := distinct(&k.repeats, f.Dedupes); len(pairs) > 0 {
		var keys, dedupes [][]byte
		for _, pair := range pairs {
			keys, dedupes = append(keys, key(pair.Key)), append(dedupes, key(pair.Dedupe))
		}
		add(dedupesQuery, k.scanRepeat, keys, dedupes)
	}
	return reads
}

func (k *known) scanStamp(row Row) error {
	var id int64
	var s stamp
	err := row.Scan(&id, &s.version, &s.pokes, &s.due)
	k.stamps[id] = s
	return err
}

func (k *known) scanWithRun(row Row) (*Branch, error) {
	w := new(waiter)
	err := w.scan(row)
	if w.run.Workflow != "" {
		k.runs[w.Run] = &w.run
	}
	return &w.Branch, err
}

func (k *known) scanBranch(row Row) error {
	b, err := k.scanWithRun(row)
	k.branches[b.BranchID] = b
	return err
}

func (k *known) scanWaiter(row Row) error {
	b, err := k.scanWithRun(row)
	k.lists[b.WaitList] = append(k.lists[b.WaitList], b)
	return err
}

func (k *known) scanLatestSignal(row Row) error {
	var name []byte
	var seq int64
	err := row.Scan(&name, &seq)
	k.latestSignals[string(name)] = max(k.latestSignals[string(name)], seq)
	return err
}

func (k *known) scanRepeat(row Row) error {
	var name, dedupe []byte
	err := row.Scan(&name, &dedupe)
	k.repeats[Dedupe{string(name), string(dedupe)}] = true
	return err
}

func (k *known) scanObject(row Row) error {
	o := new(Object)
	err := o.scan(row)
	k.objects[o.Name] = o
	return err
}

// follow keeps the branches that the transaction has written out, and drops the lists that those make out of date.
func (k *known) follow(written map[BranchID]*Branch, lists map[string][]BranchID) {
	if k.branches == nil {
		k.branches = make(map[BranchID]*Branch, len(written))
	}
	maps.Copy(k.branches, written)
	for list := range lists {
		delete(k.lists, list)
	}
}
