package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

// rootToken is the token outside any loop. Each round adds its index.
const rootToken = "r"

// moment is when something was stored, by the clock, the journal and its run's history.
type moment struct {
	at   time.Duration
	tick int64
	step int
}

var endless = moment{never, math.MaxInt64, math.MaxInt}

// item has the fields that the model reads, of whichever item.
type item struct {
	Run, Token, By string
	ID, Caller     string
	Element        json.RawMessage
	Body           struct{ ID string }
	ScheduledAt    *time.Time
	Attempt        int
	Reminder       int
	Items, Results []item
	Error          *node.Error
}

// elements are those of a take, or of a consumer's run.
func (i item) elements() (ids []string) {
	if json.Unmarshal(i.Element, &ids) != nil && i.Element != nil {
		return []string{strings.Trim(string(i.Element), `"`)}
	}
	return ids
}

// exit is an item that left a node.
type exit struct {
	moment
	run          *run
	node, output string
	item         item
	text         string
}

type run struct {
	view.Run
	runTicks
	program    *program
	start, end moment
	// removed is set if it is past the retention time, and known only from the archive.
	removed bool
	// input is the item of its first marker.
	input item
	// group is set if it was started for a buffer's group, which it has put out. around are the scopes that it lacks.
	group  *exit
	around []*block
	exits  []*exit
	visits []*visit
	// marks has the exit that each marker followed, by the marker and token, until a visit accounts for it.
	marks map[[2]string]*exit
}

// mayAwaitGroup reports whether a run may have been started for a group that it has yet to put out.
func (r *run) mayAwaitGroup() bool {
	return len(r.exits) == 0 && r.Parent == "" && r.program.has(func(b *block) bool { return b.kind == buffer })
}

// visit is one item's stay at a block.
type visit struct {
	*block
	run   *run
	token string
	// end is its exit, or else when it was withdrawn, or else endless.
	enter, end moment
	// exit has no output unless it left the node.
	exit   exit
	rounds []round
	// inside are all the visits within its bodies.
	inside []*visit
}

// round is one start of a body, and its last marker. Both are endless unless they came.
type round struct {
	token, last string
	start, end  moment
}

func (v *visit) id() string { return v.run.ID + " " + v.token + " " + v.name }

func (v *visit) withdrawn() bool { return v.exit.output == "" && v.end != endless }

func (v *visit) String() string {
	end := fmt.Sprintf("left by %q at %v (tick %d)", v.exit.output, v.end.at, v.end.tick)
	if v.end == endless {
		end = "still there"
	}
	return fmt.Sprintf("[%s, entered at %v (tick %d), %s]", v.id(), v.enter.at, v.enter.tick, end)
}

// model lays the runs' histories over their programs, and judges the result.
type model struct {
	*world
	runs   []*run
	visits []*visit
}

// read needs all work to have finished.
func (w *world) read() *model {
	m := &model{world: w}
	w.journal.awaitRecords()
	for _, h := range w.histories() {
		r := &run{Run: h.Run, removed: h.removed, end: endless, marks: map[[2]string]*exit{}}
		if r.Detached {
			r.Parent = "" // none of the rules for children applies to it
		}
		w.journal.mu.Lock()
		r.runTicks = *w.journal.runs[r.ID]
		w.journal.mu.Unlock()
		r.program = m.programOf(h.Workflow, r.firstRevision)
		if r.start = (moment{r.StartedAt.Sub(epoch), r.started, 0}); r.Ended() {
			r.end = moment{r.EndedAt.Sub(epoch), r.ended, math.MaxInt}
		}
		if len(h.steps) != len(r.steps) {
			m.errorf("the run %s has %d steps, but %d were stored", r.ID, len(h.steps), len(r.steps))
		} else if r.program != nil {
			m.runs = append(m.runs, r)
			m.readSteps(r, h.steps)
		}
	}
	slices.SortStableFunc(m.runs, func(a, b *run) int { return cmp.Compare(a.start.tick, b.start.tick) })
	m.readOperations()
	for _, r := range m.runs {
		m.follow(r)
		m.visits = append(m.visits, r.visits...)
	}
	return m
}

func (w *world) programOf(workflow string, revision int) (p *program) {
	for _, s := range w.saves {
		if s.workflow == workflow && s.revision == revision {
			return s.program
		}
	}
	// The reply to its save was lost.
	w.insist(0, func(e *engine.Engine) error {
		stored, err := e.Workflow(w.ctx, workflow, revision)
		if number, _ := strconv.Atoi(stored.Description); err == nil {
			p = w.programs[number]
		}
		return err
	})
	return p
}

func (m *model) readSteps(r *run, steps []view.Step) {
	unmarked := map[string][]*exit{}
	for i, step := range steps {
		step.Node = unspell(step.Node)
		for _, text := range step.Items {
			x := &exit{moment: moment{step.At.Sub(epoch), r.steps[i], i + 1}, run: r, node: step.Node, output: step.Output, text: string(text)}
			_ = json.Unmarshal(text, &x.item) // the items of a split are numbers
			if r.exits = append(r.exits, x); x.item.By != step.Node {
				if step.Output != node.Notify {
					unmarked[marker(step.Node)] = append(unmarked[marker(step.Node)], x)
				}
				continue
			}
			key := [2]string{step.Node, x.item.Token}
			if r.marks[key] != nil {
				m.errorf("the run %s passed %q twice with the token %s", r.ID, key[0], key[1])
			}
			r.marks[key] = x
			if before := unmarked[step.Node]; len(before) > 0 {
				r.marks[key], unmarked[step.Node] = before[len(before)-1], before[:len(before)-1]
			}
		}
	}
}

func (r *run) claim(name, token string) *exit {
	defer delete(r.marks, [2]string{name, token})
	return r.marks[[2]string{name, token}]
}

// follow finds a run's visits. Every marker has to belong to one, and the status has to fit them.
func (m *model) follow(r *run) {
	if head := r.marks[[2]string{r.program.head, rootToken}]; head != nil {
		r.input = head.item
	}
	var whole round
	if len(r.exits) > 0 && kindOf(r.exits[0].node) == buffer {
		whole = m.walkFromBuffer(r)
	} else {
		whole = m.walk(r, r.program.sequence, rootToken, r.end)
	}
	for key := range r.marks {
		m.errorf("the run %s passed %q with the token %s, where nothing led", r.ID, key[0], key[1])
	}
	finished := whole.end != endless
	// The end of a loop's body may look at the loop, which a group's run does not have.
	lacksLoop := finished && slices.ContainsFunc(r.around, func(b *block) bool { return b.kind == loop && b.variant })
	switch {
	case r.Status == view.Running, !r.Ended() && (finished || whole.start == endless && !r.mayAwaitGroup()), r.Status == view.Succeeded && !finished:
		m.errorf("the run %s is %s, and finished is %t", r.ID, r.Status, finished)
	case r.Status == view.Failed && (!m.raises(r.visits) && !lacksLoop || r.Error.Code == node.ErrInternal):
		m.errorf("the run %s failed without cause: %v", r.ID, r.Error)
	}
}

// raises reports whether one of some visits may have ended in an error.
func (m *model) raises(visits []*visit) bool {
	return slices.ContainsFunc(visits, func(v *visit) bool {
		return v.withdrawn() && (v.kind == fail || (v.kind == request || v.kind == call) && !v.handled || m.mayBeTurnedAway(v))
	})
}

// walk follows a token through a sequence that was withdrawn, if it was still going, at cut.
func (m *model) walk(r *run, s sequence, token string, cut moment) round {
	x := r.claim(s.head, token)
	if x == nil {
		return round{token: token, last: s.head, start: endless, end: endless}
	}
	result := round{token: token, last: s.head, start: x.moment, end: endless}
	for _, b := range s.blocks {
		v := &visit{block: b, run: r, token: token, enter: x.moment, end: cut}
		if x = r.claim(marker(b.name), token); x != nil {
			v.exit, v.end, result.last = *x, x.moment, marker(b.name)
		}
		if v.enter.step > v.end.step || v.end.step > cut.step || v.end.tick > cut.tick {
			m.errorf("%v is out of order, or went on after its withdrawal at tick %d", v, cut.tick)
		}
		r.visits = append(r.visits, v)
		outer := len(r.visits)
		for _, body := range b.bodies {
			if b.kind != loop && b.kind != batch {
				v.rounds = append(v.rounds, m.walk(r, body, token, v.end))
			}
			for i := range b.count {
				v.rounds = append(v.rounds, m.walk(r, body, fmt.Sprint(token, ".", i), v.end))
			}
		}
		if v.inside = r.visits[outer:]; x == nil {
			return result
		}
	}
	result.end = x.moment
	return result
}

// walkFromBuffer follows a run that goes on in place of a group's latest item, to the end of that item's sequence.
func (m *model) walkFromBuffer(r *run) round {
	r.group = r.exits[0]
	var rest []*block
	rest, r.around = r.program.find(r.group.node)
	if items := r.group.item.Items; len(items) > 0 {
		token, head := items[len(items)-1].Token, marker(r.group.node)
		return m.walk(r, sequence{head: head, blocks: rest[1:]}, token, r.end)
	}
	m.errorf("the run %s was started for the empty group %s", r.ID, r.group.text)
	return round{start: endless, end: endless}
}

// outlasts reports whether something that ended at a moment was still there after the work due at a time.
func (m *model) outlasts(end moment, due time.Duration) bool {
	return due != never && end.at > m.served(due) && m.served(due) <= m.now()
}

// overstays is outlasts for a visit whose place in time is known exactly.
func (m *model) overstays(v *visit, due time.Duration) bool {
	return !v.run.loose && m.outlasts(v.end, due)
}

func (m *model) endsBy(v *visit, due time.Duration, why string) {
	if m.overstays(v, due) {
		m.errorf("%v should have ended at %v: %s", v, due, why)
	}
}

func (m *model) run(id string) *run {
	if i := slices.IndexFunc(m.runs, func(r *run) bool { return r.ID == id }); i >= 0 {
		return m.runs[i]
	}
	return nil
}

// at lists the visits of some kinds of block with a key.
func (m *model) at(key string, kinds ...kind) (visits []*visit) {
	for _, v := range m.visits {
		if v.key == key && slices.Contains(kinds, v.kind) {
			visits = append(visits, v)
		}
	}
	return visits
}

// done lists what left the nodes of a kind by that output, including what was withdrawn before its marker.
func (m *model) done(k kind) (exits []*exit) {
	for _, r := range m.runs {
		for _, x := range r.exits {
			if x.output == node.Done && kindOf(x.node) == k {
				exits = append(exits, x)
			}
		}
	}
	return exits
}

func kindOf(name string) kind { return kind(strings.TrimRight(name, "0123456789")) }

// before reports whether one visit is known to have taken its place in a line before another.
func before(a, b *visit) bool { return !a.run.loose && !b.run.loose && a.enter.tick < b.enter.tick }

// checkAtRest checks what the engine shows of unfinished work, at the end of a script.
func (m *model) checkAtRest() {
	m.checkListedWaits()
	m.checkListedLeases()
	m.checkListedJobs()
	m.checkCanRetry()
	m.checkNoneOverdue()
	m.checkOperations()
}

// checkAll checks the whole story, when every run has ended.
func (m *model) checkAll() {
	m.checkRuns()
	m.checkHooks()
	m.checkSchedule()
	m.checkRetries()
	m.checkCanRetry()
	for _, v := range m.visits {
		m.checkDeadline(v)
		m.checkScope(v)
	}
	m.checkAnswers()
	m.checkSignals()
	m.checkCalls()
	m.checkRequests()
	m.checkWorkQueue()
	m.checkLeases()
	m.checkConsumer()
	m.checkBuffers()
	m.checkCounter()
	m.checkDedupe()
	m.checkUnknownLimiters()
	for limiter := range paceInterval {
		m.checkPace(limiter)
	}
	for key := range lockLimits {
		m.checkLockLimit(key)
		m.checkLockOrder(key)
	}
}
