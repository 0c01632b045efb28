package node

import (
	"net/http"
	"time"
)

// Trigger is what starts runs at a node. Exactly one field is set.
type Trigger struct {
	Hook     *Hook     `json:"hook,omitempty"`
	Schedule *Schedule `json:"schedule,omitempty"`
	Consume  *Consume  `json:"consume,omitempty"`
}

// Hook starts a run for a request under /hooks/.
type Hook struct {
	// Method is in upper case.
	Method string `json:"method"`
	// Path has no slash at either end. A part such as {id} matches any one segment.
	Path string `json:"path"`
	// Answer holds the request until the run's first answer.
	Answer bool `json:"answer,omitempty"`
	// Accept checks the credential and makes the run's item. It refuses with
	// [ErrUnauthorized] or an ErrInvalidArg.
	Accept func(r HookRequest) (Item, error) `json:"-"`
}

// ErrUnauthorized is a hook's refusal of a credential.
const ErrUnauthorized Code = "ErrUnauthorized"

// HookRequest is a request that has matched a [Hook].
type HookRequest struct {
	// Request's body has been read into Body.
	Request *http.Request
	Body    []byte
	Params  map[string]string
	Now     time.Time
	Secret  func(name string) (string, bool)
}

// Schedule starts a run with {scheduledAt} at each tick of Cron, or Every so often.
type Schedule struct {
	Cron  string        `json:"cron,omitempty"`
	Every time.Duration `json:"every,omitempty"`
	Zone  string        `json:"zone"`
	// Skip drops missed ticks instead of making up for them with one run.
	Skip bool `json:"skip,omitempty"`
}

// Consume starts a run with {element, attempt} for each element of a queue.
type Consume struct {
	Queue       string  `json:"queue"`
	Concurrency int     `json:"concurrency"`
	MaxAttempts int     `json:"maxAttempts"`
	Retry       Backoff `json:"retry"`
	// BatchSize, if not 0, makes the element an array of that many, or of fewer after MaxWait.
	BatchSize int            `json:"batchSize,omitempty"`
	MaxWait   *time.Duration `json:"maxWait,omitempty"`
}
