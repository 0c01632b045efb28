package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

const (
	// trustedFor is how long a write that succeeded counts as proof that writes work.
	trustedFor = 2 * time.Second
	// probeBytes is more than is left on a disk that has just refused a write.
	probeBytes = 256 << 10
	probeName  = "_"
)

// writeResult is how the latest commit went.
type writeResult struct {
	at     time.Time
	failed bool
}

func (s *Store) noteWrite(err error) {
	if err == nil || errors.Is(err, ErrUnavailable) {
		s.lastWrite.Store(&writeResult{at: time.Now(), failed: err != nil})
	}
}

// RecheckWrites is [Store.CheckWrites] if the latest write has failed, and otherwise writes nothing.
func (s *Store) RecheckWrites(ctx context.Context) error {
	if !s.lastWrite.Load().failed {
		return nil
	}
	return s.CheckWrites(ctx)
}

// CheckWrites fails while the store takes no writes. Unless one has just succeeded, it finds out by writing.
func (s *Store) CheckWrites(ctx context.Context) error {
	last := s.lastWrite.Load()
	if !last.failed && time.Since(last.at) < trustedFor {
		return nil
	}
	size := 16
	if last.failed {
		size = probeBytes
	}
	padding := make([]byte, size)
	_, _ = rand.Read(padding) // random bytes are not compressed, and it never fails
	// A write cannot be given up once it is queued, and a check has to answer in time.
	done := make(chan error, 1)
	go func() {
		err := s.Write(ctx, func(tx *Tx) error {
			tx.bulk(putObjects, []any{key(probeName), int64(0), padding})
			return nil
		})
		if err == nil {
			err = s.Write(context.WithoutCancel(ctx), func(tx *Tx) error {
				tx.exec(`DELETE FROM objects WHERE name = $1`, key(probeName))
				return nil
			})
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return &Unavailable{Reason: "a write has got no answer", Cause: ctx.Err()}
	}
}
