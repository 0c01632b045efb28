//go:build !linux

package expr

import (
	"runtime"
	"sync/atomic"
	"time"
)

var runningScripts atomic.Int64

// cpuMeter estimates the processor time of one script, as its share of the cores among all that are running.
type cpuMeter struct{ running atomic.Bool }

func (m *cpuMeter) start() {
	m.running.Store(true)
	runningScripts.Add(1)
}

func (m *cpuMeter) stop() {
	m.running.Store(false)
	runningScripts.Add(-1)
}

// lap returns the time used in one checkInterval.
func (m *cpuMeter) lap() time.Duration {
	if !m.running.Load() {
		return 0
	}
	cores := int64(runtime.GOMAXPROCS(0))
	return checkInterval * time.Duration(cores) / time.Duration(max(cores, runningScripts.Load()))
}
