package nodes

import (
	"time"

	"github.com/google/uuid"

	"github.com/bide/bide/node"
)

type createQueueFields struct {
	QueueID  node.Key    `json:"queueId" doc:"The queue's name; a new UUID by default."`
	Elements []node.Item `json:"elements" doc:"What a new queue holds at first."`
	Capacity int         `json:"capacity" min:"1" doc:"The most elements that it may hold; no limit by default."`
}

func (f *createQueueFields) checkRoom() error {
	if f.Capacity > 0 && len(f.Elements) > f.Capacity {
		return node.Errorf(node.ErrInvalidArg, "%d elements do not fit a capacity of %d", len(f.Elements), f.Capacity)
	}
	return nil
}

func createQueueNode() *node.Type {
	return node.Define(node.Def[createQueueFields]{
		Type: "queue.create", Version: 1, Group: groupQueues,
		Summary: "Makes a queue, unless it is there already.",
		Details: "A queue holds JSON values on disk and hands them out oldest first. All workflows and the API share it, " +
			"and it outlives the run that made it. If the queue exists, its elements and capacity stay as they are.",
		Example: "queueId: invoices\ncapacity: 1000",
		Outputs: []node.Output{doneOutput("{queueId}")},
		Check: func(f *createQueueFields, c *node.Checker) {
			if err := f.checkRoom(); err != nil {
				c.Problem("elements", "%v", err)
			}
		},
		Run: func(_ *node.Context, f *createQueueFields) (node.Result, error) {
			if err := f.checkRoom(); err != nil {
				return nil, err
			}
			op := &node.QueueOp{Queue: string(f.QueueID), Action: node.QueueCreate, Elements: f.Elements, Capacity: f.Capacity}
			if op.Queue == "" {
				op.Queue = uuid.NewString()
			}
			return node.Wait{For: node.Request{Queue: op}}, nil
		},
	})
}

type enqueueFields struct {
	QueueID node.Key       `json:"queueId" required:"true" doc:"The queue's name."`
	Element node.Item      `json:"element" doc:"The value to add; the item by default."`
	Timeout *time.Duration `json:"timeout" doc:"How long to wait for room at most; 0 does not wait."`
}

func enqueueNode() *node.Type {
	return node.Define(node.Def[enqueueFields]{
		Type: "queue.enqueue", Version: 1, Group: groupQueues,
		Summary: "Adds an element to the back of a queue.",
		Details: "A full queue holds the item here until there is room, which slows a producer to the speed of its consumers. " +
			"A closed queue fails the node with `ErrInvalidArg`.",
		Example: "queueId: invoices\nelement: {order: \"{{ id }}\"}",
		Outputs: []node.Output{
			doneOutput("The item, once the element is stored."),
			timedOutOutput("The item, when the queue stayed full."),
		},
		Traits: node.Traits{Apart: true},
		Run: func(c *node.Context, f *enqueueFields) (node.Result, error) {
			put := &node.Put{Queue: string(f.QueueID), Element: orItem(c, f.Element)}
			return node.Wait{Until: c.Deadline(f.Timeout), For: node.Request{Put: put}}, nil
		},
	})
}

type queueWaitFields struct {
	QueueID node.Key      `json:"queueId" required:"true" doc:"The queue's name."`
	Timeout time.Duration `json:"timeoutMs" unit:"ms" default:"0" doc:"How long to wait at most, in milliseconds or with a unit; 0 is no limit."`
}

func queueWaitNode() *node.Type {
	return node.Define(node.Def[queueWaitFields]{
		Type: "queue.wait", Version: 1, Group: groupQueues,
		Summary: "Takes the next element of a queue, waiting until there is one.",
		Details: "Each element goes to one waiter, the one that has waited longest. Taking removes it for good; " +
			"to have an element come back when its work fails, use `queue.consume`.",
		Example: "queueId: invoices\ntimeoutMs: 30s",
		Outputs: []node.Output{
			doneOutput("{element}"),
			timedOutOutput("The incoming item, when no element came in time."),
			{Name: node.Closed, Doc: "The incoming item, when the queue is closed and empty.", Fails: node.ErrEmpty},
		},
		Traits: node.Traits{Apart: true},
		Run: func(c *node.Context, f *queueWaitFields) (node.Result, error) {
			wait := node.Wait{For: node.Request{Take: &node.Take{Queue: string(f.QueueID)}}}
			if f.Timeout > 0 {
				wait.Until = c.Now.Add(f.Timeout)
			}
			return wait, nil
		},
	})
}

func dequeueNode() *node.Type {
	return queueOpNode(node.QueueDequeue, "{element}",
		"Takes the next element of a queue without waiting.",
		"An empty queue fails the node with `ErrEmpty`. To wait for an element, use `queue.wait`.")
}

func peekNode() *node.Type {
	return queueOpNode(node.QueuePeek, "{length, element}",
		"Reads a queue's length and next element, and leaves it there.",
		"For an empty queue, `element` is left out.")
}

func closeQueueNode() *node.Type {
	return queueOpNode(node.QueueClose, "The item.",
		"Tells a queue's consumers that nothing more will come.",
		"The queue takes no new elements but still hands out those that it has. After the last one, every `queue.wait` on it leaves by `closed`.")
}

func clearQueueNode() *node.Type {
	return queueOpNode(node.QueueClear, "The item.",
		"Throws away the elements of a queue.",
		"The queue itself stays, and those who wait for an element keep waiting.")
}

func deleteQueueNode() *node.Type {
	return queueOpNode(node.QueueDelete, "The item.",
		"Removes a queue along with its elements.",
		"Nodes that are waiting on it fail with `ErrNotFound`. To let them finish in good order, use `queue.close`.")
}

type queueFields struct {
	QueueID node.Key `json:"queueId" required:"true" doc:"The queue's name."`
}

// queueOpNode defines a type that does one thing to a queue and never waits.
func queueOpNode(action, output, summary, details string) *node.Type {
	return node.Define(node.Def[queueFields]{
		Type: "queue." + action, Version: 1, Group: groupQueues,
		Summary: summary,
		Details: details,
		Example: "queueId: invoices",
		Outputs: []node.Output{doneOutput(output)},
		Run: func(_ *node.Context, f *queueFields) (node.Result, error) {
			return node.Wait{For: node.Request{Queue: &node.QueueOp{Queue: string(f.QueueID), Action: action}}}, nil
		},
	})
}
