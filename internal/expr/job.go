package expr

import (
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// job is an evaluation as a worker of a [queue] runs it. Its caller only waits, and so is free at the
// limit even if the script is inside a built-in function that does not look for interrupts.
type job struct {
	evaluation *evaluation
	workflow   string
	function   string
	args       []any
	meter      cpuMeter
	// checks ticks once the script has begun.
	checks *time.Ticker
	done   chan outcome

	// mu keeps halt apart from the script's calls into Go.
	mu sync.Mutex
	// vm is set while the script runs, and halted once its caller no longer waits.
	vm     *vm
	halted bool
}

type outcome struct {
	text string
	err  error
}

func newJob(e *evaluation, function string, args ...any) *job {
	j := &job{evaluation: e, workflow: e.env.Workflow, function: function, args: args, checks: time.NewTicker(checkInterval), done: make(chan outcome, 1)}
	j.checks.Stop()
	return j
}

func (j *job) run() { j.done <- j.execute() }

func (j *job) execute() (o outcome) {
	// A fault in the engine must fail this script alone.
	debug.SetPanicOnFault(true)
	defer func() {
		cause := recover()
		if cause != nil {
			o = outcome{err: fmt.Errorf("the JavaScript engine failed: %v", cause)}
		}
		j.detach(cause == nil)
	}()
	if err := abandoned.admit(j.workflow, j.evaluation.source); err != nil {
		return outcome{err: err}
	}
	m, err := vms.take(j.evaluation.usesLuxon)
	if err != nil {
		return outcome{err: err}
	}
	if !j.attach(m) {
		vms.put(m)
		return outcome{}
	}

	j.meter.start()
	defer j.meter.stop()
	j.checks.Reset(checkInterval)
	result, err := m.js.Call(m.exports, j.function, j.args...)
	if err != nil {
		return outcome{err: err}
	}
	o.text, o.err = result.Text()
	return o
}

// attach reports false if the job has been halted.
func (j *job) attach(m *vm) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.halted {
		j.vm, m.current = m, j
	}
	return !j.halted
}

// detach gives up the job's VM, which is used again only if it is intact and has not been interrupted.
func (j *job) detach(intact bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	m := j.vm
	if m == nil {
		return
	}
	j.vm, m.current = nil, nil
	if intact && !j.halted {
		vms.put(m)
	} else {
		m.js.Close()
	}
	if j.halted {
		abandoned.add(j.workflow, j.evaluation.source, -1)
	}
}

// halt stops the script, or keeps it from beginning, and cuts it off from its Env.
func (j *job) halt() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.halted = true
	if j.vm != nil {
		j.vm.js.Interrupt()
		abandoned.add(j.workflow, j.evaluation.source, 1)
	}
}
