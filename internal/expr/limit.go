package expr

import (
	"context"
	"fmt"
	"time"
)

// checkInterval is how often a running script's processor time is read. Most scripts end before the
// first reading, and so never pay for one.
const checkInterval = 20 * time.Millisecond

// await waits for a script's outcome, until ctx ends or the script has used its limit of processor
// time. At each tick, lap gives the time used since the one before.
func await(ctx context.Context, limit time.Duration, ticks <-chan time.Time, lap func() time.Duration, done <-chan outcome) (o outcome, finished bool) {
	for used := time.Duration(0); used < limit; {
		select {
		case o := <-done:
			return o, true
		case <-ctx.Done():
			return outcome{err: ctx.Err()}, false
		case <-ticks:
			used += lap()
		}
	}
	return outcome{err: fmt.Errorf("out of time: the limit is %g s of processor time", limit.Seconds())}, false
}
