package main

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/store/postgres"
	"github.com/bide/bide/internal/store/sqlite"
)

// groupSize is about how many turns the engine commits together in a burst.
const groupSize = 256

// Values as long as those of the timer workflow.
var (
	parkedRun, endedRun = bytes.Repeat([]byte("r"), 100), bytes.Repeat([]byte("r"), 190)
	waitingBranch       = bytes.Repeat([]byte("b"), 130)
	twoSteps            = bytes.Repeat([]byte("s"), 260)
)

func (s *session) openStore() (*store.Store, error) {
	place, err := s.newPlace()
	if err != nil {
		return nil, err
	}
	open, where := sqlite.Open, place.Dir
	if place.URL != "" {
		open, where = postgres.Open, place.URL
	}
	backend, err := open(s.ctx, where)
	if err != nil {
		return nil, err
	}
	return store.New(s.ctx, backend, store.Config{Finish: func(*store.Tx) {}, Committed: func(*store.Tx, int, time.Duration) {}})
}

// sleeper is the rows of a parked run.
type sleeper struct {
	run    store.Run
	branch store.Branch
}

// ceiling writes the rows of parking and of a burst to the real schema, synced,
// some runs a commit, with nothing read, decided or served.
func (s *session) ceiling(perCommit int) (r rates, err error) {
	db, err := s.openStore()
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	sleepers, due := make([]sleeper, s.runs), db.Now()
	inGroups := func(write func(*store.Tx, *sleeper)) (float64, error) {
		began := time.Now()
		for group := range slices.Chunk(sleepers, perCommit) {
			if err := db.Write(s.ctx, func(tx *store.Tx) error {
				for i := range group {
					write(tx, &group[i])
				}
				return nil
			}); err != nil {
				return 0, err
			}
		}
		return perSecond(len(sleepers), began), nil
	}

	if r.park, err = inGroups(func(tx *store.Tx, z *sleeper) {
		z.run = store.Run{ID: db.NewRunID(), Workflow: "timer", Revision: 1, Status: store.Waiting, Started: tx.Now, Due: due, Data: parkedRun}
		z.branch = store.Branch{BranchID: store.BranchID{Run: z.run.ID, N: 1}, State: store.Open, Kind: "wait", Due: due, Deadline: due, Data: waitingBranch}
		tx.InsertRun(&z.run)
		tx.PutBranch(&z.branch)
	}); err != nil {
		return r, err
	}
	r.burst, err = inGroups(func(tx *store.Tx, z *sleeper) {
		run := tx.Assume(z.run)
		run.Status, run.Ended, run.Due, run.Data = store.Succeeded, tx.Now, 0, endedRun
		tx.PutRun(run)
		tx.DeleteBranch(z.branch)
		tx.AddHistory(run.ID, store.Steps{First: 1, Last: 2, Data: twoSteps})
	})
	return r, err
}
