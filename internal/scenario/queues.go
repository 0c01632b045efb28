package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// StartingQueue is a queue that exists, empty, when a scenario begins.
type StartingQueue struct {
	Capacity int `json:"capacity,omitempty"`
}

// queues lays the queues in v over base.
func (r *reader) queues(v *flow.Value, base map[string]StartingQueue) map[string]StartingQueue {
	all := maps.Clone(base)
	for _, m := range r.members(v, "queues") {
		r.object(m.Value, "a queue", "capacity")
		all[m.Key] = StartingQueue{Capacity: r.number(m.Value.Get("capacity"), 0, 0)}
	}
	return all
}

func (s *stage) createQueues(ctx context.Context) error {
	for id, q := range s.queues {
		if _, err := s.engine.PutQueue(ctx, id, q.Capacity); err != nil {
			return fmt.Errorf("creating the queue %q: %w", oneLine(id), err)
		}
	}
	return nil
}

// queueMention finds a queue's id in a definition's JSON.
var queueMention = regexp.MustCompile(`"queueId":("(?:[^"\\]|\\.)*")`)

// queuesUsed returns those of the server's queues that the workflows name, since a node fails if its queue does not exist.
func queuesUsed(ctx context.Context, workflows []*workflow, live *engine.Engine) (map[string]StartingQueue, error) {
	named := map[string]bool{}
	eachMatch(workflows, queueMention, func(groups []string) { named[rawjson.Text(node.Item(groups[1]))] = true })
	used := map[string]StartingQueue{}
	for id := range named {
		switch q, err := live.Queue(ctx, id); {
		case err == nil:
			used[id] = StartingQueue{Capacity: q.Capacity}
		case !errors.Is(err, node.ErrNotFound) && !errors.Is(err, node.ErrInvalidArg):
			return nil, err
		}
	}
	return used, nil
}
