package coord

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const (
	// onTime is how late an item may leave and still have the next gap count from when it was due.
	onTime = 10 * time.Millisecond
	// frontPlaces moves a place ahead of every ordinary one.
	frontPlaces = -1 << 61
)

// The counters of a limiter.
const (
	countDepth    = "depth"
	countLines    = "lines"
	countBypassed = "bypassed"
	countDiverted = "diverted"
	countDropped  = "dropped"
)

// pacer is a pacing line. Only its head has a deadline, which is its turn. It
// exists until its last gap and hold are over.
type pacer struct {
	Limiter string `json:"limiter"`
	Key     string `json:"key,omitempty"`
	// Line gets a new name when all of it is sent away, so that this can take its time.
	Line string         `json:"line"`
	Size int            `json:"size"`
	Head store.BranchID `json:"head,omitzero"`
	// Next is when the latest gap ends, and Hold when the line may move again.
	Next int64 `json:"next,omitempty"`
	Hold int64 `json:"hold,omitempty"`
	// HoldAll, in the line without a key, also holds the limiter's lines that are yet to come.
	HoldAll int64 `json:"holdAll,omitempty"`
}

// Clip shortens a name that has no limit of its own to one that an index can hold.
func Clip(name string) string {
	const longest = 256
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%s…%x", strings.ToValidUTF8(name[:longest], ""), sha256.Sum256([]byte(name)))
}

func limiterName(l node.Line) string {
	if l.Limiter != "" {
		return l.Limiter
	}
	return Clip(l.Workflow + ":" + l.Node)
}

// keyed names one of the objects that an owner has by key.
func keyed(prefix, owner, key string) string {
	return fmt.Sprintf("%s%d:%s%s", prefix, len(owner), owner, key)
}

func (p *pacer) name() string { return keyed(pacePrefix, p.Limiter, p.Key) }

func (tx *Tx) count(p *pacer, what string, n int) {
	tx.Count(store.Counter{Family: store.LimiterCount, Scope: p.Limiter, Name: what}, int64(n))
}

func (tx *Tx) resize(p *pacer, by int) {
	p.Size += by
	tx.count(p, countDepth, by)
}

func (tx *Tx) pacerOf(limiter, key string) *pacer {
	if p := store.Load[pacer](tx.Tx, keyed(pacePrefix, limiter, key)); p != nil {
		return p
	}
	p := &pacer{Limiter: limiter, Key: key, Line: numbered(pacePrefix, tx.Next())}
	if whole := store.Load[pacer](tx.Tx, keyed(pacePrefix, limiter, "")); whole != nil {
		p.Hold = whole.HoldAll
	}
	tx.count(p, countLines, 1)
	return p
}

func (tx *Tx) pace(b *store.Branch, ask Ask) {
	request := ask.Pace
	p := tx.pacerOf(limiterName(request.Line), request.Key)
	defer tx.timeHead(p)
	p.Hold = max(p.Hold, store.Micros(request.HoldUntil))
	occupied := p.Size
	if tx.Now < p.Next {
		occupied++
	}
	if request.MaxSize > 0 && occupied >= request.MaxSize && !request.Front && !tx.overflow(p, b, request.Overflow) {
		return
	}
	ask.Arrived = tx.Now
	b.Request, b.Line, b.Pos, b.Deadline, b.Due = rawjson.Marshal(ask), p.Line, tx.Next(), 0, 0
	if request.Front {
		b.Pos += frontPlaces
	}
	tx.PutBranch(b)
	tx.resize(p, 1)
}

// overflow deals with an item that finds its line full, and reports whether it made room for it.
func (tx *Tx) overflow(p *pacer, b *store.Branch, rule string) bool {
	switch rule {
	case node.OverflowDivert:
		tx.count(p, countDiverted, 1)
		tx.Deliver(b, By(node.Overflow, nil))
	case node.OverflowDropOldest:
		tx.count(p, countDropped, 1)
		oldest := tx.First(p.Line, store.Front)
		if oldest != nil && store.Passed(oldest.Deadline, tx.Now) {
			oldest = tx.First(p.Line, oldest.Pos) // its turn has come already
		}
		if oldest != nil {
			tx.Deliver(oldest, By(node.Overflow, nil))
			tx.resize(p, -1)
			return true
		}
		tx.Deliver(b, By(node.Overflow, nil))
	default:
		tx.count(p, countBypassed, 1)
		tx.Deliver(b, By(node.Done, nil))
	}
	return false
}

// timeHead gives the first in line its turn, and stores the line.
func (tx *Tx) timeHead(p *pacer) {
	var head *store.Branch
	if p.Size > 0 {
		head = tx.First(p.Line, store.Front)
	}
	switch free := max(p.Next, p.Hold); {
	case p.Size > 0 && head == nil:
		tx.Save(p.name(), p, 0) // its last wait is leaving in this very transaction
	case head != nil:
		if p.Head != head.BranchID && p.Head.N != 0 {
			if overtaken := tx.Branch(p.Head); overtaken != nil && overtaken.Line == p.Line {
				overtaken.Deadline, overtaken.Due = 0, 0
				tx.retime(overtaken)
			}
		}
		if turn := max(free, AskOf(head).Arrived, 1); head.Deadline != turn {
			head.Deadline, head.Due = turn, turn
			tx.retime(head)
		}
		p.Head = head.BranchID
		tx.Save(p.name(), p, 0)
	case free > tx.Now:
		p.Head = store.BranchID{}
		tx.Save(p.name(), p, free)
	default:
		tx.count(p, countLines, -1)
		tx.Drop(p.name())
	}
}

func (tx *Tx) leaveLine(b *store.Branch, ask Ask, released int64) {
	p := store.Load[pacer](tx.Tx, keyed(pacePrefix, limiterName(ask.Pace.Line), ask.Pace.Key))
	if p == nil || p.Line != b.Line {
		return
	}
	if released != 0 {
		p.release(b, ask, released)
	}
	if p.Head == b.BranchID {
		p.Head = store.BranchID{}
	}
	tx.resize(p, -1)
	tx.timeHead(p)
}

// release starts the gap after an item that left at a time.
func (p *pacer) release(b *store.Branch, ask Ask, at int64) {
	if at-b.Deadline <= onTime.Microseconds() {
		at = b.Deadline
	}
	p.Next = at + store.Span(ask.Pace.Interval)
}

func (tx *Tx) dropIdleLine(name string) {
	if p := store.Load[pacer](tx.Tx, name); p != nil {
		tx.timeHead(p)
	}
}
