package store

// Line lists the branches in a line behind a place, in order.
func (r *Reader) Line(line string, after int64, limit int) (rows []*Branch, more bool) {
	return upTo[Branch](r, limit, lineQuery, key(line), after)
}

const lineQuery = `SELECT ` + branchColumns + ` FROM branches WHERE line = $1 AND pos > $2 ORDER BY pos LIMIT $3`

// Line is [Reader.Line], which writes out changed branches only if they matter to it.
func (tx *Tx) Line(line string, after int64, limit int) (rows []*Branch, more bool) {
	if tx.lines[line] {
		tx.flushBranches()
	}
	rows = unflushed(tx, func(r *Reader) []*Branch {
		rows, more = r.Line(line, after, limit)
		return rows
	})
	return rows, more
}

// First returns the first branch in a line behind a place, or nil.
func (tx *Tx) First(line string, after int64) *Branch {
	if tx.lines[line] {
		tx.flushBranches()
	}
	return unflushed(tx, func(r *Reader) *Branch { return one[Branch](r, lineQuery, key(line), after, int64(1)) })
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
