package coord

import (
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

// maxControlled bounds the lines that one control acts on, which it does in one commit.
const maxControlled = 10_000

// Control holds, flushes or clears a line or, without a key, all the lines of a limiter.
func (tx *Tx) Control(c node.Control) error {
	limiter, keys := limiterName(c.Line), []string{c.Key}
	whole := c.Key == "" && c.Limiter != ""
	if whole {
		prefix := keyed(pacePrefix, limiter, "")
		others, more := tx.Objects(prefix, prefix, maxControlled)
		if more {
			return node.Errorf(node.ErrFull, "the limiter %q has more than %d lines in use: name one by its key", limiter, maxControlled)
		}
		for _, o := range others {
			keys = append(keys, o.Name[len(prefix):])
		}
	}
	for _, key := range keys {
		p := tx.pacerOf(limiter, key)
		switch c.Action {
		case node.ControlHold:
			until := tx.Now + store.Span(c.Duration)
			if p.Hold = max(p.Hold, until); whole && key == "" {
				p.HoldAll = max(p.HoldAll, until)
			}
		case node.ControlFlush:
			tx.sendAway(p, node.Done)
		case node.ControlClear:
			tx.sendAway(p, node.Cancelled)
		}
		tx.timeHead(p)
	}
	return nil
}

func (tx *Tx) sendAway(p *pacer, output string) {
	if p.Size == 0 {
		return
	}
	// A head whose turn has come leaves by that, and is owed its gap.
	if head := tx.Branch(p.Head); head != nil && head.Line == p.Line && store.Passed(head.Deadline, tx.Now) {
		if ask := AskOf(head); ask.Pace != nil {
			p.release(head, ask, tx.Now)
		}
	}
	tx.endAll(p.Line, By(output, nil))
	tx.resize(p, -p.Size)
	p.Line, p.Head = numbered(pacePrefix, tx.Next()), store.BranchID{}
}

// Limiter is the state of a set of pacing lines.
type Limiter struct {
	Name                               string
	Depth, Bypassed, Diverted, Dropped int64
	Lines                              []Line
}

// Line is the state of a pacing line.
type Line struct {
	Key   string
	Depth int
	// NextRelease is when it next lets an item go, if it has one then.
	NextRelease int64
}

// Limiters lists the limiters after a name that are in use or have overflowed, each with its first lines.
func Limiters(r *store.Reader, after string, limit, lines int) (list []*Limiter, more bool) {
	for _, c := range r.Counts(store.LimiterCount) {
		if c.Scope <= after {
			continue
		}
		if len(list) == 0 || list[len(list)-1].Name != c.Scope {
			if more = len(list) == limit; more {
				break
			}
			list = append(list, &Limiter{Name: c.Scope})
		}
		switch l := list[len(list)-1]; c.Name {
		case countDepth:
			l.Depth = c.N
		case countBypassed:
			l.Bypassed = c.N
		case countDiverted:
			l.Diverted = c.N
		case countDropped:
			l.Dropped = c.N
		}
	}
	for _, l := range list {
		objects, _ := r.Objects(keyed(pacePrefix, l.Name, ""), "", lines)
		for _, o := range objects {
			if p := intact[pacer](o); p != nil {
				l.Lines = append(l.Lines, Line{Key: p.Key, Depth: p.Size, NextRelease: max(p.Next, p.Hold)})
			}
		}
	}
	return list, more
}
