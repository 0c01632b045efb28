package expr

import (
	"errors"
	"sync"
	"time"
)

// A script that passes its limit inside a built-in function, such as a search
// of one huge string for another, runs on until that returns, which can take
// hours. Nothing can stop it, so new scripts are held back instead: first those
// with the same source, and all others only if several sources have run away.
const runawaysOfOneSource = 2

var (
	errRunaway  = errors.New("earlier runs of this script are past their time limit and cannot be stopped; it can run again when they have ended, or the server is restarted")
	errRunaways = errors.New("too many scripts are past their time limit and cannot be stopped; JavaScript can run again when they have ended, or the server is restarted")
)

// One source alone cannot fill this, even if it starts in every expression VM at once.
var abandoned = runaways{most: 2 * maxVMs, bySource: map[string]int{}}

// runaways counts the scripts that have been halted and have yet to stop.
type runaways struct {
	most     int
	mu       sync.Mutex
	total    int
	bySource map[string]int
}

func (r *runaways) add(source string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total += n
	if r.bySource[source] += n; r.bySource[source] == 0 {
		delete(r.bySource, source)
	}
}

// admit gives runaways a moment before it refuses a script, since nearly all stop at once.
func (r *runaways) admit(source string) error {
	const tries, pause = 100, 10 * time.Millisecond
	err := r.refusal(source)
	for try := 0; err != nil && try < tries; try++ {
		time.Sleep(pause)
		err = r.refusal(source)
	}
	return err
}

func (r *runaways) refusal(source string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.bySource[source] >= runawaysOfOneSource:
		return errRunaway
	case r.total >= r.most:
		return errRunaways
	}
	return nil
}
