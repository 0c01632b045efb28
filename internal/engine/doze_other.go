//go:build !linux

package engine

import "time"

// Go's timers are precise enough on other systems.
const timerSlack = 0

func doze(time.Duration) {}
