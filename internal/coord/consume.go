package coord

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// deadSuffix makes the id of a queue's dead-letter queue.
const deadSuffix = ".dead"

// consumer is a trigger that starts a run for each of a queue's elements.
type consumer struct {
	Workflow string `json:"workflow"`
	Node     string `json:"node"`
	// Spec is nil once the trigger is gone, and only its claims remain.
	Spec *node.Consume `json:"spec,omitempty"`
	// Busy counts its claims.
	Busy int `json:"busy,omitempty"`
}

// claim holds elements, and one of their consumer's places, from their first
// run until one succeeds. Between attempts, it is due for the next.
type claim struct {
	Number   int64            `json:"number"`
	Queue    string           `json:"queue"`
	Born     int64            `json:"born"`
	Workflow string           `json:"workflow"`
	Node     string           `json:"node"`
	Elements []*store.Element `json:"elements"`
	Batch    bool             `json:"batch,omitempty"`
	Attempt  int              `json:"attempt"`
	Seed     string           `json:"seed"`
}

// Epitaph says why an element is in a dead-letter queue.
type Epitaph struct {
	Error *node.Error `json:"error"`
	Run   string      `json:"run"`
}

func (q *queue) consumer(workflow, nodeName string) *consumer {
	for _, c := range q.Consumers {
		if c.Workflow == workflow && c.Node == nodeName {
			return c
		}
	}
	return nil
}

// SetConsumers replaces a workflow's consumers of a queue, given by node. With any, it creates the queue.
func (tx *Tx) SetConsumers(id, workflow string, specs map[string]*node.Consume) {
	q := store.Load[queue](tx.Tx, queuePrefix+id)
	if len(specs) > 0 {
		q, _ = tx.ensureQueue(id)
	} else if q == nil {
		return
	}
	for _, c := range q.Consumers {
		if c.Workflow == workflow {
			c.Spec = specs[c.Node]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		if q.consumer(workflow, name) == nil {
			q.Consumers = append(q.Consumers, &consumer{Workflow: workflow, Node: name, Spec: specs[name]})
		}
	}
	tx.serveConsumed(q)
}

func (tx *Tx) serveConsumed(q *queue) {
	q.Consumers = slices.DeleteFunc(q.Consumers, func(c *consumer) bool { return c.Spec == nil && c.Busy <= 0 })
	tx.serve(q)
}

// feed starts one run, for the consumer whose turn it is. If a batch is still filling, it says until when.
func (tx *Tx) feed(q *queue) (fed bool, due int64) {
	for i, c := range q.Consumers {
		if q.Length == 0 || c.Spec == nil || c.Busy >= c.Spec.Concurrency {
			continue
		}
		// A queue that is full or closed will not make the batch any larger.
		if q.Length < c.Spec.BatchSize && q.hasRoom(1) && !q.Closed {
			if c.Spec.MaxWait == nil {
				continue
			}
			if ripe := tx.head(q, 1)[0].Added + store.Span(*c.Spec.MaxWait); ripe > tx.Now {
				due = store.Sooner(due, ripe)
				continue
			}
		}
		c.Busy++
		q.Consumers = append(slices.Delete(q.Consumers, i, i+1), c)
		tx.attempt(&claim{
			Number: tx.Next(), Queue: q.ID, Born: q.Born, Workflow: c.Workflow, Node: c.Node,
			Elements: tx.pop(q, max(c.Spec.BatchSize, 1)), Batch: c.Spec.BatchSize > 0, Seed: rand.Text(),
		})
		return true, 0
	}
	return false, due
}

func (k *claim) items() []node.Item {
	items := make([]node.Item, len(k.Elements))
	for i, e := range k.Elements {
		items[i] = e.Data
	}
	return items
}

func (tx *Tx) attempt(k *claim) {
	element := k.Elements[0].Data
	if k.Batch {
		element = rawjson.Array(k.items())
	}
	k.Attempt++
	input := fmt.Appendf(nil, `{"element":%s,"attempt":%d}`, element, k.Attempt)
	if _, err := tx.Host.Launch(tx, Launch{Workflow: k.Workflow, Node: k.Node, Input: input, Seed: k.Seed, Claim: k.Number}); err != nil {
		tx.Fail(fmt.Errorf("starting the consumer of the queue %q: %w", k.Queue, err))
	}
	tx.Save(numbered(claimPrefix, k.Number), k, 0)
}

// specOf is the trigger of a claim as it is now, or nil if it is gone.
func (tx *Tx) specOf(k *claim) *node.Consume {
	if q := store.Load[queue](tx.Tx, queuePrefix+k.Queue); q != nil {
		if c := q.consumer(k.Workflow, k.Node); c != nil {
			return c.Spec
		}
	}
	return nil
}

// Settle follows the end of a claim's run; cause is nil if it succeeded.
func (tx *Tx) Settle(number int64, run *store.Run, cause *node.Error) {
	name := numbered(claimPrefix, number)
	k := store.Load[claim](tx.Tx, name)
	if k == nil {
		return
	}
	switch spec := tx.specOf(k); {
	case cause == nil:
	case run.Status == store.Failed && spec == nil:
		tx.restore(k.Queue, k.Born, k.Elements)
	case run.Status == store.Failed && k.Attempt < spec.MaxAttempts:
		tx.Save(name, k, tx.Now+store.Span(spec.Retry.After(k.Attempt-1)))
		return
	default:
		// Whatever its capacity, and even if it is closed: there is nowhere else for them to go.
		dead, _ := tx.ensureQueue(k.Queue + deadSuffix)
		brief := *cause
		brief.Item = nil
		tx.push(dead, rawjson.Marshal(Epitaph{Error: &brief, Run: tx.Host.RunID(run.ID)}), k.items()...)
		tx.serve(dead)
	}
	tx.releaseClaim(k)
}

func (tx *Tx) releaseClaim(k *claim) {
	tx.Drop(numbered(claimPrefix, k.Number))
	if q := store.Load[queue](tx.Tx, queuePrefix+k.Queue); q != nil {
		if c := q.consumer(k.Workflow, k.Node); c != nil {
			c.Busy--
		}
		tx.serveConsumed(q)
	}
}

func (tx *Tx) retryClaim(name string) {
	switch k := store.Load[claim](tx.Tx, name); {
	case k == nil || !store.Passed(tx.DueOf(name), tx.Now):
	case tx.specOf(k) != nil:
		tx.attempt(k)
	default:
		tx.restore(k.Queue, k.Born, k.Elements)
		tx.releaseClaim(k)
	}
}

// Redrive moves dead letters to the back of their queue: those that were there
// at the number upTo, and as many as one transaction takes.
func (tx *Tx) Redrive(id string, upTo int64) (moved int, more bool, err error) {
	q, err := tx.queue(id)
	if err != nil {
		return 0, false, err
	}
	dead, _ := tx.queue(id + deadSuffix)
	if dead == nil || dead.Length == 0 {
		return 0, false, nil
	}
	if q.Closed {
		return 0, false, closedQueue(id)
	}
	letters := slices.DeleteFunc(tx.head(dead, pageSize), func(e *store.Element) bool { return e.Pos > upTo })
	if len(letters) == 0 {
		return 0, false, nil
	}
	if q.Capacity > 0 {
		if letters = letters[:max(0, min(len(letters), q.Capacity-q.Length))]; len(letters) == 0 {
			return 0, false, node.Errorf(node.ErrFull, "the queue %s is full, so %d elements stay in %s", id, dead.Length, dead.ID)
		}
	}
	tx.push(q, nil, (&claim{Elements: tx.remove(dead, letters)}).items()...)
	tx.serve(dead)
	tx.serve(q)
	return len(letters), true, nil
}
