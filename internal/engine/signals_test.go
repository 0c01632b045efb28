package engine_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

const (
	listener     = `W: wait, with: {mode: event, eventKey: k, timeout: 1h}`
	lateListener = listener + `, delayBefore: 1m`
	// endlessListener takes signals until none has come for an hour.
	endlessListener = lateListener + `, next: W`
)

func (w *world) kept() []view.Signal {
	return collect(w, func(p view.Paging) (view.Page[view.Signal], error) {
		return w.engine.Signals(w.Context(), view.SignalFilter{}, p)
	})
}

func TestSignals(t *testing.T) {
	cases{
		"a signal reaches the runs that started before it, at one and the same time": func(w *world) {
			open := w.play(listener)
			w.save("late", lateListener)
			late := w.start("late", "")
			w.equal(w.send(event("k", 1)), 1)
			younger := w.start("main", "")
			w.restart(0)
			w.advance(time.Hour)
			w.expect(open, `0s W.done {n:1}; 0s succeeded {n:1}`)
			w.expect(late, `1m W.done {n:1}; 1m succeeded {n:1}`)
			w.expect(younger, `1h failed ErrTimeout at W`)
		},
		"kept signals come once each, oldest first": func(w *world) {
			id := w.play(endlessListener)
			w.send(event("k", 1))
			w.send(toOne(event("k", 2)))
			w.send(event("k", 3))
			w.advance(10 * time.Minute)
			w.send(event("k", 4))
			w.advance(day)
			w.expect(id, `1m W.done {n:1}; 2m W.done {n:2}; 3m W.done {n:3}; 10m W.done {n:4}; 1h11m failed ErrTimeout at W`)
		},
		"a signal ends all of a run's open waits, but a kept one only the next": func(w *world) {
			id := w.play("s: split, with: {items: [1, 2, 3]}, next: W\n" + lateListener)
			w.send(event("k", 1))
			w.advance(time.Minute)
			w.equal(w.send(event("k", 2)), 2)
			w.expect(id, `1m W.done {n:1}; 1m W.done {n:2}; 1m W.done {n:2}; 1m succeeded {n:2}`)
		},
		"a signal is kept for months and past the retention time": func(w *world) {
			id := w.play(listener + `, delayBefore: 200 days`)
			w.send(event("k", 1))
			w.advance(100 * day)
			w.advance(100 * day)
			w.expect(id, `4800h W.done {n:1}; 4800h succeeded {n:1}`)
			w.equal(w.kept(), "[]")
		},
		"deliver one goes to the oldest wait, or else to the first that may see it": func(w *world) {
			first, second := w.play(listener), w.start("main", "")
			w.save("late", lateListener)
			late, later := w.start("late", ""), w.start("late", "")
			w.equal([]int{w.send(toOne(event("k", 1))), w.send(toOne(event("k", 2))), w.send(toOne(event("k", 3)))}, "[1 1 0]")
			younger := w.start("main", "")
			w.advance(time.Minute)
			w.expect(first, `0s W.done {n:1}; 0s succeeded {n:1}`)
			w.expect(second, `0s W.done {n:2}; 0s succeeded {n:2}`)
			w.expect(younger, `waiting`)
			w.equal(strings.Count(w.story(late)+w.story(later), "W.done {n:3}"), 1)
		},
		"a sender cannot set the flags": func(w *world) {
			for payload, want := range map[string]string{
				`{"timed_out":true,"cancelled":true}`: `{"timed_out":false,"cancelled":false,"payload":{"timed_out":true,"cancelled":true}}`,
				`[1]`:                                 `{"payload":[1],"timed_out":false,"cancelled":false}`,
				`null`:                                `{"payload":null,"timed_out":false,"cancelled":false}`,
			} {
				id := w.play(listener)
				w.send(node.Signal{Key: "k", Payload: node.Item(payload)})
				w.equal(string(w.run(id).Output), want)
			}
		},
		"keys are exact text of up to 1 KiB": func(w *world) {
			w.save("main", `W: wait, with: {mode: event, eventKey: "{{ item }}"}`)
			long := strings.Repeat("é", 512)
			for item, key := range map[string]string{`42`: "42", `"a\u0000b"`: "a\x00b", `"Key "`: "Key ", `"` + long + `"`: long} {
				w.start("main", item)
				w.equal(w.send(event("key", 1)), 0)
				w.equal(w.send(node.Signal{Key: key, DedupeKey: long, TTL: day}), 1)
			}
			w.refused(second(w.engine.Signal(w.Context(), event(long+"x", 1))), node.ErrInvalidArg)
		},
		"a timeout of 0 looks once": func(w *world) {
			const look = `W: wait, with: {mode: event, eventKey: k, timeout: 0}, delayBefore: 1m, next: W`
			id := w.play(look)
			w.send(event("k", 1))
			w.advance(time.Hour)
			w.expect(id, `1m W.done {n:1}; 2m failed ErrTimeout at W`)
		},
		"a kept signal wins only if it was sent before until": func(w *world) {
			w.save("main", `W: wait, with: {mode: event, eventKey: "{{ item }}", until: "2027-01-04T10:00:00Z"}, delayBefore: 2h`)
			early, late := w.start("main", `"early"`), w.start("main", `"late"`)
			w.send(event("early", 1))
			w.advance(time.Hour)
			w.send(event("late", 1))
			w.advance(time.Hour)
			w.expect(early, `2h W.done {n:1}; 2h succeeded {n:1}`)
			w.expect(late, `2h failed ErrTimeout at W`)
		},
		"what comes at the deadline loses even if the timer is late": func(w *world) {
			id := w.play(listener)
			wait := w.wait(id)
			w.engine.Drain()
			w.clock.Store(wait.DueAt.UnixMicro())
			woke, err := w.engine.Signal(w.Context(), event("k", 1))
			w.equal([]any{woke, err}, "[0 <nil>]")
			w.refused(w.engine.ResumeWait(w.Context(), wait.ID, nil), refusal.ErrConflict)
			w.refused(w.engine.CancelWait(w.Context(), wait.ID), refusal.ErrConflict)
			w.refused(w.engine.AnswerLink(w.Context(), path.Base(wait.ResumeURL), nil), refusal.ErrConflict)
			w.refused(second(w.engine.MoveWait(w.Context(), wait.ID, node.Item(`"2028-01-01"`))), refusal.ErrConflict)
			w.restart(0)
			w.expect(id, `1h failed ErrTimeout at W`)
		},
		"what came before the deadline wins even if its turn is late": func(w *world) {
			id := w.play(listener)
			w.engine.Drain()
			w.ok(second(w.engine.Signal(w.Context(), event("k", 1))))
			w.restart(day)
			w.equal(terse(w.run(id).Output), `{n:1}`)
		},
		"lookback sees just so far before the start": func(w *world) {
			for n := range 3 {
				w.send(event("k", n))
				w.advance(time.Minute)
			}
			id := w.play(`W: wait, with: {mode: event, eventKey: k, lookback: 2m, timeout: 1m}, delayBefore: 1h, next: W`)
			w.advance(day)
			w.expect(id, `1h3m W.done {n:1}; 2h3m W.done {n:2}; 3h4m failed ErrTimeout at W`)
		},
		"a lookback finds a signal from before the start after one that was not kept": func(w *world) {
			w.send(event("k", 1))
			id := w.play(listener + ", next: B\nB: wait, with: {mode: event, eventKey: k, lookback: 1m}")
			passing := event("k", 2)
			passing.TTL = 0
			w.send(passing)
			w.expect(id, `0s W.done {n:2}; 0s B.done {n:1}; 0s succeeded {n:1}`)
		},
		"a signal goes with its ttl": func(w *world) {
			id := w.play(lateListener)
			w.send(node.Signal{Key: "k"})
			w.send(node.Signal{Key: "k", TTL: time.Minute})
			w.equal(len(w.kept()), 1)
			w.advance(time.Minute)
			w.expect(id, `waiting`)
			w.empty("signals")
			w.equal(w.send(node.Signal{Key: "k"}), 1)
		},
		"a repeat does nothing while the first is kept": func(w *world) {
			w.play(listener + `, next: W`)
			repeated := node.Signal{Key: "k", DedupeKey: "d", One: true, TTL: time.Minute}
			w.send(node.Signal{Key: "other", DedupeKey: "d", TTL: day})
			w.equal([]int{w.send(repeated), w.send(repeated)}, "[1 0]")
			w.advance(time.Minute)
			w.equal(w.send(repeated), 1)
			unkept := node.Signal{Key: "k", DedupeKey: "e", Action: node.ActionReschedule, Until: w.engine.Now()}
			w.refused(second(w.engine.Signal(w.Context(), unkept)), node.ErrInvalidArg)
		},
		"a run can cancel older waits on a key and then wait on it": func(w *world) {
			w.save("late", lateListener)
			late := w.start("late", "")
			older := w.play("S: signal, with: {eventKey: k, action: cancel}, next: W\n" + listener)
			newer := w.start("main", "")
			w.advance(time.Minute)
			w.expect(older, `0s S.done {woke:0}; 0s W.cancelled {woke:0,cancelled:true}; 0s cancelled`)
			w.expect(late, `1m W.cancelled {cancelled:true}; 1m cancelled`)
			w.expect(newer, `0s S.done {woke:1}; waiting`)
		},
		"reschedule moves the open waits on a key": func(w *world) {
			id := w.play(listener)
			move := node.Signal{Key: "k", Action: node.ActionReschedule, Until: origin.Add(3 * time.Hour)}
			w.send(move)
			unmoved := w.start("main", "")
			w.restart(0)
			w.advance(2 * time.Hour)
			w.expect(unmoved, `1h failed ErrTimeout at W`)
			w.equal(since(*w.wait(id).DueAt), "3h")
			move.Until = origin
			w.send(move)
			w.expect(id, `2h failed ErrTimeout at W`)
		},
		"a signal does not count the waits of a run that is still being cancelled": func(w *world) {
			id := w.play(`
				s: split, with: {items: "{{ Array(9000).fill(0) }}"}, next: w
				w: wait, with: {mode: event, eventKey: k}`)
			w.equal(w.stats().Waits[0].Count, 9000)
			w.engine.Drain()
			w.ok(w.engine.Cancel(w.Context(), id))
			woke, err := w.engine.Signal(w.Context(), event("k", 1))
			w.equal([]any{woke, err}, "[0 <nil>]")
		},
		"a broadcast that spans commits is decided at once": func(w *world) {
			w.skipIfShort()
			const waits = 1500
			id := w.play(fmt.Sprintf(`
				l: loop, with: {count: %d, concurrency: %[1]d}, next: {body: w, done: sum}
				w: wait, with: {mode: event, eventKey: k, timeout: 1h}
				sum: set, with: {replace: true, values: "{{ results.reduce((sum, r) => sum + r.n, 0) }}"}`, waits))
			last := w.waits(id)[waits-1]
			w.engine.Drain()
			w.ok(second(w.engine.Signal(w.Context(), node.Signal{Key: "k", Action: node.ActionReschedule, Until: origin.Add(day)})))
			w.clock.Add(2 * time.Hour.Microseconds())
			w.ok(second(w.engine.Signal(w.Context(), event("k", 1))))
			woke, err := w.engine.Signal(w.Context(), toOne(event("k", 2)))
			w.equal([]any{woke, err}, "[0 <nil>]")
			w.refused(w.engine.CancelWait(w.Context(), last.ID), refusal.ErrConflict)
			w.restart(2 * day)
			w.expect(id, fmt.Sprint(`50h succeeded `, waits))
			w.tidy()
		},
	}.run(t)
}

func TestWaitsByIDAndLink(t *testing.T) {
	const approval = `
		A: approval, with: {message: ok?, timeout: 3h, remindEvery: 1h}, next: {approve: end, reject: end, timed_out: end, notify: mail}
		mail: log
		end: log`
	cases{
		"a wait is listed with its kind, key and deadline": func(w *world) {
			w.newQueue(0)
			id := w.play(`
				a: log, next: [W, d, r, q]
				d: log, delayBefore: 2h
				r: fail, with: {message: no}, retryOnFail: true, waitBetweenTries: 3h
				q: queue.wait, with: {queueId: q, timeoutMs: 4h}
				` + listener)
			var listed []string
			for _, wait := range w.waits(id) {
				listed = append(listed, fmt.Sprintf("%s/%s/%s/%s", wait.Node, wait.Kind, wait.Key, since(*wait.DueAt)))
				if wait.Kind != "wait" {
					w.refused(w.engine.ResumeWait(w.Context(), wait.ID, nil), refusal.ErrConflict)
				}
			}
			w.equal(listed, "[W/wait/k/1h d/delay//2h r/retry//3h q/queue.wait/q/4h]")
			onKey, err := w.engine.Waits(w.Context(), view.WaitFilter{Key: "k"}, view.Paging{})
			w.equal([]any{len(onKey.Items), err}, "[1 <nil>]")
		},
		"a timer that is ended early keeps its item, and the next starts": func(w *world) {
			id := w.play(`
				s: split, with: {items: [1, 2, 3]}, next: W
				W: wait, with: {duration: 1h}, next: {cancelled: end}
				end: log`)
			first := w.wait(id).ID
			w.did(w.engine.ResumeWait(w.Context(), first, node.Item(`{"n":1}`)))
			w.refused(w.engine.ResumeWait(w.Context(), first, nil), refusal.ErrConflict)
			w.refused(w.engine.ResumeWait(w.Context(), id+"-999", nil), node.ErrNotFound)
			w.did(w.engine.CancelWait(w.Context(), w.wait(id).ID))
			w.did(second(w.engine.MoveWait(w.Context(), w.wait(id).ID, node.Item(`"2027-01-04 15:00"`))))
			w.advance(day)
			w.expect(id, `0s W.done 1; 0s W.cancelled 2; 5h W.done 3; 5h succeeded 3`)
		},
		"a link belongs to one wait": func(w *world) {
			id := w.play(`
				w: wait, with: {mode: event}, next: {notify: tell, done: w}
				tell: log`)
			link := w.wait(id).ResumeURL
			w.equal(string(w.steps(id)[0].Items[0]), `{"resumeUrl":"`+link+`"}`)
			w.restart(0)
			w.refused(w.engine.AnswerLink(w.Context(), path.Base(link)+"x", nil), node.ErrNotFound)
			w.did(w.engine.AnswerLink(w.Context(), path.Base(link), node.Item(`{}`)))
			w.refused(w.engine.AnswerLink(w.Context(), path.Base(link), nil), refusal.ErrConflict)
			w.cancel(id)
			w.advance(30 * day)
			w.refused(w.engine.AnswerLink(w.Context(), path.Base(link), nil), node.ErrNotFound)
		},
		"reminders stop at the timeout, and those that were missed make one": func(w *world) {
			id := w.play(approval)
			w.restart(150 * time.Minute)
			w.advance(day)
			w.expect(id, `0s A.notify {reminder:0}; 2h30m A.notify {reminder:1}; 3h A.timed_out {timed_out:true}; 3h succeeded {timed_out:true}`)
		},
		"an approval takes a decision by its link only, and remembers it": func(w *world) {
			id := w.play(approval)
			wait := w.wait(id)
			w.refused(w.engine.ResumeWait(w.Context(), wait.ID, nil), refusal.ErrConflict)
			w.did(second(w.engine.MoveWait(w.Context(), wait.ID, node.Item(`"2028-01-01"`))))
			w.advance(time.Hour)
			w.did(w.engine.AnswerLink(w.Context(), path.Base(wait.ResumeURL), node.Item(`{"choice":"reject"}`)))
			w.expect(id, `0s A.notify {reminder:0}; 1h A.notify {reminder:1}; 1h A.reject {choice:"reject"}; 1h succeeded {choice:"reject"}`)
			link, err := w.engine.Link(w.Context(), path.Base(wait.ResumeURL))
			w.ok(err)
			w.equal([]any{link.Open, link.Decision.Choice}, "[false reject]")
		},
	}.run(t)
}
