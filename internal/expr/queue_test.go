package expr

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
)

// slowTasks adds tasks that run until they are told to end.
type slowTasks struct {
	*testing.T
	queue *queue
	ends  map[string]chan struct{}
}

func newSlowTasks(t *testing.T, slots int) *slowTasks {
	s := &slowTasks{t, newQueue(slots), map[string]chan struct{}{}}
	t.Cleanup(func() {
		for _, end := range s.ends {
			close(end)
		}
	})
	return s
}

func (s *slowTasks) add(workflow string, count int) (last *task) {
	if s.ends[workflow] == nil {
		s.ends[workflow] = make(chan struct{})
	}
	end := s.ends[workflow]
	for range count {
		last = &task{workflow: workflow, run: func() { <-end }}
		s.queue.add(last)
	}
	synctest.Wait()
	return last
}

func (s *slowTasks) endOne(workflow string) {
	s.ends[workflow] <- struct{}{}
	synctest.Wait()
}

func (s *slowTasks) want(held map[string]int, waiting int) {
	s.Helper()
	synctest.Wait()
	if q := s.queue; !maps.Equal(q.held, held) || len(q.waiting) != waiting {
		s.Fatalf("%v are held and %d wait, want %v and %d", q.held, len(q.waiting), held, waiting)
	}
}

func TestSlotsAreSharedAmongWorkflows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowTasks(t, 8)
		s.add("a", 20)
		s.want(map[string]int{"a": 4}, 16)
		s.add("b", 20)
		s.add("c", 1)
		s.add("d", 1)
		s.add("e", 1)
		s.want(map[string]int{"a": 4, "b": 2, "c": 1, "d": 1}, 35)

		s.endOne("a")
		s.want(map[string]int{"a": 3, "b": 2, "c": 1, "d": 1, "e": 1}, 34)
		for _, workflow := range []string{"c", "d", "e"} {
			s.endOne(workflow)
		}
		s.want(map[string]int{"a": 3, "b": 3}, 33)
	})
}

func TestARemovedTaskNeitherBeginsNorKeepsItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowTasks(t, 1)
		running, waiting := s.add("a", 1), s.add("b", 1)
		s.add("c", 2)
		s.queue.remove(waiting)
		s.want(map[string]int{"a": 1}, 2)
		s.queue.remove(running)
		s.want(map[string]int{"c": 1}, 1)

		s.endOne("a") // which must not free a slot for the second time
		s.want(map[string]int{"c": 1}, 1)
		s.endOne("c")
		s.endOne("c")
		if s.want(map[string]int{}, 0); s.queue.free != 1 {
			t.Errorf("%d slots are free", s.queue.free)
		}
	})
}

func TestQuickTasksPassASlowOneInTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlowTasks(t, 3)
		s.add("a", 1)
		var order []int
		for i := range 5 {
			s.queue.add(&task{workflow: "a", run: func() { order = append(order, i) }})
		}
		if s.want(map[string]int{"a": 1}, 0); !slices.Equal(order, []int{0, 1, 2, 3, 4}) {
			t.Errorf("they ran as %v", order)
		}
	})
}
