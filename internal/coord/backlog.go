package coord

import (
	"github.com/bide/bide/internal/store"
)

// A job does one thing to every wait that was on a list at one moment. It is
// decided there and then, and carried out over as many commits as it takes.
type job struct {
	// Number is above the position of every wait that it is for.
	Number int64 `json:"number"`
	At     int64 `json:"at"`
	// It ends them with Outcome, moves their deadlines to Until, or offers them a kept signal until one takes it.
	Outcome *Outcome `json:"outcome,omitempty"`
	Until   int64    `json:"until,omitempty"`
	Offer   bool     `json:"offer,omitempty"`
	// After is the position that it has got to.
	After int64 `json:"after"`
}

// backlog is a wait list's unfinished jobs, oldest first.
type backlog struct {
	Jobs []*job `json:"jobs"`
}

func (tx *Tx) jobs(list string) []*job {
	if list != "" && tx.Store.Backlogs() > 0 {
		if pending := backlogs.Load(tx.Store, list); pending != nil {
			return pending.Jobs
		}
	}
	return nil
}

// endedUpTo is the position up to which a list's waits have ended, though their rows may not say so yet.
func (tx *Tx) endedUpTo(list string) int64 {
	position := int64(store.Front)
	for _, j := range tx.jobs(list) {
		if j.Outcome != nil {
			position = j.Number
		}
	}
	return position
}

// endAll ends every wait on a list, and returns how many there were.
func (tx *Tx) endAll(list string, o Outcome) int { return tx.startJob(list, &job{Outcome: &o}) }

// startJob returns how many waits the job reaches.
func (tx *Tx) startJob(list string, j *job) (reached int) {
	j.Number, j.At, j.After = tx.Store.Next(), tx.Now, tx.endedUpTo(list)
	earlier := tx.jobs(list)
	if earlier == nil {
		var done bool
		if reached, done = tx.work(list, j); done {
			return reached
		}
		tx.Store.AddBacklogs(1)
	}
	backlogs.Save(tx.Store, list, &backlog{append(earlier, j)}, tx.Now)
	if !j.Offer && (j.Outcome == nil || j.Outcome.Error == nil) {
		reached += tx.Store.CountInTime(list, j.After, tx.Now)
	}
	return reached
}

func (tx *Tx) work(list string, j *job) (reached int, done bool) {
	for !tx.Store.Full() {
		rows, more := tx.Store.Waiters(list, j.After, pageSize)
		for _, b := range rows {
			if b.Pos > j.Number {
				return reached, true
			}
			if tx.Store.Full() {
				return reached, false
			}
			j.After = b.Pos
			if tx.apply(j, b) {
				reached++
				if j.Offer {
					return reached, true
				}
			}
		}
		if !more {
			return reached, true
		}
	}
	return reached, false
}

// apply reports whether the job has ended or moved the wait.
func (tx *Tx) apply(j *job, b *store.Branch) bool {
	switch {
	case j.Until != 0 && AskOf(b).Moved >= j.Number:
		return false
	case !tx.receptive(b, j.At):
		tx.unlink(b)
		return false
	case j.Offer:
		tx.Store.Spend(1)
		return tx.offerKept(b)
	case j.Outcome == nil:
		tx.moveAs(b, j.Until, j.Number)
	case b.Run == Workers:
		tx.dismiss(b)
	default:
		if j.Outcome.Signal != 0 {
			tx.Store.AdvanceCursor(b.Run, b.WaitList[len(eventLists):], j.Outcome.Signal)
		}
		tx.deliverAt(b, *j.Outcome, j.At)
	}
	return true
}

func (tx *Tx) workOffBacklog(list string) {
	jobs := tx.jobs(list)
	if jobs == nil {
		return
	}
	tx.Store.KeepShort()
	for len(jobs) > 0 {
		if _, done := tx.work(list, jobs[0]); !done {
			backlogs.Save(tx.Store, list, &backlog{jobs}, tx.Now)
			return
		}
		jobs = jobs[1:]
	}
	backlogs.Drop(tx.Store, list)
	tx.Store.AddBacklogs(-1)
}

// CatchUp does to one open wait what unfinished jobs would. It comes before anything else may end the wait.
func (tx *Tx) CatchUp(b *store.Branch) {
	for _, j := range tx.jobs(b.WaitList) {
		if b.WaitList != "" && b.Pos < j.Number {
			tx.apply(j, b)
		}
	}
}
