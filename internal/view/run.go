package view

import (
	"time"

	"github.com/bide/bide/node"
)

// The statuses of a run.
const (
	Running   = "running"
	Waiting   = "waiting"
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Run is one execution of a workflow.
type Run struct {
	ID        string      `json:"id"`
	Workflow  string      `json:"workflow"`
	Revision  int         `json:"revision"`
	Status    string      `json:"status" enum:"running,waiting,succeeded,failed,cancelled"`
	Output    node.Item   `json:"output"`
	Error     *node.Error `json:"error"`
	StartedAt time.Time   `json:"startedAt"`
	EndedAt   *time.Time  `json:"endedAt"`
	DueAt     *time.Time  `json:"dueAt,omitempty" doc:"The nearest deadline of a waiting run."`
	Parent    string      `json:"parent,omitempty" doc:"The run that called this one."`
	Detached  bool        `json:"detached,omitempty" doc:"Its parent does not wait for it."`
	By        string      `json:"by,omitempty" doc:"Who started it through the API."`
	CanRetry  bool        `json:"canRetry" doc:"It has failed, or its parent's failure has stopped it, and a retry can take it up."`
	Steps     int         `json:"steps" doc:"How many steps it has taken."`

	Labels map[string]string `json:"labels"`
	Input  node.Item         `json:"input,omitempty" doc:"Its first item. Lists leave it out, and a run from before inputs were stored has none."`
	Cache  node.Item         `json:"cache,omitempty" doc:"Its cache, as it is now or was at the end. Lists leave it out."`
}

// Ended reports whether the run has succeeded, failed or been cancelled.
func (r Run) Ended() bool { return r.EndedAt != nil }

// RunFilter narrows a list of runs; empty members match all.
type RunFilter struct {
	Workflow string `json:"workflow,omitempty"`
	Status   string `json:"status,omitempty"`
	// Labels are written NAME:VALUE, and a run has to have them all.
	Labels   []string `json:"label,omitempty"`
	Revision int      `json:"revision,omitempty"`
	// Node is one at which a run waits or has failed, and Code that of its error.
	Node string `json:"node,omitempty"`
	Code string `json:"code,omitempty"`
	// A run has started at Since or later, and before Until.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Query is a run's id, or text in its labels, its input or a key that it waits on, in any letter case.
	Query string `json:"q,omitempty"`
	// IDs are the only runs that can match, and Parent is the run that has called them.
	IDs    []string `json:"id,omitempty"`
	Parent string   `json:"parent,omitempty"`
	// Allows, unless nil, picks runs by their workflow and who started them. It is for lists, and not for operations.
	Allows func(workflow, by string) bool `json:"-"`
}

// Failures are the failed runs, by where and how they have failed.
type Failures struct {
	Groups  []FailureGroup `json:"groups" doc:"The largest first."`
	Partial bool           `json:"partial" doc:"Only the newest failed runs were counted."`
}

// FailureGroup counts the runs of a workflow that have failed at one node with one code.
type FailureGroup struct {
	Workflow string `json:"workflow"`
	Node     string `json:"node" doc:"For a child's failure, the node that called it."`
	Code     string `json:"code"`
	Count    int    `json:"count"`
	Message  string `json:"message" doc:"That of the newest run."`
}

// RunCounts counts runs by status.
type RunCounts struct {
	Running   int64 `json:"running"`
	Waiting   int64 `json:"waiting"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
}

// AddRuns adds to the count of a status.
func AddRuns(c *RunCounts, status string, n int64) {
	counter := map[string]*int64{Running: &c.Running, Waiting: &c.Waiting, Succeeded: &c.Succeeded, Failed: &c.Failed, Cancelled: &c.Cancelled}[status]
	if counter != nil {
		*counter += n
	}
}

// Step is a batch that left a node.
type Step struct {
	Number    int         `json:"number" doc:"From 1. It is also the cursor of the steps that follow."`
	Node      string      `json:"node"`
	Output    string      `json:"output"`
	At        time.Time   `json:"at"`
	Since     time.Time   `json:"since" doc:"When the batch arrived at the node."`
	Items     []node.Item `json:"items"`
	Count     int         `json:"count" doc:"How many items left, including any that were cut."`
	Truncated bool        `json:"truncated,omitempty" doc:"Items were cut to keep the history small."`
	Skipped   int         `json:"skipped,omitempty" doc:"How many steps before this one were cut."`
	Message   string      `json:"message,omitempty" doc:"What a log node wrote."`
}

// Stats is read from counters, so it costs the same however many runs there are.
type Stats struct {
	Runs  RunCounts   `json:"runs"`
	Waits []WaitCount `json:"waits"`
	Now   time.Time   `json:"now" doc:"The engine's clock."`
}
