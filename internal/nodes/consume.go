package nodes

import (
	"time"

	"github.com/bide/bide/node"
)

type consumeFields struct {
	QueueID     node.Key       `json:"queueId" required:"true" doc:"The queue's name; saving the workflow creates it if needed."`
	Concurrency int            `json:"concurrency" min:"1" default:"1" doc:"How many elements may be in work at once."`
	MaxAttempts int            `json:"maxAttempts" min:"1" default:"10" doc:"How many runs an element gets before it is set aside."`
	RetryDelay  time.Duration  `json:"retryDelay" default:"10s" doc:"The pause after the first failed run."`
	Backoff     float64        `json:"backoff" min:"1" default:"2" doc:"Multiplies the pause after each further failure."`
	BatchSize   int            `json:"batchSize" min:"1" doc:"Give each run an array of this many elements."`
	MaxWait     *time.Duration `json:"maxWait" doc:"Start with a smaller batch after waiting this long for a full one."`
}

func consumeNode() *node.Type {
	return node.Define(node.Def[consumeFields]{
		Type: "queue.consume", Version: 1, Group: groupTriggers,
		Summary: "Starts a run for each element of a queue, and tries again if the run fails.",
		Details: "An element is only gone when its run has succeeded, so with a `concurrency` of 1 the work is done strictly in order. " +
			"Every attempt uses the same idempotency keys.\n\n" +
			"When the attempts are used up, or the run is cancelled, the element moves to a second queue, named like the first with `.dead` added.",
		Example: "queueId: invoices\nconcurrency: 4",
		Outputs: []node.Output{doneOutput("{element, attempt}, where attempt counts from 1.")},
		Check:   func(_ *consumeFields, c *node.Checker) { checkNeeds(c, "maxWait", "batchSize") },
		Trigger: func(_ *node.Context, f *consumeFields) (node.Trigger, error) {
			return node.Trigger{Consume: &node.Consume{
				Queue:       string(f.QueueID),
				Concurrency: f.Concurrency,
				MaxAttempts: f.MaxAttempts,
				Retry:       node.Backoff{Interval: f.RetryDelay, Factor: f.Backoff},
				BatchSize:   f.BatchSize,
				MaxWait:     f.MaxWait,
			}}, nil
		},
	})
}
