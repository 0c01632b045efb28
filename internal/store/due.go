package store

// The low bits of an id name the server that made it, so shares go by the rest.
const dueRuns = `SELECT id FROM runs WHERE due <> 0 AND due <= $1 AND id / 1024 % $2 = $3 ORDER BY due`

// DueRuns lists a share of the runs that need a turn, longest due first.
func (r *Reader) DueRuns(now int64, share Share, limit int) []int64 {
	return r.numbers(dueRuns+`, id LIMIT $4`, now, share.Of, share.Index, int64(limit))
}

// LatestDueRuns is [Reader.DueRuns] from the other end.
func (r *Reader) LatestDueRuns(now int64, share Share, limit int) []int64 {
	return r.numbers(dueRuns+` DESC, id DESC LIMIT $4`, now, share.Of, share.Index, int64(limit))
}

// DueObjects lists the objects whose time has come, longest due first.
func (r *Reader) DueObjects(now int64, limit int) (names []string) {
	r.each(`SELECT name FROM objects WHERE due <> 0 AND due <= $1 ORDER BY due, name LIMIT $2`, []any{now, int64(limit)}, func(row Row) error {
		var name []byte
		err := row.Scan(&name)
		names = append(names, string(name))
		return err
	})
	return names
}

const (
	nextRun    = `coalesce((SELECT due FROM runs WHERE due <> 0 AND due > $1 ORDER BY due LIMIT 1), 0)`
	nextObject = `coalesce((SELECT due FROM objects WHERE due <> 0 ORDER BY due LIMIT 1), 0)`
)

// NextDue is when the first run falls due after a time, and when the first object does at all.
func (r *Reader) NextDue(after int64) (run, object int64) {
	r.row(`SELECT `+nextRun+`, `+nextObject, []any{after}, &run, &object)
	return run, object
}

// Outstanding gives, from one snapshot, the time at which anything is first
// due, and whether any branch stands in a line with the prefix.
func (r *Reader) Outstanding(linePrefix string) (due int64, inLine bool) {
	var run, object, lined int64
	r.row(`SELECT `+nextRun+`, `+nextObject+`, coalesce((SELECT 1 FROM branches WHERE line >= $2 AND line < $3 ORDER BY line LIMIT 1), 0)`,
		[]any{int64(0), key(linePrefix), pastPrefix(linePrefix)}, &run, &object, &lined)
	return Sooner(run, object), lined != 0
}
