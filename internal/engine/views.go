package engine

import (
	"time"

	"github.com/bide/bide/node"
)

// Page is part of a list. Next, unless empty, is the cursor of the next part.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

// Paging asks for a part of a list. A Limit of 0 is 100. A page of large
// values may be shorter than its limit and still have a Next.
type Paging struct {
	Cursor string
	Limit  int
}

// Workflow is one revision of a workflow.
type Workflow struct {
	Name        string    `json:"name"`
	Revision    int       `json:"revision"`
	Description string    `json:"description,omitempty"`
	SavedAt     time.Time `json:"savedAt"`
	File        string    `json:"file,omitempty" doc:"The file in the server's workflow folder that it comes from."`
	Tag         string    `json:"tag,omitempty" doc:"Changes with every save; send it as If-Match."`
	// Source and Definition are left out of lists.
	Source     string    `json:"source,omitempty" doc:"The file as it was saved."`
	Definition node.Item `json:"definition,omitempty" doc:"The workflow as JSON, with each node's version."`
	Runs       RunCounts `json:"runs"`
}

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
	Steps     int         `json:"steps" doc:"How many steps it has taken."`
}

// Ended reports whether the run has succeeded, failed or been cancelled.
func (r Run) Ended() bool { return r.EndedAt != nil }

// RunFilter narrows a list of runs; empty members match all.
type RunFilter struct{ Workflow, Status string }

// RunCounts counts runs by status.
type RunCounts struct {
	Running   int64 `json:"running"`
	Waiting   int64 `json:"waiting"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`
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

// Wait is an open wait.
type Wait struct {
	ID       string     `json:"id"`
	Run      string     `json:"run"`
	Workflow string     `json:"workflow"`
	Node     string     `json:"node"`
	Kind     string     `json:"kind" doc:"The node's type, delay or retry."`
	Key      string     `json:"key,omitempty" doc:"The event key, queue, line, lock or child run that it waits for."`
	DueAt    *time.Time `json:"dueAt"`
	Since    time.Time  `json:"since"`
	Place    int        `json:"place,omitempty" doc:"Its place in a line, from 1. Given in the list of one run's waits."`
	// CanResume, CanCancel and CanMove say what its id allows.
	CanResume bool        `json:"canResume"`
	CanCancel bool        `json:"canCancel"`
	CanMove   bool        `json:"canMove"`
	ResumeURL string      `json:"resumeUrl,omitempty"`
	Form      *node.Form  `json:"form,omitempty"`
	Error     *node.Error `json:"error,omitempty" doc:"The failure that a retry follows."`
}

// WaitFilter narrows a list of waits; empty members match all. Key is an event key.
type WaitFilter struct{ Run, Key, Workflow, Kind string }

// WaitCount is the number of open waits of one workflow and kind.
type WaitCount struct {
	Workflow string `json:"workflow"`
	Kind     string `json:"kind"`
	Count    int64  `json:"count"`
}

// Stats is read from counters, so it costs the same however many runs there are.
type Stats struct {
	Runs  RunCounts   `json:"runs"`
	Waits []WaitCount `json:"waits"`
	Now   time.Time   `json:"now" doc:"The engine's clock."`
}

// Link is what a resume URL stands for.
type Link struct {
	// Open is false once the wait has ended.
	Open  bool
	DueAt *time.Time
	// Form is nil for a link that takes a plain payload, and may be nil for one that ended without a decision.
	Form     *node.Form
	Decision *node.Decision
	Zone     *time.Location
}

// Signal is a kept signal.
type Signal struct {
	EventKey  string    `json:"eventKey"`
	Action    string    `json:"action"`
	Payload   node.Item `json:"payload,omitempty"`
	Deliver   string    `json:"deliver"`
	DedupeKey string    `json:"dedupeKey,omitempty"`
	SentAt    time.Time `json:"sentAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	Taken     bool      `json:"taken" doc:"It has ended at least one wait."`
}

// SignalFilter narrows a list of signals.
type SignalFilter struct {
	Key     string
	Untaken bool
}

// Queue is the state of a queue.
type Queue struct {
	ID        string   `json:"id"`
	Length    int      `json:"length"`
	Waiters   int      `json:"waiters"`
	Producers int      `json:"producers" doc:"How many wait for room."`
	Capacity  int      `json:"capacity,omitempty"`
	Closed    bool     `json:"closed"`
	Consumers []string `json:"consumers,omitempty" doc:"The workflows that consume it."`
}

// Element is a value in a queue.
type Element struct {
	Element node.Item `json:"element"`
	AddedAt time.Time `json:"addedAt"`
	// Error and Run tell why an element of a dead-letter queue is there.
	Error *node.Error `json:"error,omitempty"`
	Run   string      `json:"run,omitempty"`
}

// Lease is an element that a worker has taken and has yet to acknowledge.
type Lease struct {
	Element node.Item `json:"element"`
	Receipt string    `json:"receipt"`
}

// Limiter is a set of pacing lines: a shared limiter, or a node's own, named "workflow:node".
type Limiter struct {
	Name        string     `json:"name"`
	Depth       int64      `json:"depth" doc:"How many items wait, over all keys."`
	NextRelease *time.Time `json:"nextRelease" doc:"Of the lines shown."`
	Bypassed    int64      `json:"bypassed"`
	Diverted    int64      `json:"diverted"`
	Dropped     int64      `json:"dropped"`
	Lines       []Line     `json:"lines" doc:"Its first 100 lines that are in use."`
}

// Line is one key's line in a [Limiter].
type Line struct {
	Key         string    `json:"key"`
	Depth       int       `json:"depth"`
	NextRelease time.Time `json:"nextRelease"`
}
