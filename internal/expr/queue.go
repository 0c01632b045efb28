package expr

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// A yield that has gathered no other task, or has taken longer than slowYield, was wasted.
	// None follows for yieldPause times as long.
	slowYield  = 3 * time.Millisecond
	yieldPause = 20
)

// queue runs scripts, and shares a number of slots for them among workflows. A workflow gets another
// slot only while it holds fewer than are free. So one takes at most half, a second half of the rest,
// and a workflow that holds none waits only if several others are busy.
//
// A worker runs one task after another, and ends when none is left. On a busy machine, short scripts
// then follow each other on one core, whose caches still hold the engine and the VM. Whenever a task
// could begin, another worker is on its way, so that idle cores are used and a slow script holds up no other.
type queue struct {
	mu      sync.Mutex
	free    int
	held    map[string]int
	waiting []*task
	// starting is set while a worker has yet to look for its first task.
	starting      bool
	noYieldBefore time.Time
}

type task struct {
	workflow string
	run      func()
	// hasSlot is guarded by the queue's mutex.
	hasSlot bool
}

func newQueue(slots int) *queue { return &queue{free: slots, held: map[string]int{}} }

func (q *queue) add(t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, t)
	if q.needsWorker() {
		go q.work(time.Now().After(q.noYieldBefore))
	}
}

// remove keeps a task from beginning or, if it is running, frees its slot.
func (q *queue) remove(t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.DeleteFunc(q.waiting, func(other *task) bool { return other == t })
	q.release(t)
	if q.needsWorker() {
		go q.work(false)
	}
}

// needsWorker counts the worker as started if it reports true. It needs the mutex.
func (q *queue) needsWorker() bool {
	if q.starting || q.nextIndex() < 0 {
		return false
	}
	q.starting = true
	return true
}

func (q *queue) work(yield bool) {
	if yield {
		q.gather()
	}
	growStack(false)
	for t := q.takeAfter(nil); t != nil; t = q.takeAfter(t) {
		t.run()
	}
}

// gather lets the goroutines that are ready to run add their tasks first. With a core to spare, that takes no time.
func (q *queue) gather() {
	began := time.Now()
	runtime.Gosched()
	took := time.Since(began)
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) < 2 || took > slowYield {
		q.noYieldBefore = time.Now().Add(yieldPause * took)
	}
}

// takeAfter returns a worker's next task, or nil. finished is nil for its first.
func (q *queue) takeAfter(finished *task) *task {
	q.mu.Lock()
	defer q.mu.Unlock()
	if finished == nil {
		q.starting = false
	} else {
		q.release(finished)
	}
	i := q.nextIndex()
	if i < 0 {
		return nil
	}
	t := q.waiting[i]
	q.waiting = slices.Delete(q.waiting, i, i+1)
	t.hasSlot = true
	q.free--
	q.held[t.workflow]++
	if q.needsWorker() {
		go q.work(false)
	}
	return t
}

// nextIndex finds the first waiting task of those whose workflows hold the fewest slots. It gives -1 if none may begin.
func (q *queue) nextIndex() int {
	next, fewest := -1, q.free
	for i := 0; i < len(q.waiting) && fewest > 0; i++ {
		if held := q.held[q.waiting[i].workflow]; held < fewest {
			next, fewest = i, held
		}
	}
	return next
}

func (q *queue) release(t *task) {
	if t.hasSlot {
		t.hasSlot = false
		q.free++
		addCount(q.held, t.workflow, -1)
	}
}

// growStack gives a new goroutine the stack that the engine needs in one step. Growing it frame by frame,
// with a copy each time, costs a short script a tenth of its time. The frame is reserved on entry, so it need not be used.
//
//go:noinline
func growStack(useFrame bool) {
	if useFrame {
		var frame [40 << 10]byte
		runtime.KeepAlive(&frame)
	}
}
