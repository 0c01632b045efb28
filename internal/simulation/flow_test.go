package simulation

import (
	"slices"
	"time"

	"github.com/bide/bide/node"
)

// checkPace checks that a line lets items go in order, no closer than its interval and no later than it has to.
func (m *model) checkPace(limiter string) {
	line, interval := m.at(limiter, pace), paceInterval[limiter]
	controls := slices.DeleteFunc(slices.Clone(m.controls), func(c control) bool { return c.limiter != limiter })
	// What a flush or a clear finds in the line leaves out of turn.
	swept := func(v *visit) bool {
		return slices.ContainsFunc(controls, func(c control) bool {
			return c.action != node.ControlHold && v.enter.tick < c.to && v.end.tick > c.from
		})
	}
	for _, v := range line {
		released, free := v.exit.output == node.Done && !swept(v), v.enter.at
		for _, other := range line {
			mayHaveGap := other.exit.output == node.Done || other.run.loose || swept(other) && other.exit.output != node.Overflow
			if other != v && other.end != endless && other.end.at <= v.end.at && mayHaveGap {
				free = max(free, other.end.at+interval)
			}
			if !released || other == v || other.exit.output != node.Done || swept(other) {
				continue
			}
			if (v.end.at - other.end.at).Abs() < interval {
				m.errorf("%v and %v are less than %v apart", v, other, interval)
			}
			if before(v, other) && v.end.at > other.end.at {
				m.errorf("%v was passed by %v", v, other)
			}
		}
		for _, c := range controls {
			if c.action == node.ControlHold && c.from < v.end.tick {
				if free = max(free, c.at+c.hold); released && c.sure && v.end.at > c.at && v.end.at < c.at+c.hold {
					m.errorf("%v left during a hold of %v from %v", v, c.hold, c.at)
				}
			}
		}
		m.endsBy(v, free, "its line was free")
		if v.exit.output == node.Cancelled && !swept(v) {
			m.errorf("%v was cleared by nobody", v)
		}
	}
}

// checkLock checks that a key never has more holders than its limit, that they come in order, and that no place stays free.
func (m *model) checkLock(key string) {
	visits := m.at(key, lock)
	holders := func(holds func(v *visit, from moment) bool) (n int) {
		for _, v := range visits {
			if holds(v, v.rounds[0].start) {
				n++
			}
		}
		return n
	}
	for _, v := range visits {
		granted := v.rounds[0].start
		if n := holders(func(h *visit, from moment) bool {
			return !h.run.loose && from.tick <= granted.tick && granted.tick < h.end.tick
		}); n > lockLimits[key] {
			m.errorf("with %v, the lock had %d holders", v, n)
		}
		waits := func(at time.Duration) bool { return m.outlasts(granted, at) && m.overstays(v, at) }
		for _, other := range visits {
			if before(v, other) && waits(other.rounds[0].start.at) {
				m.errorf("%v was passed by %v", v, other)
			}
			for _, at := range []time.Duration{v.enter.at, max(v.enter.at, other.end.at)} {
				if waits(at) && holders(func(h *visit, from moment) bool { return from.at <= m.served(at) && m.served(at) < h.end.at }) < lockLimits[key] {
					m.errorf("%v waited at %v, when a place was free", v, at)
				}
			}
		}
	}
}

// checkBuffers checks that each item that a buffer took over is in exactly one group, in the order of arrival.
func (m *model) checkBuffers() {
	visits, groups := map[string]*visit{}, map[string]int{}
	for _, v := range m.at("", buffer) {
		visits[v.id()] = v
	}
	for _, x := range m.done(buffer) {
		var previous *visit
		for _, member := range x.item.Items {
			id := member.Run + " " + member.Token + " " + x.node
			v := visits[id]
			if v == nil || v.run.Workflow != x.run.Workflow || previous != nil && before(v, previous) {
				m.errorf("the group %s has %q out of place", x.text, id)
				return
			}
			previous = v
			groups[id]++
		}
		if previous == nil || previous.run != x.run {
			m.errorf("the group %s left in the run %s, which is not that of its latest item", x.text, x.run.ID)
		}
	}
	for id, v := range visits {
		if groups[id] > 1 || groups[id] == 0 && v.exit.output != "" {
			m.errorf("the item of %v is in %d groups", v, groups[id])
		}
		if v.exit.output == node.Done && v.count == 0 && v.pause == 0 && v.end.at < v.enter.at+v.limit {
			m.errorf("%v ended before it had been quiet for %v", v, v.limit)
		}
	}
}
