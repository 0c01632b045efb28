package store

import "math"

// State is what a stored branch is doing.
type State int64

// The states, whose numbers are part of the stored format.
const (
	// Ready needs a turn.
	Ready State = iota
	// Open is a wait that has not ended.
	Open
	// Delivered is a wait that has its outcome, and needs a turn.
	Delivered
	// Holding waits for the branches beneath it.
	Holding
	// Withdrawn has branches beneath it that can no longer run, and are being removed.
	Withdrawn
	// Suspended is a wait of a failed run, kept for a retry.
	Suspended
)

// BranchID names a branch. A run never gives a number out twice.
type BranchID struct{ Run, N int64 }

// Branch is a branch's row.
type Branch struct {
	BranchID
	// Parent is the branch that holds it, or 0 for the run itself.
	Parent int64
	State  State
	// Kind is what an open wait is listed and counted as; empty is not at all.
	Kind string
	// Due is when it needs a turn. Deadline is the wait's own, and Bound the
	// soonest of the scopes around it.
	Due, Deadline, Bound int64
	// WaitList names the list that an open wait is on, and Pos is its position there.
	// For a delivered one, Pos is the order of delivery, and WaitList is set if a pause has to find it. The column is called line.
	WaitList string
	Pos      int64
	// Request and Outcome belong to the rules of shared state, and Data to the engine.
	Request, Outcome, Data []byte

	// counted and storedList are what the store has for this row.
	counted, storedList string
}

// Front is before every position in a wait list, and Back after.
const (
	Front = math.MinInt64
	Back  = math.MaxInt64
)

const branchColumns = `run, n, parent, state, kind, due, deadline, bound, line, pos, request, outcome, data`

var (
	putBranches = &Bulk{Upsert, "branches", []string{"run", "n"},
		[]string{"parent", "state", "kind", "due", "deadline", "bound", "line", "pos", "request", "outcome", "data"}}
	insertBranches = &Bulk{Insert, "branches", putBranches.Key, putBranches.Columns}
	deleteBranches = &Bulk{Delete, "branches", putBranches.Key, nil}
)

func (b *Branch) scan(row Row) error {
	var line []byte
	err := row.Scan(&b.Run, &b.N, &b.Parent, (*int64)(&b.State), &b.Kind, &b.Due, &b.Deadline, &b.Bound,
		&line, &b.Pos, &b.Request, &b.Outcome, &b.Data)
	b.WaitList = string(line)
	b.counted, b.storedList = b.listedAs(), b.WaitList
	return err
}

func (b *Branch) size() int { return len(b.Request) + len(b.Outcome) + len(b.Data) }

func (b *Branch) listedAs() string {
	if b.State != Open {
		return ""
	}
	return b.Kind
}

// Branch returns a branch, or nil.
func (r *Reader) Branch(id BranchID) *Branch {
	return one[Branch](r, `SELECT `+branchColumns+` FROM branches WHERE run = $1 AND n = $2`, id.Run, id.N)
}

// BranchesByID returns those of a run's branches that exist.
func (r *Reader) BranchesByID(run int64, numbers []int64) []*Branch {
	return all[Branch](r, `SELECT `+branchColumns+` FROM branches WHERE run = $1 AND n = ANY($2)`, run, numbers)
}

// readAheadBytes is the most that [Reader.BranchesOf] gives for a run, on average. Hundreds
// of runs may hold what it gave while they wait for their turns.
const readAheadBytes = 16 << 10

// BranchesOf returns every branch of some small runs. It is short if they are too heavy to be read ahead.
func (r *Reader) BranchesOf(runs []int64) (rows []*Branch, short bool) {
	room := len(runs) * readAheadBytes
	rows, short = page[Branch](r, room, `SELECT `+branchColumns+` FROM branches WHERE run = ANY($1)`, runs)
	for _, b := range rows {
		room -= b.size()
	}
	return rows, short || room < 0
}

// Branches lists a run's branches after a number.
func (r *Reader) Branches(run, after int64, limit int) (rows []*Branch, more bool) {
	return upTo[Branch](r, limit, `SELECT `+branchColumns+` FROM branches WHERE run = $1 AND n > $2 ORDER BY n LIMIT $3`, run, after)
}

// Children lists the branches directly beneath one, after a number.
func (r *Reader) Children(parent BranchID, after int64, limit int) (rows []*Branch, more bool) {
	return upTo[Branch](r, limit, `SELECT `+branchColumns+` FROM branches
		WHERE run = $1 AND parent <> 0 AND parent = $2 AND n > $3 ORDER BY n LIMIT $4`, parent.Run, parent.N, after)
}

// DueBranches lists a run's branches that need a turn, in the order in which they get it.
func (r *Reader) DueBranches(run, now int64, limit int) (rows []*Branch, more bool) {
	return upTo[Branch](r, limit, `SELECT `+branchColumns+` FROM branches
		WHERE run = $1 AND due <> 0 AND due <= $2 ORDER BY due, pos, n LIMIT $3`, run, now)
}

// NextBranchDue is when a run's first branch falls due after a time, or 0.
func (r *Reader) NextBranchDue(run, after int64) int64 {
	return r.number(`SELECT due FROM branches WHERE run = $1 AND due <> 0 AND due > $2 ORDER BY due LIMIT 1`, run, after)
}

// Branch returns a copy of a branch, or nil.
func (tx *Tx) Branch(id BranchID) *Branch {
	b, ok := tx.branches[id]
	if !ok {
		b, ok = tx.known.branches[id]
	}
	if !ok {
		return unflushed(tx, func(r *Reader) *Branch { return r.Branch(id) })
	}
	if b == nil {
		return nil
	}
	clone := *b
	return &clone
}

// PutBranch stores a branch that is new, or was read from this transaction or is known not to have changed.
func (tx *Tx) PutBranch(b *Branch) {
	tx.track(b, b.listedAs(), b.WaitList)
	clone := *b
	tx.branches[b.BranchID] = &clone
	tx.whole.set(b.BranchID, &clone)
	tx.note(b.size())
}

// DeleteBranch removes a branch, under the same terms as [Tx.PutBranch].
func (tx *Tx) DeleteBranch(b Branch) {
	tx.track(&b, "", "")
	tx.branches[b.BranchID] = nil
	tx.whole.set(b.BranchID, nil)
	tx.note(0)
}

func (tx *Tx) track(b *Branch, kind, list string) {
	if _, ok := tx.branches[b.BranchID]; !ok {
		tx.order = append(tx.order, b.BranchID)
	}
	if kind != b.counted {
		if run := tx.Run(b.Run); run != nil {
			tx.countWait(run, b.counted, -1)
			tx.countWait(run, kind, 1)
		}
	}
	for _, name := range [...]string{b.storedList, list} {
		if name != "" {
			tx.waitLists[name] = append(tx.waitLists[name], b.BranchID)
		}
	}
	b.counted, b.storedList = kind, list
}

func (tx *Tx) countWait(run *Run, kind string, n int64) {
	if kind != "" {
		tx.Count(Counter{WaitCount, run.Workflow, kind}, n)
	}
}

func (tx *Tx) flushBranches() {
	var inserts, puts, deletes []any
	for _, id := range tx.order {
		b := tx.branches[id]
		if b == nil {
			deletes = append(deletes, id.Run, id.N)
			continue
		}
		rows := &puts
		if run := tx.runs[id.Run]; run != nil && run.write == inserted && !tx.wroteBranches {
			rows = &inserts // which need not look for the row first
		}
		tx.holdFiles(runHolder(b.Run), b.Request, b.Outcome, b.Data)
		*rows = appendRow(*rows, len(tx.order), b.Run, b.N, b.Parent, int64(b.State), b.Kind, b.Due, b.Deadline, b.Bound,
			optional(b.WaitList), b.Pos, b.Request, b.Outcome, b.Data)
	}
	tx.wroteBranches = tx.wroteBranches || len(tx.order) > 0
	tx.known.follow(tx.branches, tx.waitLists)
	tx.order = tx.order[:0]
	clear(tx.branches)
	clear(tx.waitLists)
	tx.bulk(deleteBranches, deletes)
	tx.bulk(insertBranches, inserts)
	tx.bulk(putBranches, puts)
}
