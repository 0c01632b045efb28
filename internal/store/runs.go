package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Status is the stored status of a run.
type Status int64

// The statuses, whose numbers are part of the stored format.
const (
	Running Status = iota
	Waiting
	Succeeded
	Failed
	Cancelled
)

// Statuses lists every status.
var Statuses = []Status{Running, Waiting, Succeeded, Failed, Cancelled}

func (s Status) String() string {
	if s < Running || s > Cancelled {
		return "damaged"
	}
	return [...]string{"running", "waiting", "succeeded", "failed", "cancelled"}[s]
}

// Live reports whether the run can still take steps.
func (s Status) Live() bool { return s <= Waiting }

// Run is a run's row.
type Run struct {
	ID       int64
	Workflow string
	Revision int64
	Status   Status
	// Seq is the start's place in the order of acknowledgement.
	Seq            int64
	Started, Ended int64
	// Due is no later than the run next needs a turn.
	Due int64
	// Version counts turns, and Pokes the changes that others made to its branches.
	Version, Pokes int64
	// Withdrawn counts scopes whose withdrawn branches are not all gone yet.
	Withdrawn int64
	Data      []byte

	write runWrite
	// counted is the status under which the counters have it.
	counted Status
}

type runWrite int

const (
	unchanged runWrite = iota
	poked
	rewritten
	inserted
	deleted
)

const runColumns = `id, workflow, revision, status, seq, started, ended, due, version, pokes, withdrawn, data`

var (
	insertRuns = &Bulk{Insert, "runs", []string{"id"},
		[]string{"workflow", "revision", "seq", "started", "status", "ended", "due", "version", "pokes", "withdrawn", "data"}}
	updateRuns = &Bulk{Update, "runs", []string{"id"}, insertRuns.Columns[4:]}
	pokeRuns   = &Bulk{Update, "runs", []string{"id"}, []string{"due", "pokes"}}
	deleteRuns = &Bulk{Delete, "runs", []string{"id"}, nil}
)

// columns are where a row goes.
func (r *Run) columns() []any {
	return []any{&r.ID, &r.Workflow, &r.Revision, (*int64)(&r.Status), &r.Seq, &r.Started, &r.Ended, &r.Due, &r.Version, &r.Pokes, &r.Withdrawn, &r.Data}
}

func (r *Run) scan(row Row) error {
	err := row.Scan(r.columns()...)
	r.counted = r.Status
	return err
}

func (r *Run) size() int { return len(r.Data) }

// Run returns a run, or nil.
func (r *Reader) Run(id int64) *Run {
	return one[Run](r, `SELECT `+runColumns+` FROM runs WHERE id = $1`, id)
}

// RunsByID returns those of the runs that exist and fit in a page.
func (r *Reader) RunsByID(ids []int64) (runs []*Run, short bool) {
	return page[Run](r, pageBytes, `SELECT `+runColumns+` FROM runs WHERE id = ANY($1)`, ids)
}

// listedRun is what the index of listed runs has of one.
type listedRun struct{ id, seq, started int64 }

// listed reads one range of the index for each of some statuses of a workflow. That is one
// statement, so it cannot miss a run that changes its status meanwhile. rest may use $2 and on.
func (r *Reader) listed(workflow string, statuses []Status, columns, rest string, args ...any) (runs []listedRun) {
	ranges := make([]string, len(statuses))
	for i, status := range statuses {
		ranges[i] = fmt.Sprintf(`SELECT * FROM (SELECT %s FROM runs WHERE status = %d AND workflow = $1 %s) AS s%d`, columns, status, rest, i)
	}
	r.each(strings.Join(ranges, " UNION ALL "), append([]any{workflow}, args...), func(row Row) error {
		runs = append(runs, listedRun{})
		run := &runs[len(runs)-1]
		return row.Scan(&run.id, &run.seq, &run.started)
	})
	return runs
}

// WorkflowsWithRuns lists those that have any runs, or any with a status.
func (r *Reader) WorkflowsWithRuns(status string) (names []string) {
	for _, c := range r.Counts(RunCount) {
		if status == "" || c.Name == status {
			names = append(names, c.Scope)
		}
	}
	return slices.Compact(names)
}

// Runs lists the runs acknowledged before a number, newest first. It merges the ranges of each workflow that has runs.
func (r *Reader) Runs(workflow, status string, before int64, limit int) (runs []*Run, more bool) {
	statuses := Statuses
	if status != "" {
		statuses = []Status{Status(statusNumber(status))}
	}
	var newest []listedRun
	for _, name := range r.WorkflowsWithRuns(status) {
		if workflow != "" && name != workflow {
			continue
		}
		floor := int64(0)
		if len(newest) > limit {
			floor = newest[limit].seq
		}
		newest = append(newest, r.listed(name, statuses, `id, seq, 0 AS started`, `AND seq < $2 AND seq > $3 ORDER BY seq DESC LIMIT $4`, before, floor, int64(limit+1))...)
		slices.SortFunc(newest, func(a, b listedRun) int { return cmp.Compare(b.seq, a.seq) })
		newest = newest[:min(len(newest), limit+1)]
	}

	for n := min(limit, len(newest)); n > 0; n /= 2 {
		ids := make([]int64, n)
		for i := range ids {
			ids[i] = newest[i].id
		}
		if runs, short := r.RunsByID(ids); !short {
			slices.SortFunc(runs, func(a, b *Run) int { return cmp.Compare(b.Seq, a.Seq) })
			return runs, n < len(newest)
		}
	}
	return nil, false
}

func statusNumber(name string) int64 {
	return int64(slices.IndexFunc(Statuses, func(s Status) bool { return s.String() == name }))
}

// Unfinished reports whether a run is live or may be retried.
func (s Status) Unfinished() bool { return s.Live() || s == Failed }

// OldestUnfinished is the least Seq, and the earliest start, of the runs that are live or may be retried, or 0.
func (r *Reader) OldestUnfinished() (seq, started int64) {
	for _, name := range r.WorkflowsWithRuns("") {
		for _, run := range r.listed(name, []Status{Running, Waiting, Failed}, `id, seq, started`, `ORDER BY seq LIMIT 1`) {
			seq, started = Sooner(seq, run.seq), Sooner(started, run.started)
		}
	}
	return seq, started
}

// RunVersions gives the versions of those of the runs that exist.
func (r *Reader) RunVersions(ids []int64) map[int64]int64 {
	versions := make(map[int64]int64, len(ids))
	var id, version int64
	r.each(`SELECT id, version FROM runs WHERE id = ANY($1)`, []any{ids}, func(row Row) error {
		err := row.Scan(&id, &version)
		versions[id] = version
		return err
	})
	return versions
}

// EndedBy lists runs that ended at or before a time and have been tidied, oldest first.
func (r *Reader) EndedBy(at int64, limit int) []int64 {
	return r.numbers(`SELECT id FROM runs WHERE ended <> 0 AND ended <= $1 AND due = 0 ORDER BY ended LIMIT $2`, at, int64(limit))
}

func (r *Reader) numbers(sql string, args ...any) (list []int64) {
	r.each(sql, args, func(row Row) error {
		list = append(list, 0)
		return row.Scan(&list[len(list)-1])
	})
	return list
}

// Run returns the transaction's one copy of a run, or nil.
func (tx *Tx) Run(id int64) *Run {
	run, ok := tx.runs[id]
	if ahead := tx.known.runs[id]; !ok && ahead != nil {
		return tx.Assume(*ahead)
	} else if !ok {
		run = unflushed(tx, func(r *Reader) *Run { return r.Run(id) })
		tx.runs[id] = run
	}
	if run != nil && run.write == deleted {
		return nil
	}
	return run
}

// LoadRuns reads some runs at once, ahead of [Tx.Run].
func (tx *Tx) LoadRuns(ids []int64) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return tx.runs[id] != nil })
	if len(ids) < 2 {
		return
	}
	for _, run := range unflushed(tx, func(r *Reader) []*Run { runs, _ := r.RunsByID(ids); return runs }) {
		tx.runs[run.ID] = run
	}
}

// CheckVersion is [Tx.Run] for a run that was read earlier. It returns nil if the run has had a turn since.
func (tx *Tx) CheckVersion(seen *Run) *Run {
	if s, ok := tx.known.stamps[seen.ID]; ok && tx.runs[seen.ID] == nil {
		if s.version != seen.Version {
			return nil
		}
		run := tx.Assume(*seen)
		run.Pokes, run.Due = s.pokes, s.due
	}
	if run := tx.Run(seen.ID); run != nil && run.Version == seen.Version {
		return run
	}
	return nil
}

// Assume takes a run that is known to be stored as given for the transaction's copy, without reading it.
func (tx *Tx) Assume(run Run) *Run {
	run.write, run.counted = unchanged, run.Status
	tx.runs[run.ID] = &run
	return &run
}

// InsertRun stores a new run, and gives it its Seq.
func (tx *Tx) InsertRun(run *Run) {
	run.Seq, run.counted = tx.Next(), run.Status
	tx.runs[run.ID] = run
	tx.countRun(run, run.Status, 1)
	tx.change(run, inserted)
}

// PutRun stores the transaction's copy of a run as its next version.
func (tx *Tx) PutRun(run *Run) {
	run.Version++
	tx.change(run, rewritten)
}

var moveRuns = &Bulk{Update, "runs", []string{"id"}, []string{"revision"}}

// MoveRun gives the transaction's copy of a run another revision. [Tx.PutRun] has to follow.
func (tx *Tx) MoveRun(run *Run, revision int64) {
	tx.countRun(run, run.counted, -1)
	run.Revision = revision
	tx.countRun(run, run.counted, 1)
	tx.bulk(moveRuns, []any{run.ID, revision})
}

// Poke notes that one of the run's branches has changed, and needs a turn at due (0 is never).
func (tx *Tx) Poke(run *Run, due int64) {
	run.Pokes++
	run.Due = Sooner(run.Due, due)
	tx.change(run, poked)
}

// DeleteRun removes a run that has no branches, with all that it owns.
func (tx *Tx) DeleteRun(run *Run) {
	for _, table := range []string{"history", "parts", "blobs", "refs", "cursors", "labels", "events"} {
		tx.exec(`DELETE FROM `+table+` WHERE run = $1`, run.ID)
	}
	tx.releaseFiles(run.ID)
	tx.change(run, deleted)
}

func (tx *Tx) change(run *Run, write runWrite) {
	if run.write == unchanged {
		tx.changed = append(tx.changed, run)
	}
	run.write = max(run.write, write)
	tx.note(len(run.Data))
}

// Changed lists the runs that the transaction has written.
func (tx *Tx) Changed() []*Run { return tx.changed }

func (tx *Tx) flushRuns() {
	var inserts, updates, pokes, deletes []any
	for _, r := range tx.changed {
		if r.counted != r.Status || r.write == deleted {
			tx.countRun(r, r.counted, -1)
			if r.write != deleted {
				tx.countRun(r, r.Status, 1)
			}
		}
		if r.write == inserted || r.write == rewritten {
			tx.holdFiles(runHolder(r.ID), r.Data)
		}
		switch r.write {
		case inserted:
			inserts = appendRow(inserts, len(tx.changed), r.ID, r.Workflow, r.Revision, r.Seq, r.Started,
				int64(r.Status), r.Ended, r.Due, r.Version, r.Pokes, r.Withdrawn, r.Data)
		case rewritten:
			updates = appendRow(updates, len(tx.changed), r.ID, int64(r.Status), r.Ended, r.Due, r.Version, r.Pokes, r.Withdrawn, r.Data)
		case poked:
			pokes = append(pokes, r.ID, r.Due, r.Pokes)
		case deleted:
			deletes = append(deletes, r.ID)
		}
	}
	tx.bulk(insertRuns, inserts)
	tx.bulk(updateRuns, updates)
	tx.bulk(pokeRuns, pokes)
	tx.bulk(deleteRuns, deletes)
}
