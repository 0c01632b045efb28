package coord

import (
	"github.com/bide/bide/internal/store"
)

// A job does one thing to every wait that stood in a line at one moment. It is
// decided there and then, and carried out over as many commits as it takes.
type job struct {
	// Number is above the place of every wait that it is for.
	Number int64 `json:"number"`
	At     int64 `json:"at"`
	// It ends them with Outcome, or else moves their deadlines to Until.
	Outcome *Outcome `json:"outcome,omitempty"`
	Until   int64    `json:"until,omitempty"`
	// After is the place that it has got to.
	After int64 `json:"after"`
}

// backlog is a line's unfinished jobs, oldest first.
type backlog struct {
	Jobs []*job `json:"jobs"`
}

func (tx *Tx) jobs(line string) []*job {
	if line != "" && tx.Sweeps() > 0 {
		if pending := store.Load[backlog](tx.Tx, sweepPrefix+line); pending != nil {
			return pending.Jobs
		}
	}
	return nil
}

// floor is the place up to which a line's waits have ended, though their rows may not say so yet.
func (tx *Tx) floor(line string) int64 {
	floor := int64(store.Front)
	for _, j := range tx.jobs(line) {
		if j.Outcome != nil {
			floor = j.Number
		}
	}
	return floor
}

// endAll ends every wait in a line, and returns how many there were.
func (tx *Tx) endAll(line string, o Outcome) int { return tx.begin(line, &job{Outcome: &o}) }

func (tx *Tx) begin(line string, j *job) (reached int) {
	j.Number, j.At, j.After = tx.Next(), tx.Now, tx.floor(line)
	earlier := tx.jobs(line)
	if earlier == nil {
		var done bool
		if reached, done = tx.work(line, j); done {
			return reached
		}
		tx.AddSweeps(1)
	}
	tx.Save(sweepPrefix+line, &backlog{append(earlier, j)}, tx.Now)
	if j.Outcome != nil && j.Outcome.Error == nil {
		reached += tx.CountInTime(line, j.After, tx.Now)
	}
	return reached
}

func (tx *Tx) work(line string, j *job) (reached int, done bool) {
	for !tx.Full() {
		rows, more := tx.Line(line, j.After, pageSize)
		for _, b := range rows {
			if b.Pos > j.Number {
				return reached, true
			}
			if tx.Full() {
				return reached, false
			}
			if j.After = b.Pos; tx.apply(j, b) {
				reached++
			}
		}
		if !more {
			return reached, true
		}
	}
	return reached, false
}

func (tx *Tx) apply(j *job, b *store.Branch) (changed bool) {
	switch {
	case j.Outcome == nil && AskOf(b).Moved >= j.Number:
		return false
	case !tx.receptive(b, j.At):
		tx.unlink(b)
		return false
	case j.Outcome == nil:
		tx.moveAs(b, j.Until, j.Number)
	case b.Run == workers:
		tx.dismiss(b)
	default:
		if j.Outcome.Signal != 0 {
			tx.AdvanceCursor(b.Run, b.Line[len(eventPrefix):], j.Outcome.Signal)
		}
		tx.deliverAt(b, *j.Outcome, j.At)
	}
	return true
}

func (tx *Tx) sweep(line string) {
	jobs := tx.jobs(line)
	if jobs == nil {
		return
	}
	for len(jobs) > 0 {
		if _, done := tx.work(line, jobs[0]); !done {
			tx.Save(sweepPrefix+line, &backlog{jobs}, tx.Now)
			return
		}
		jobs = jobs[1:]
	}
	tx.Drop(sweepPrefix + line)
	tx.AddSweeps(-1)
}

// CatchUp does to one open wait what unfinished jobs would, and reports whether
// that changed it. It comes before anything else may end the wait.
func (tx *Tx) CatchUp(b *store.Branch) (changed bool) {
	for _, j := range tx.jobs(b.Line) {
		if b.Line != "" && b.Pos < j.Number && tx.apply(j, b) {
			changed = true
		}
	}
	return changed
}
