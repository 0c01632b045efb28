package realtime

import (
	"syscall"
	"time"
)

// TimerSlack is how late Go's timers may fire here, where they wait in whole milliseconds.
const TimerSlack = 1100 * time.Microsecond

// wakeTime is about how late a thread wakes: the kernel's timer slack, and a core's leaving its idle state.
const wakeTime = 100 * time.Microsecond

// SleepPrecisely is for the last [TimerSlack] of a wait. A signal may cut it short.
func SleepPrecisely(d time.Duration) {
	if d <= 0 {
		return
	}
	end := time.Now().Add(d)
	if d > 2*wakeTime { // many short sleeps would otherwise keep a core busy
		d -= wakeTime
	}
	if syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil) == nil {
		for time.Now().Before(end) { // for less than wakeTime
		}
	}
}
