package store

import (
	"fmt"
	"strings"
)

// Reach is who may still get a stored signal.
type Reach int64

// The reaches, whose numbers are part of the stored format.
const (
	// ToAll is for every run that may see it, once each.
	ToAll Reach = iota
	// ToOne is for the first wait to ask.
	ToOne
	// Spent is kept, without its payload, only to recognise a repeat or to be put back.
	Spent
)

// Signal is an entry in the log of a key.
type Signal struct {
	Seq     int64
	Key     string
	Reach   Reach
	Action  string
	Payload []byte
	Sent    int64
	Expires int64
	Dedupe  string
	// Before, if not 0, keeps the signal only for runs whose Seq is less.
	Before int64
	// Taken is 1 once it has ended a wait.
	Taken int64
}

const signalColumns = `seq, name, reach, action, payload, sent, expires, dedupe, only_before, taken`

func (s *Signal) scan(row Row) error {
	var name, dedupe []byte
	err := row.Scan(&s.Seq, &name, (*int64)(&s.Reach), &s.Action, &s.Payload, &s.Sent, &s.Expires, &dedupe, &s.Before, &s.Taken)
	s.Key, s.Dedupe = string(name), string(dedupe)
	return err
}

func (s *Signal) size() int { return len(s.Payload) }

// Signals lists kept signals before a number, newest first.
func (r *Reader) Signals(eventKey string, untaken bool, now, before int64, limit int) (rows []*Signal, more bool) {
	sql, args := `SELECT `+signalColumns+` FROM signals WHERE seq < $1 AND reach + 0 < 2 AND expires + 0 > $2`, []any{before, now}
	if eventKey != "" {
		sql, args = sql+` AND name = $3`, append(args, key(eventKey))
	}
	if untaken {
		sql += ` AND taken = 0`
	}
	return upTo[Signal](r, limit, fmt.Sprint(sql, ` ORDER BY seq DESC LIMIT $`, len(args)+1), args...)
}

// KeptSignal returns a signal that [Reader.Signals] would list, or nil.
func (r *Reader) KeptSignal(seq, now int64) *Signal {
	return one[Signal](r, `SELECT `+signalColumns+` FROM signals WHERE seq = $1 AND reach + 0 < 2 AND expires + 0 > $2`, seq, now)
}

// SignalRange says which of a key's signals a wait may see.
type SignalRange struct {
	Key string
	Run *Run
	// After and SentBefore bound the signals' numbers and times.
	After, SentBefore int64
}

const visible = ` FROM signals WHERE name = $1 AND expires + 0 > $3 AND sent < $4 AND (only_before = 0 OR only_before > $5) AND seq > $2`

const (
	unseenSignals = `SELECT * FROM (SELECT ` + signalColumns + ` FROM signals
			WHERE name = $1 AND reach = 0 AND expires + 0 > $3 AND sent < $4 AND (only_before = 0 OR only_before > $5)
			AND seq > coalesce((SELECT seq FROM cursors WHERE run = $6 AND name = $1 AND seq > $2), $2) ORDER BY seq LIMIT 1) AS to_all
		UNION ALL SELECT * FROM (SELECT ` + signalColumns + visible + ` AND reach = 1 ORDER BY seq LIMIT 1) AS to_one`
	owedSignals = ` UNION ALL SELECT ` + signalColumns + ` FROM signals WHERE seq = (SELECT min(c.seq) FROM cursors c CROSS JOIN signals s
		WHERE c.run = $6 AND c.name > $7 AND c.name < $8 AND s.seq = c.seq AND s.seq + 0 > $2 AND s.expires + 0 > $3 AND s.sent < $4)`
	firstSignal = ` ORDER BY 1 LIMIT 1`
)

// OldestSignal returns the first signal in sight that the run has not had, or nil.
func (tx *Tx) OldestSignal(s SignalRange) *Signal {
	if latest, ok := tx.known.latestSignals[s.Key]; ok && latest <= s.After {
		return nil
	}
	sql, args := unseenSignals+firstSignal, []any{key(s.Key), s.After, tx.Now, s.SentBefore, s.Run.Seq, s.Run.ID}
	if s.Run.Version > 0 { // none is owed before the first turn
		sql, args = unseenSignals+owedSignals+firstSignal, append(args, key(s.Key+owedMark), pastPrefix(s.Key+owedMark))
	}
	tx.flushSignals()
	return unflushed(tx, func(r *Reader) *Signal { return one[Signal](r, sql, args...) })
}

// LastSignalBefore is the number of the last signal on a key, below another, that was sent before a time.
func (tx *Tx) LastSignalBefore(eventKey string, below, sent int64) (seq int64) {
	for _, reach := range []Reach{ToAll, ToOne} {
		seq = max(seq, tx.number(`SELECT seq FROM signals WHERE name = $1 AND reach = $2 AND seq < $3 AND sent < $4 ORDER BY seq DESC LIMIT 1`,
			key(eventKey), int64(reach), below, sent))
	}
	return seq
}

// IsRepeat reports whether a signal with this key and dedupe key is kept.
func (tx *Tx) IsRepeat(eventKey, dedupe string) bool {
	if repeat, ok := tx.known.repeats[Dedupe{eventKey, dedupe}]; ok && !repeat {
		return false
	}
	tx.flushSignals()
	return unflushed(tx, func(r *Reader) bool {
		return r.number(`SELECT 1 FROM signals WHERE name = $1 AND dedupe = $2 AND expires + 0 > $3 LIMIT 1`, key(eventKey), key(dedupe), tx.Now) != 0
	})
}

// InsertSignal adds to the log.
func (tx *Tx) InsertSignal(s *Signal) {
	// A key's signals have to be numbered in the order of their commits, which only a read of its latest ensures.
	if _, ok := tx.known.latestSignals[s.Key]; ok {
		tx.known.latestSignals[s.Key] = s.Seq
	} else if tx.attempt.optimistic {
		tx.Fail(errNeedsLock)
	}
	delete(tx.known.repeats, Dedupe{s.Key, s.Dedupe})
	tx.holdFiles(holder{kind: heldBySignal, owner: s.Seq}, s.Payload)
	tx.signals = append(tx.signals, s.Seq, key(s.Key), int64(s.Reach), s.Action, s.Payload, s.Sent, s.Expires, optional(s.Dedupe), s.Before, s.Taken)
	tx.note(len(s.Payload))
}

var insertSignals = &Bulk{Insert, "signals", []string{"seq"}, strings.Split(signalColumns, ", ")[1:]}

// cursorAdvance is a call of [Tx.AdvanceCursor].
type cursorAdvance struct {
	run, seq int64
	key      string
}

// flushSignals writes the signals and cursors that have been held back. It comes before any statement that may touch them.
func (tx *Tx) flushSignals() {
	signals, advances := tx.signals, tx.advances
	tx.signals, tx.advances = nil, nil
	tx.bulk(insertSignals, signals)
	for _, a := range advances {
		// A run often succeeds in the commit of its last signal, and then needs no cursor.
		if run := tx.runs[a.run]; run == nil || run.Status != Succeeded {
			tx.send(`INSERT INTO cursors (run, name, seq, holders) VALUES ($1, $2, $3, 1) ON CONFLICT (run, name) DO UPDATE
				SET holders = CASE WHEN cursors.seq = excluded.seq THEN cursors.holders + 1 ELSE 1 END, seq = excluded.seq
				WHERE cursors.seq <= excluded.seq`, a.run, key(a.key), a.seq)
		}
	}
}

// MarkSignalTaken notes that a signal has ended a wait.
func (tx *Tx) MarkSignalTaken(seq int64) { tx.exec(`UPDATE signals SET taken = 1 WHERE seq = $1`, seq) }

// SpendSignal takes a signal for one wait out of reach, and drops its payload.
func (tx *Tx) SpendSignal(seq int64) {
	tx.exec(`UPDATE signals SET reach = 2, taken = 1, payload = NULL WHERE seq = $1`, seq)
}

// RestoreSignal undoes [Tx.SpendSignal].
func (tx *Tx) RestoreSignal(seq int64, payload []byte) {
	clear(tx.known.latestSignals)
	tx.holdFiles(holder{kind: heldBySignal, owner: seq}, payload)
	tx.exec(`UPDATE signals SET reach = 1, taken = 0, payload = $2 WHERE seq = $1`, seq, payload)
}

// AdvanceCursor records that one more of a run's waits has got a signal that is for all runs.
func (tx *Tx) AdvanceCursor(run int64, eventKey string, seq int64) {
	tx.advances = append(tx.advances, cursorAdvance{run, seq, eventKey})
	tx.note(len(eventKey))
}

// RewindCursor undoes [Tx.AdvanceCursor]. With the last holder, the run has yet to get the signal.
func (tx *Tx) RewindCursor(run int64, eventKey string, seq int64) {
	tx.exec(`UPDATE cursors SET seq = CASE WHEN holders <= 1 THEN seq - 1 ELSE seq END, holders = holders - 1
		WHERE run = $1 AND name = $2 AND seq = $3`, run, key(eventKey), seq)
}

// owedMark, which no key holds, joins a key and a number in the name of a cursor that stands for one signal.
const owedMark = "\xff"

// OfferSignalAgain lets a run get a signal for all runs again, wherever its cursor has got to.
func (tx *Tx) OfferSignalAgain(run int64, eventKey string, seq int64) {
	tx.exec(`INSERT INTO cursors (run, name, seq, holders) VALUES ($1, $2, $3, 0)`, run, key(fmt.Sprint(eventKey, owedMark, seq)), seq)
}

// EndSignalOffer undoes [Tx.OfferSignalAgain], if there was one.
func (tx *Tx) EndSignalOffer(run int64, eventKey string, seq int64) {
	tx.exec(`DELETE FROM cursors WHERE run = $1 AND name = $2`, run, key(fmt.Sprint(eventKey, owedMark, seq)))
}

// ExpiredSignals lists signals whose time to live is over.
func (r *Reader) ExpiredSignals(now int64, limit int) []int64 {
	return r.numbers(`SELECT seq FROM signals WHERE expires <= $1 ORDER BY expires LIMIT $2`, now, int64(limit))
}

// OldSignals lists the first signals in the log, as far as they were sent by a time.
func (r *Reader) OldSignals(sentBy int64, limit int) []int64 {
	return r.numbers(`SELECT seq FROM (SELECT seq, sent FROM signals ORDER BY seq LIMIT $2) AS oldest WHERE sent <= $1 ORDER BY seq`, sentBy, int64(limit))
}

// DeleteSignals removes signals from the log, and then the cursors on their keys that have no signal
// left behind them. So a run never has more cursors than there are kept signals that it has had.
func (tx *Tx) DeleteSignals(seqs []int64) {
	if len(seqs) == 0 {
		return
	}
	tx.exec(`DELETE FROM cursors WHERE (run, name) IN (SELECT c.run, c.name
		FROM (SELECT DISTINCT name FROM signals WHERE seq = ANY($1) AND reach + 0 = 0) AS gone CROSS JOIN cursors c
		WHERE c.name = gone.name AND c.seq < coalesce((SELECT s.seq FROM signals s
			WHERE s.name = gone.name AND s.reach = 0 AND NOT (s.seq + 0 = ANY($1)) ORDER BY s.seq LIMIT 1), 9223372036854775807))`, seqs)
	tx.exec(`DELETE FROM signals WHERE seq = ANY($1)`, seqs)
}
