package simulation

import (
	"slices"
	"strings"

	"github.com/bide/bide/node"
)

// requestOf is what a visit asked of shared state, in the commit that stored it.
func requestOf(v *visit) act {
	if v.run.loose {
		return act{at: v.enter.at, from: v.enter.tick, to: v.end.tick}
	}
	return act{at: v.enter.at, from: v.enter.tick, to: v.enter.tick, sure: true}
}

func (m *model) checkSignals() {
	signals := slices.Clone(m.signals)
	for _, v := range m.visits {
		if v.kind == signal {
			signals = append(signals, sent{act: requestOf(v), message: v.sends, id: v.id(), key: v.key})
		}
	}
	got := map[string][]*exit{}
	for _, x := range m.done(event) {
		got[x.item.ID] = append(got[x.item.ID], x)
	}
	for _, s := range signals {
		if s.one && len(got[s.id]) > 1 {
			m.errorf("the signal %q was for one wait, and ended %d", s.id, len(got[s.id]))
		}
		for _, v := range m.at(s.key, event) {
			if v.exit.item.ID == s.id {
				m.checkReceipt(v, s, signals)
			} else if s.sure && v.run.start.tick < m.journal.beginningOf(s.from) && !v.run.loose {
				m.checkNotMissed(v, s, got[s.id])
			}
		}
	}
	for _, v := range m.visits {
		if v.kind != event || v.exit.output != node.Done && v.exit.output != node.Cancelled {
			continue
		}
		cancel := v.exit.output == node.Cancelled
		if !m.answered(v, cancel) && !slices.ContainsFunc(signals, func(s sent) bool {
			return s.cancel == cancel && (cancel || s.id == v.exit.item.ID) && m.mayReach(s, v)
		}) {
			m.errorf("%v was ended by nothing that could reach it: %s", v, v.exit.text)
		}
	}
}

// mayReach reports whether a signal was sent within a wait's sight, and before its deadline.
func (m *model) mayReach(s sent, v *visit) bool {
	exact := s.sure || !strings.Contains(s.id, " ") // a loose run may have sent it later
	inSight := s.to >= m.journal.beginningOf(v.run.start.tick) || v.pause > 0 && (s.at >= v.run.start.at-v.pause || !exact)
	alive := s.to >= v.enter.tick || s.at+s.ttl > v.enter.at || !exact
	inTime := m.inTime(v, s.act) || s.from <= v.enter.tick
	return s.key == v.key && s.from <= v.end.tick && inSight && alive && inTime
}

// checkReceipt checks that a run gets a signal once and oldest first, and that the oldest wait gets one that is for one.
func (m *model) checkReceipt(v *visit, s sent, signals []sent) {
	for _, other := range m.at(s.key, event) {
		switch {
		case s.one:
			older := before(other, v) && (other.run == v.run || other.enter.tick < m.journal.beginningOf(v.enter.tick))
			if older && other.run.start.tick < m.journal.beginningOf(s.from) && m.overstays(other, v.end.at) {
				m.errorf("%v got the signal %q ahead of %v", v, s.id, other)
			}
		case other == v || other.run != v.run:
		case other.exit.item.ID == s.id && v.enter.tick > s.to && v.enter.tick >= other.enter.tick:
			m.errorf("%v got the signal %q, which its run had had at %v", v, s.id, other)
		case other.end.tick < v.enter.tick:
			// A signal that is not kept moves no cursor, so a lookback after it still finds those from before the run's start.
			lookedBack := v.pause > 0 && s.from <= v.run.start.tick
			if slices.ContainsFunc(signals, func(later sent) bool {
				return later.id == other.exit.item.ID && !later.one && later.from > s.to && (later.ttl > 0 || !lookedBack)
			}) {
				m.errorf("%v got the signal %q after a later one went to %v", v, s.id, other)
			}
		}
	}
}

// checkNotMissed checks that a wait which a signal did not end was not owed it. The run had started when it was sent.
func (m *model) checkNotMissed(v *visit, s sent, receipts []*exit) {
	earliest, _ := m.deadline(v)
	open := v.enter.tick < s.from && v.end.tick > s.to && s.at < earliest
	kept := v.enter.tick > s.to && s.at+s.ttl > v.enter.at
	ignored := m.overstays(v, max(s.at, v.enter.at))
	if !open && !kept || !ignored && v.exit.output != node.TimedOut {
		return
	}
	// A wait that was withdrawn may have had it. One for one wait is then given back, if it is still kept.
	spent := func(other *visit) bool {
		ofUse := other.withdrawn() || other.run.loose || s.cancel && other.exit.output == node.Cancelled
		return other != v && other.end.tick >= s.from && ofUse && (s.one || other.run == v.run)
	}
	mayBeSpent := slices.ContainsFunc(m.at(s.key, event), spent)
	switch {
	case s.cancel && (kept || s.one && mayBeSpent):
	case s.one && (len(receipts) > 0 || mayBeSpent && (!ignored || s.ttl < year)):
	case !s.one && kept && (mayBeSpent || slices.ContainsFunc(receipts, func(x *exit) bool { return x.run == v.run })):
	default:
		m.errorf("%v missed the signal %q, sent at %v (tick %d)", v, s.id, s.at, s.to)
	}
}
