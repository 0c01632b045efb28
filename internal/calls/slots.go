package calls

import (
	"cmp"
	"slices"

	"github.com/bide/bide/internal/coord"
)

const (
	// maxCalls is how many outside calls a server makes at once, beside the first of each workflow.
	maxCalls = 1024
	// reservedCalls of those are only for workflows that have under fewCalls in flight.
	reservedCalls = 256
	fewCalls      = 4
	// lanesPerCommit is how many of a workflow's lanes one commit looks at.
	lanesPerCommit = 64
)

// slots counts the calls in flight, and says which lanes may start more.
type slots struct {
	// wanted are the lanes in which calls may wait, by workflow and name.
	wanted               map[string]map[string]coord.Lane
	total                int
	byLane               map[coord.Lane]int
	byTarget, byWorkflow map[string]int
}

func newSlots() slots {
	return slots{
		wanted: map[string]map[string]coord.Lane{}, byLane: map[coord.Lane]int{}, byTarget: map[string]int{}, byWorkflow: map[string]int{},
	}
}

func (s *slots) want(names ...string) {
	for _, name := range names {
		lane := coord.ParseLane(name)
		if s.wanted[lane.Workflow] == nil {
			s.wanted[lane.Workflow] = map[string]coord.Lane{}
		}
		s.wanted[lane.Workflow][name] = lane
	}
}

func (s *slots) unwant(name string) {
	workflow := coord.ParseLane(name).Workflow
	delete(s.wanted[workflow], name)
	if len(s.wanted[workflow]) == 0 {
		delete(s.wanted, workflow)
	}
}

// capacity is how many more calls a lane may start. However many of a workflow's calls hang, there are slots for others.
func (s *slots) capacity(lane coord.Lane) int {
	free, own := maxCalls-s.total, s.byWorkflow[lane.Workflow]
	// A workflow takes at most twice as many of the unreserved slots as it leaves.
	n := (2*(free-reservedCalls) - own) / 3
	n = max(n, min(fewCalls-own, free))
	// A lane with nothing in flight may go further, so that the workflow's other calls go on too.
	if own == 0 || s.byLane[lane] == 0 && own < 8*(free-reservedCalls) {
		n = max(n, 1)
	}
	return min(n, lane.Width-s.byTarget[lane.Target])
}

// lanesWithCapacity lists those with the fewest calls in flight first, so that workflows take turns
// at a target that they share. more is set if it has left some out.
func (s *slots) lanesWithCapacity() (names []string, more bool) {
	inFlight := map[string]int{}
	for workflow, lanes := range s.wanted {
		if s.capacity(coord.Lane{Workflow: workflow, Width: 1}) <= 0 {
			continue // not even for an idle lane
		}
		limit := len(names) + lanesPerCommit
		for name, lane := range lanes {
			if len(names) == limit {
				more = true
				break
			}
			if s.capacity(lane) > 0 {
				names, inFlight[name] = append(names, name), s.byLane[lane]
			}
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(inFlight[a], inFlight[b]) })
	return names, more
}

func (s *slots) occupy(name string, n int) {
	lane := coord.ParseLane(name)
	s.total += n
	count(s.byLane, lane, n)
	count(s.byTarget, lane.Target, n)
	count(s.byWorkflow, lane.Workflow, n)
}

func count[K comparable](counts map[K]int, key K, n int) {
	counts[key] += n
	if counts[key] == 0 {
		delete(counts, key)
	}
}
