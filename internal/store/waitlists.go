package store

import (
	"cmp"
	"slices"
)

// waiter is a branch on a wait list with its run, which is nearly always needed next. A worker's has none.
type waiter struct {
	Branch
	run Run
}

func (l *waiter) scan(row Row) error {
	err := l.Branch.scan(extended{row, l.run.columns()[1:]})
	l.run.ID = l.Run
	return err
}

func (l *waiter) size() int { return l.Branch.size() + l.run.size() }

// waiterColumns are those of a [waiter], from a branch b and its run r.
const waiterColumns = `b.run, b.n, b.parent, b.state, b.kind, b.due, b.deadline, b.bound, b.line, b.pos, b.request, b.outcome, b.data,
	coalesce(r.workflow, ''), coalesce(r.revision, 0), coalesce(r.status, 0), coalesce(r.seq, 0), coalesce(r.started, 0), coalesce(r.ended, 0),
	coalesce(r.due, 0), coalesce(r.version, 0), coalesce(r.pokes, 0), coalesce(r.withdrawn, 0), r.data`

const waitersQuery = `SELECT ` + waiterColumns + ` FROM branches b LEFT JOIN runs r ON r.id = b.run WHERE b.line = $1 AND b.pos > $2 ORDER BY b.pos LIMIT $3`

// Waiters lists the branches on a wait list after a position, in order. Unless more is false, the list may go on.
func (tx *Tx) Waiters(list string, after int64, limit int) (rows []*Branch, more bool) {
	if rows, more, ok := tx.knownWaiters(list, after, limit); ok {
		return rows, more
	}
	if len(tx.waitLists[list]) > 0 {
		tx.flushBranches()
	}
	return tx.storedWaiters(list, after, limit)
}

// FirstWaiters is [Tx.Waiters] from the front, for a caller that reads the list once and changes what it gets.
// A branch that has only just joined is then not written twice.
func (tx *Tx) FirstWaiters(list string, limit int) (rows []*Branch, more bool) {
	if _, known := tx.known.lists[list]; !known && len(tx.waitLists[list]) > 0 {
		stored, more := tx.storedWaiters(list, Front, limit)
		if rows, more, ok := tx.withOwnChanges(stored, !more, list, Front, limit); ok && tx.err == nil {
			return rows, more
		}
	}
	return tx.Waiters(list, Front, limit)
}

// storedWaiters does not see the branches that the transaction has yet to write out.
func (tx *Tx) storedWaiters(list string, after int64, limit int) (rows []*Branch, more bool) {
	for _, l := range unflushed(tx, func(r *Reader) (found []*waiter) {
		found, more = page[waiter](r, pageBytes, waitersQuery, key(list), after, int64(limit))
		return found
	}) {
		rows = append(rows, &l.Branch)
		if l.run.Workflow != "" && tx.runs[l.Run] == nil {
			tx.Assume(l.run)
		}
	}
	return rows, more || len(rows) == limit
}

// knownWaiters answers [Tx.Waiters] from what was read ahead and the transaction's own changes, if those are enough.
func (tx *Tx) knownWaiters(list string, after int64, limit int) (rows []*Branch, more, ok bool) {
	stored, ok := tx.known.lists[list]
	if !ok {
		return nil, false, false
	}
	return tx.withOwnChanges(stored, len(stored) < prefetchedWaiters, list, after, limit)
}

// withOwnChanges answers [Tx.Waiters] from the first stored branches of a list, which are all of them if it is complete.
func (tx *Tx) withOwnChanges(stored []*Branch, complete bool, list string, after int64, limit int) (rows []*Branch, more, ok bool) {
	end := int64(Front)
	for _, b := range stored {
		end = max(end, b.Pos)
	}
	take := func(b *Branch) {
		if b != nil && b.WaitList == list && b.Pos > after && (complete || b.Pos <= end) {
			rows = append(rows, new(*b))
		}
	}
	for _, b := range stored {
		if _, changed := tx.branches[b.BranchID]; !changed {
			take(b)
		}
	}
	for _, id := range tx.waitLists[list] {
		take(tx.branches[id])
	}
	slices.SortFunc(rows, func(a, b *Branch) int { return cmp.Compare(a.Pos, b.Pos) })
	rows = slices.CompactFunc(rows, func(a, b *Branch) bool { return a.BranchID == b.BranchID })
	if len(rows) >= limit {
		return rows[:limit], true, true
	}
	return rows, false, complete
}

// FirstWaiter returns the first branch on a wait list after a position, or nil.
func (tx *Tx) FirstWaiter(list string, after int64) *Branch {
	if rows, _ := tx.Waiters(list, after, 1); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// WaitersOfRun lists one run's branches on a wait list.
func (r *Reader) WaitersOfRun(list string, run int64) []*Branch {
	// substr keeps the planner off the wait list's index, which may be far longer.
	return all[Branch](r, `SELECT `+branchColumns+` FROM branches WHERE run = $1 AND substr(line, 1) = $2`, run, key(list))
}

// CountWaiters counts the waits on a list after one position, up to and including another.
func (r *Reader) CountWaiters(list string, after, upTo int64) int {
	return int(r.number(`SELECT count(*) FROM branches WHERE line = $1 AND pos > $2 AND pos <= $3`, key(list), after, upTo))
}

// waitersWithWorkflow joins the waits on a list with their workflows.
const waitersWithWorkflow = ` FROM branches b CROSS JOIN runs r CROSS JOIN workflows w WHERE b.line = $1 AND r.id = b.run AND w.name = r.workflow`

// CountPausedWaiters counts the waits on a list whose workflows are paused. It reads none of them unless some workflow is.
func (r *Reader) CountPausedWaiters(list string) int {
	return int(r.number(`SELECT CASE WHEN EXISTS (SELECT 1 FROM workflows WHERE paused <> 0)
		THEN (SELECT count(*)`+waitersWithWorkflow+` AND w.paused <> 0) ELSE 0 END`, key(list)))
}

// FirstUnpausedWaiter is [Tx.FirstWaiter] for the waits whose workflows are not paused.
func (tx *Tx) FirstUnpausedWaiter(list string, after int64) *Branch {
	var pos int64
	tx.row(`SELECT b.pos`+waitersWithWorkflow+` AND w.paused = 0 AND b.pos > $2 ORDER BY b.pos LIMIT 1`, []any{key(list), after}, &pos)
	if pos == 0 {
		return nil
	}
	return tx.FirstWaiter(list, pos-1)
}

// CountInTime counts the waits on a list after a position whose deadlines have not passed.
// It leaves out those of ended runs, which are due for as long as they have waits left to close.
func (r *Reader) CountInTime(list string, after, now int64) int {
	return int(r.number(`SELECT count(*) FROM branches WHERE line = $1 AND pos > $2
		AND (deadline = 0 OR deadline > $3) AND (bound = 0 OR bound > $3)
		AND run NOT IN (SELECT id FROM workflows CROSS JOIN runs WHERE workflow = name AND due <> 0 AND due <= $3 AND ended + 0 <> 0)`, key(list), after, now))
}

// NextWaitList returns the name of the first wait list that has the prefix and sorts after another, or "".
func (r *Reader) NextWaitList(prefix, after string) string {
	var list []byte
	r.row(`SELECT line FROM branches WHERE line > $1 AND line < $2 ORDER BY line LIMIT 1`,
		[]any{key(max(prefix, after)), pastPrefix(prefix)}, &list)
	return string(list)
}
