//go:build !linux

package expr

import (
	"runtime"
	"sync/atomic"
	"time"
)

var runningScripts atomic.Int64

// cpuMeter estimates the processor time of one script, as its share of the cores among all that are running.
type cpuMeter struct{}

func (*cpuMeter) start() { runningScripts.Add(1) }

func (*cpuMeter) stop() { runningScripts.Add(-1) }

// lap returns the time used in one checkInterval.
func (*cpuMeter) lap() time.Duration {
	cores := int64(runtime.GOMAXPROCS(0))
	return checkInterval * time.Duration(cores) / time.Duration(max(cores, runningScripts.Load()))
}
