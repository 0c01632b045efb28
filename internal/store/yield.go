package store

import (
	"runtime"
	"time"
)

const (
	// smallGroup is the number of writes below which a commit costs more than they do.
	smallGroup = 24
	// The writer stops yielding once idleYields in a row have added no write, or after yieldTime.
	idleYields = 3
	yieldTime  = 2 * time.Millisecond
	// After yielding for slowYield, as it does behind long scripts, the writer does not yield for yieldPause.
	// Less is too long for a write that has stayed alone.
	slowYield     = 15 * time.Millisecond
	slowLoneYield = 5 * time.Millisecond
	yieldPause    = time.Second
)

// letGroupGrow lets the goroutines that are ready to run go first, if only a few writes have queued up.
// SQLite commits on the writer's own core, so on a busy machine it would otherwise spend that core on many small
// commits. With a core to spare this takes no time, and on PostgreSQL the round trips have the same effect.
func (s *Store) letGroupGrow() {
	began := time.Now()
	if s.backend.Peers() != nil || began.Before(s.noYieldBefore) {
		return
	}
	size := s.queueLength()
	for idle := 0; size < smallGroup && idle < idleYields && time.Since(began) < yieldTime; {
		runtime.Gosched()
		idle++
		if grown := s.queueLength(); grown > size {
			size, idle = grown, 0
		}
	}
	if took := time.Since(began); took > slowYield || size == 1 && took > slowLoneYield {
		s.noYieldBefore = time.Now().Add(yieldPause)
	}
}

func (s *Store) queueLength() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}
