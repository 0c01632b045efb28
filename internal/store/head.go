package store

import (
	"fmt"
	"slices"
)

// head is the store's one row of totals, with what else every transaction has to know.
type head struct {
	// seq is the highest number given out. The transaction may go on to lastNumber, unless that is 0.
	seq, lastNumber int64
	backlogs        int64
	// latest is the time of the latest commit that left work ready. It shows when the clock has gone back.
	latest  int64
	changed bool

	catalog, format int64
}

// headQuery's fingerprint leaves out the totals that every commit changes.
var headQuery = newPrefetch(func(optimistic bool) string {
	fingerprint := "0"
	if optimistic {
		fingerprint = hashOf(`concat_ws(' ', backlogs, catalog, format)`)
	}
	return fmt.Sprintf(`SELECT %s AS fingerprint, seq, backlogs, latest, catalog, format FROM (SELECT seq, backlogs, latest,
		coalesce((SELECT n FROM counts WHERE family = %d), 0) AS catalog, (%s) AS format FROM head) AS totals`, fingerprint, CatalogCount, formatQuery)
})

func (h *head) scan(row Row) error {
	return row.Scan(&h.seq, &h.backlogs, &h.latest, &h.catalog, &h.format)
}

// Next returns the next number in the store's one order of acknowledgement.
func (tx *Tx) Next() int64 { return tx.Skip(1) + 1 }

// Skip sets aside the n numbers after the one that it returns.
func (tx *Tx) Skip(n int64) int64 {
	if h := &tx.head; h.lastNumber != 0 && h.seq+n > h.lastNumber {
		h.seq = unflushed(tx, func(r *Reader) int64 { return r.number(`SELECT nextval('number_blocks')`) }) * NumberBlock
		h.lastNumber = h.seq + NumberBlock
	}
	tx.head.seq, tx.head.changed = tx.head.seq+n, true
	return tx.head.seq - n
}

// Backlogs is the number of wait lists with unfinished bulk work. While it is 0, as
// it nearly always is, nobody need look for any.
func (tx *Tx) Backlogs() int64 { return tx.head.backlogs }

// AddBacklogs changes [Tx.Backlogs].
func (tx *Tx) AddBacklogs(n int64) {
	tx.head.backlogs, tx.head.changed = tx.head.backlogs+n, true
	tx.note(0)
}

func (tx *Tx) flushHead() {
	h := tx.head
	leavesWork := Passed(tx.NextAlarm, tx.Now) || slices.ContainsFunc(tx.changed, func(r *Run) bool { return Passed(r.Due, tx.Now) })
	if h.changed || leavesWork {
		// An optimistic transaction may commit after one with higher numbers and a later time.
		tx.exec(`UPDATE head SET seq = CASE WHEN seq > $1 THEN seq ELSE $1 END, backlogs = $2,
			latest = CASE WHEN latest > $3 THEN latest ELSE $3 END`, h.seq, h.backlogs, tx.Now)
	} else if tx.remote && len(tx.changed) == 0 {
		// Only a commit that has written waits for a synchronous standby. One that has just found a repeat has to
		// wait too: the first request's commit stays on the primary if its own wait is broken off.
		tx.send(`UPDATE head SET seq = seq WHERE current_setting('synchronous_standby_names') <> ''`)
	}
}
