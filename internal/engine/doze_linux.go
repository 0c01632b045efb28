package engine

import (
	"syscall"
	"time"
)

// timerSlack is how late Go's timers may fire here, where they wait in whole milliseconds.
const timerSlack = 1100 * time.Microsecond

// doze sleeps through the last of a wait precisely.
func doze(d time.Duration) {
	if d > 0 {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil) // if it is cut short, the dispatcher finds nothing due yet
	}
}
