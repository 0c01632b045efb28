package store

// lined is a branch in a line with its run, which whoever serves a line needs next. A worker's has none.
type lined struct {
	Branch
	run Run
}

func (l *lined) scan(row Row) error {
	err := l.Branch.scan(extended{row, l.run.columns()})
	l.run.ID = l.Run
	return err
}

func (l *lined) size() int { return l.Branch.size() + l.run.size() }

const lineQuery = `SELECT run, n, parent, state, kind, branches.due, deadline, bound, line, pos, request, outcome, branches.data,
		coalesce(workflow, ''), coalesce(revision, 0), coalesce(status, 0), coalesce(seq, 0), coalesce(started, 0), coalesce(ended, 0),
		coalesce(runs.due, 0), coalesce(version, 0), coalesce(pokes, 0), coalesce(withdrawn, 0), runs.data
	FROM branches LEFT JOIN runs ON id = run WHERE line = $1 AND pos > $2 ORDER BY pos LIMIT $3`

// Line lists the branches in a line behind a place, in order. Unless more is false, the list may go on.
func (tx *Tx) Line(line string, after int64, limit int) (rows []*Branch, more bool) {
	if tx.lines[line] {
		tx.flushBranches()
	}
	for _, l := range unflushed(tx, func(r *Reader) (found []*lined) {
		found, more = page[lined](r, pageBytes, lineQuery, key(line), after, int64(limit))
		return found
	}) {
		if rows = append(rows, &l.Branch); l.run.Workflow != "" && tx.runs[l.Run] == nil {
			tx.Assume(l.run)
		}
	}
	return rows, more || len(rows) == limit
}

// First returns the first branch in a line behind a place, or nil.
func (tx *Tx) First(line string, after int64) *Branch {
	if rows, _ := tx.Line(line, after, 1); len(rows) > 0 {
		return rows[0]
	}
	return nil
}

// LineOfRun lists one run's branches in a line.
func (r *Reader) LineOfRun(line string, run int64) []*Branch {
	// substr keeps the planner off the line's index, which may be far longer.
	return all[Branch](r, `SELECT `+branchColumns+` FROM branches WHERE run = $1 AND substr(line, 1) = $2`, run, key(line))
}

// CountLine counts the places in a line after one, up to and with another.
func (r *Reader) CountLine(line string, after, upTo int64) int {
	return int(r.number(`SELECT count(*) FROM branches WHERE line = $1 AND pos > $2 AND pos <= $3`, key(line), after, upTo))
}

// CountInTime counts the waits in a line behind a place whose deadlines have not passed.
// It leaves out those of ended runs, which are due for as long as they have waits left to close.
func (r *Reader) CountInTime(line string, after, now int64) int {
	return int(r.number(`SELECT count(*) FROM branches WHERE line = $1 AND pos > $2
		AND (deadline = 0 OR deadline > $3) AND (bound = 0 OR bound > $3)
		AND run NOT IN (SELECT id FROM runs WHERE due <> 0 AND due <= $3 AND ended + 0 <> 0)`, key(line), after, now))
}

// NextLine returns the name of the first line that has the prefix and sorts after another, or "".
func (r *Reader) NextLine(prefix, after string) string {
	var line []byte
	r.row(`SELECT line FROM branches WHERE line > $1 AND line < $2 ORDER BY line LIMIT 1`,
		[]any{key(max(prefix, after)), pastPrefix(prefix)}, &line)
	return string(line)
}
