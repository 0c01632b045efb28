package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/internal/when"
	"github.com/bide/bide/node"
)

// registered is what a workflow's triggers have been stored as.
type registered struct {
	Objects []string `json:"objects,omitempty"`
	Queues  []string `json:"queues,omitempty"`
}

// schedule is a schedule trigger. It is due at its next tick.
type schedule struct {
	Workflow string        `json:"workflow"`
	Node     string        `json:"node"`
	Spec     node.Schedule `json:"spec"`
	Tick     int64         `json:"tick"`
}

// setTriggers replaces a workflow's triggers, given by node.
func (e *Engine) setTriggers(tx *coord.Tx, workflow string, triggers map[string]node.Trigger) error {
	var old, now registered
	if stored := store.Load[registered](tx.Tx, triggersPrefix+workflow); stored != nil {
		old = *stored
	}
	consumers := map[string]map[string]*node.Consume{}
	for _, id := range old.Queues {
		consumers[id] = map[string]*node.Consume{}
	}
	for _, name := range slices.Sorted(maps.Keys(triggers)) {
		switch trigger := triggers[name]; {
		case e.noTriggers:
		case trigger.Hook != nil:
			now.Objects = append(now.Objects, routeName(trigger.Hook))
			tx.Save(routeName(trigger.Hook), &route{Workflow: workflow, Node: name, Method: trigger.Hook.Method, Path: trigger.Hook.Path}, 0)
		case trigger.Schedule != nil:
			object := schedulePrefix + coord.Clip(workflow+" "+name)
			now.Objects = append(now.Objects, object)
			// An edit elsewhere in the workflow does not put off the next tick.
			if kept := store.Load[schedule](tx.Tx, object); kept == nil || kept.Spec != *trigger.Schedule {
				if err := (&schedule{Workflow: workflow, Node: name, Spec: *trigger.Schedule}).start(tx, object); err != nil {
					return err
				}
			}
		case trigger.Consume != nil:
			id := trigger.Consume.Queue
			if now.Queues = append(now.Queues, id); consumers[id] == nil {
				consumers[id] = map[string]*node.Consume{}
			}
			consumers[id][name] = trigger.Consume
		}
	}
	for _, object := range old.Objects {
		if !slices.Contains(now.Objects, object) {
			tx.Drop(object)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(consumers)) {
		tx.SetConsumers(id, workflow, consumers[id])
	}
	if len(now.Objects)+len(now.Queues) == 0 {
		tx.Drop(triggersPrefix + workflow)
	} else {
		tx.Save(triggersPrefix+workflow, &now, 0)
	}
	return nil
}

func (s *schedule) ticks() (*when.Schedule, error) {
	zone, err := when.Zone(s.Spec.Zone)
	if err != nil {
		return nil, err
	}
	return when.NewSchedule(s.Spec.Cron, s.Spec.Every, zone)
}

func (s *schedule) start(tx *coord.Tx, name string) error {
	ticks, err := s.ticks()
	if err == nil {
		s.Tick = store.Micros(ticks.Next(store.Time(tx.Now)))
		tx.Save(name, s, s.Tick)
	}
	return err
}

// tick starts a schedule's run, in the commit that moves it on to the next. All the ticks that were missed make one.
func (e *Engine) tick(tx *coord.Tx, name string) error {
	s := store.Load[schedule](tx.Tx, name)
	if s == nil || !store.Passed(s.Tick, tx.Now) {
		return nil
	}
	ticks, err := s.ticks()
	if err != nil {
		return err
	}
	last := ticks.Last(store.Time(s.Tick), store.Time(tx.Now))
	// A tick is missed if no server was up for it, and not just because one is busy.
	late := store.Time(tx.Now).Sub(last)
	if missed := late > time.Minute || store.Micros(last) < e.booted && late > time.Second; !missed || !s.Spec.Skip {
		input := fmt.Appendf(nil, `{"scheduledAt":%s}`, rawjson.Marshal(last))
		if _, err := tx.Host.Launch(tx, coord.Launch{Workflow: s.Workflow, Node: s.Node, Input: input}); err != nil {
			return err
		}
	}
	s.Tick = store.Micros(ticks.Next(last))
	tx.Save(name, s, s.Tick)
	return nil
}
