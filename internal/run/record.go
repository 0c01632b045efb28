package run

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// The types in this file are stored as JSON, so their keys and numbers are part of the stored format.

// runState is the Data of a run's row.
type runState struct {
	// Last is the latest number given to a branch, list or blob.
	Last int64 `json:"n,omitempty"`
	// Live counts the branches outside any scope, Branches all, and Calls those that are in an outside call.
	Live     int `json:"l,omitempty"`
	Branches int `json:"b,omitempty"`
	Calls    int `json:"c,omitempty"`
	// Rounds counts the rounds of all its scopes that have not ended.
	Rounds int `json:"r,omitempty"`
	// Input is what it started with. A run of format 1 has none.
	Input *value `json:"in,omitempty"`
	// Cache is nil while it is the workflow's own.
	Cache  *value `json:"cache,omitempty"`
	Result *value `json:"result,omitempty"`
	// Answer is kept only for a caller that is Asking.
	Asking       bool              `json:"asking,omitempty"`
	Answer       *value            `json:"answer,omitempty"`
	AnswerFormat node.AnswerFormat `json:"answerAs,omitzero"`
	Refs         []int64           `json:"refs,omitempty"`

	// Steps counts its steps. Those up to Cut, bar the first, are gone, and the others take HistoryBytes.
	Steps        int64 `json:"s,omitempty"`
	Cut          int64 `json:"cut,omitempty"`
	HistoryBytes int64 `json:"h,omitempty"`
	// Stripped is the step up to which items have been dropped to keep the history small.
	Stripped int64 `json:"stripped,omitempty"`

	// By is who started it, unless a trigger or another run did.
	By string `json:"by,omitempty"`

	Seed  string `json:"seed,omitempty"`
	Depth int    `json:"depth,omitempty"`
	// Parent has no N if the run that called it does not wait for it. Format 1 stored no such parent.
	Parent store.BranchID `json:"parent,omitzero"`
	// Delivery is the number of the queue elements that its end settles.
	Delivery int64 `json:"claim,omitempty"`
	// Once is the object that makes a repeated start return this run, and Fingerprint stands for the first request.
	Once        []byte `json:"once,omitempty"`
	Fingerprint string `json:"fp,omitempty"`

	Labels map[string]string `json:"labels,omitempty"`
	// Failures counts its failed tries.
	Failures int64 `json:"failures,omitempty"`
	// Causes are the triggers on the end of runs that have led to it.
	Causes   []string `json:"causes,omitempty"`
	Migrated migrated `json:"migrated,omitzero"`
	// Pinned is set if the call that started it named its revision.
	Pinned bool `json:"pinned,omitempty"`
	// Retried is above the position of every outcome that was delivered before its latest retry.
	Retried int64 `json:"retried,omitempty"`
	// RetriedIn is the latest operation that has retried it.
	RetriedIn string `json:"retriedIn,omitempty"`
	// DropsGroups is set if an operation has cancelled it. The groups that it waited for go with it.
	DropsGroups bool `json:"dropsGroups,omitempty"`

	Output node.Item   `json:"o,omitempty"`
	Error  *node.Error `json:"error,omitempty"`
	// Stopped marks a cancelled child that its parent's failure has ended.
	Stopped bool `json:"stopped,omitempty"`
	// Final says why a failed or stopped run cannot be retried.
	Final string `json:"final,omitempty"`
	// Tidy, unless 0, is the first branch that has yet to be brought in line with a change of status.
	Tidy int64 `json:"tidy,omitempty"`
	// Suspending is set while its waits are being closed after a failure, and Retrying if it is to go on after that.
	Suspending bool `json:"suspending,omitempty"`
	Retrying   bool `json:"retrying,omitempty"`
	// Unlocked counts the scopes whose lock a failure has released.
	Unlocked int `json:"unlocked,omitempty"`
	// ScopesFirst is set while a retry asks for those locks, ahead of the run's other waits for them.
	ScopesFirst bool `json:"scopesFirst,omitempty"`
}

// stage is how far a batch has got through a node.
type stage int

const (
	arriving stage = iota
	entering       // after delayBefore
	working
	leaving // after delayAfter
)

// nodeRef names a node. Format 1 has its place in the file instead, which [nodeRef.resolve] turns into its name.
type nodeRef struct {
	Node  string `json:"at,omitempty"`
	Index int    `json:"n,omitempty"`
	// isStored is set once [nodeRef.store] has translated it.
	isStored bool
}

func at(name string) nodeRef { return nodeRef{Node: name} }

// branch is a batch at a node, and the Data of a branch's row.
type branch struct {
	// Start names the node of a run that has had no turn; empty is the first.
	Start *string `json:"start,omitempty"`
	// Labelled is set with Start if the run has its workflow's labels already.
	Labelled bool `json:"labelled,omitempty"`
	nodeRef
	Stage stage `json:"g,omitempty"`
	// Since is when the batch arrived.
	Since int64 `json:"t,omitempty"`
	// Muted branches give no result.
	Muted bool `json:"muted,omitempty"`

	// Item is being handled, Rest is to come, and Out has been.
	Item *entry    `json:"i,omitempty"`
	Rest list      `json:"rest,omitzero"`
	Out  []*outlet `json:"out,omitempty"`
	Log  string    `json:"log,omitempty"`
	progress

	// A stored branch has at most one of these. One with a Round has nothing else but a Node.
	Wait  *waiting `json:"w,omitempty"`
	Scope *scope   `json:"scope,omitempty"`
	Round *round   `json:"round,omitempty"`
	// Refs are the blobs that it refers to, outside its lists' parts.
	Refs []int64 `json:"refs,omitempty"`

	// parent and bound are those of its row, and row is set while it is a scope.
	parent, bound int64
	row           *row
}

// progress is that of one item's visit to a node.
type progress struct {
	// Tries counts those that have failed.
	Tries  int             `json:"tries,omitempty"`
	Repeat bool            `json:"repeat,omitempty"`
	State  json.RawMessage `json:"state,omitempty"`
	// Keyed is set once the visit has used its idempotency key.
	Keyed bool `json:"keyed,omitempty"`
	// First is set from the visit's first outside call until an operator's retry.
	First *firstTry `json:"first,omitempty"`
	// Edits is how many migrations had changed the node when the visit got its key, and Rekeyed how often it has got a new one.
	Edits   int `json:"edits,omitempty"`
	Rekeyed int `json:"rekeyed,omitempty"`
}

// firstTry is what lets a call be repeated with the same body.
type firstTry struct {
	At int64 `json:"t,omitempty"`
	// Number tells it from the run's other first tries.
	Number int64 `json:"n,omitempty"`
	// Cache is nil if it was the workflow's own.
	Cache *value `json:"cache,omitempty"`
}

// outlet is the batch that is to leave by one output.
type outlet struct {
	Output string `json:"output"`
	Items  list   `json:"items"`
}

// waiting is what a run keeps of an open wait.
type waiting struct {
	// Opened is left out if it is the branch's Since.
	Opened int64 `json:"t,omitempty"`
	// Pause is a wait that a node's settings make, of which the node knows nothing.
	Pause       bool       `json:"pause,omitempty"`
	Calling     bool       `json:"calling,omitempty"`
	Resumable   bool       `json:"r,omitempty"`
	Cancellable bool       `json:"c,omitempty"`
	Link        bool       `json:"l,omitempty"`
	Form        *node.Form `json:"form,omitempty"`
	// Nonce is that of its link.
	Nonce uint64 `json:"x,omitempty"`
	// Relock is the scope for which it waits to get a lock back. Such a wait has no item.
	Relock int64 `json:"relock,omitempty"`
	// Reminders counts those sent. The next is at Remind, and they are Every apart.
	Reminders int   `json:"reminders,omitempty"`
	Remind    int64 `json:"remind,omitempty"`
	Every     int64 `json:"every,omitempty"`
	// Error is what a retry follows.
	Error *node.Error `json:"error,omitempty"`
}

// scope is a branch that waits for rounds, each of which is a row beneath it.
type scope struct {
	node.Scope
	Depth int `json:"depth"`
	// Pending has the items of the rounds to come, if they have their own.
	Pending list `json:"pending,omitzero"`
	Started int  `json:"started,omitempty"`
	Running int  `json:"running,omitempty"`
	// Results has an entry for each finished round, with its index as Fork.
	Results list `json:"results,omitzero"`
	// Last is the result of the finished round with the highest index, which is LastIndex.
	Last      *entry `json:"last,omitempty"`
	LastIndex int    `json:"lastIndex,omitempty"`
	// RetryTimeout, unless 0, is how long it gets from a retry that finds its deadline passed.
	// A scope whose timeout the workflow handles has none, and keeps its deadline.
	RetryTimeout int64 `json:"retryTimeout,omitempty"`
	// Lock is the key of the lock that it runs under. Format 1 has no LockLimit.
	Lock      string    `json:"lock,omitempty"`
	LockLimit int       `json:"lockLimit,omitempty"`
	LockState lockState `json:"lockState,omitempty"`
	// LockOnly is a scope that stands only for its lock: when its body ends, the branch does.
	LockOnly bool `json:"lockOnly,omitempty"`
}

// lockState says whether a scope has its lock. Nothing beneath one that has not may go on.
type lockState int

const (
	lockHeld lockState = iota
	lockReleased
	lockAwaited
)

func (s *scope) holdsLock() bool { return s.Lock != "" && s.LockState == lockHeld }

// round holds the branches that grew from one start of a scope's body.
type round struct {
	Index int `json:"index,omitempty"`
	// Item is its $loop.item, and nil outside a loop.
	Item   *value `json:"item,omitempty"`
	Live   int    `json:"live,omitempty"`
	Result *entry `json:"result,omitempty"`
}

// entry is an item with its lineage.
type entry struct {
	Value *value `json:"v,omitempty"`
	Path  path   `json:"p,omitempty"`
	// Fork tells it from the run's other items, by the splits and wires that it has passed.
	Fork uint64 `json:"f,omitempty"`
}

// path has what is needed of the nodes that an item has visited. It is never changed in place.
type path []visit

type visit struct {
	nodeRef
	Output *value          `json:"o,omitempty"`
	Mark   json.RawMessage `json:"m,omitempty"`
	// Keys counts the visits that have used an idempotency key.
	Keys int `json:"k,omitempty"`
}

func (p path) at(name string) visit {
	if i := slices.IndexFunc(p, func(v visit) bool { return v.Node == name }); i >= 0 {
		return p[i]
	}
	return visit{nodeRef: at(name)}
}

func (p path) with(latest visit) path {
	others := slices.DeleteFunc(append(make(path, 0, len(p)+1), p...), func(v visit) bool { return v.Node == latest.Node })
	return append(others, latest)
}

// lists are those that a branch owns.
func (b *branch) lists() []*list {
	lists := []*list{&b.Rest}
	for _, o := range b.Out {
		lists = append(lists, &o.Items)
	}
	if b.Scope != nil {
		lists = append(lists, &b.Scope.Pending, &b.Scope.Results)
	}
	return lists
}

// entries visits the entries that a branch has in its own row.
func (b *branch) entries(visit func(*entry)) {
	for _, l := range b.lists() {
		for i := range l.Tail {
			visit(&l.Tail[i])
		}
	}
	if b.Item != nil {
		visit(b.Item)
	}
	if b.Scope != nil && b.Scope.Last != nil {
		visit(b.Scope.Last)
	}
	if b.Round != nil && b.Round.Result != nil {
		visit(b.Round.Result)
	}
}

func decode[T any](what string, data []byte) (*T, error) {
	record := new(T)
	if err := rawjson.Unmarshal(data, record); err != nil {
		return new(T), fmt.Errorf("the stored record of %s is damaged: %w", what, err)
	}
	return record, nil
}

func decodeState(run *store.Run) (*runState, error) { return decode[runState]("the run", run.Data) }

func decodeBranch(row *store.Branch) (*branch, error) {
	b, err := decode[branch]("a branch", row.Data)
	b.parent, b.bound = row.Parent, row.Bound
	return b, err
}

// stateOf is a run's state for reading. One that is damaged reads as empty, with that as its error.
func stateOf(run *store.Run) *runState {
	state, err := decodeState(run)
	if err != nil {
		state.Error, state.Final = node.Errorf(node.ErrInternal, "%v", err), "its stored record is damaged"
	}
	return state
}

func (s *runState) retryable(status store.Status) bool {
	return (status == store.Failed || s.Stopped) && s.Final == ""
}
