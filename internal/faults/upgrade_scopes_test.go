//go:build linux

package faults

import "time"

var scopeCases = []upgradeCase{
	{"loop-pause", func(f *fixture) {
		f.define(`name: Poll, type: loop, with: {interval: 10m, backoff: 2, stopWhen: round === 3, timeout: 1 day}, next: {body: Result}`,
			result(`round: "{{ $loop.index }}"`))
		f.beginEach("run")
	}, func(f *fixture) {
		f.wantOutput("run", 70*time.Minute, `{"round":3}`)
	}},

	// Both the items to come and the results so far are too many for the loop's own record.
	{"long-loop", func(f *fixture) {
		f.define(`name: Each, type: loop, with: {items: "{{ Array.from({length: 200}, (_, n) => ({n, pad: n % 50 ? '' : 'x'.repeat(2000)})) }}", concurrency: 2}, `+
			`next: {body: Sleep, done: Result}`,
			`name: Sleep, type: wait, with: {duration: "{{ n === 90 ? '2h' : n === 100 ? '1h' : 0 }}"}, next: Mark`,
			`name: Mark, type: set, with: {values: {index: "{{ $loop.index }}", own: "{{ $loop.item.n }}"}}`,
			result(`ordered: "{{ results.filter((r, i) => r.n === i && r.index === i && r.own === i).length }}", padding: "{{ results.map(r => r.pad).join('').length }}"`))
		f.beginEach("run")
	}, func(f *fixture) {
		f.wantOutput("run", 2*time.Hour, `{"ordered":200,"padding":8000}`)
	}},

	{"parallel", func(f *fixture) {
		f.define(`name: Fork, type: parallel, with: {mode: "{{ who }}"}, next: {body: [Slow, Event, Quick]}`,
			`name: Quick, type: if, with: {condition: "who === 'all'"}, next: {else: Slower}`,
			`name: Slower, type: wait, with: {duration: 3h}`,
			`name: Slow, type: wait, with: {duration: 2h}, next: Timer`, `name: Timer, type: set, with: {replace: true, values: {from: timer}}`,
			`name: Event, type: wait, with: {mode: event, eventKey: parallel}, next: Result`, result(`from: "{{ payload }}"`))
		f.beginEach("all", "first")
	}, func(f *fixture) {
		f.at(time.Hour, func() { f.do("POST /signals", `{"eventKey":"parallel","payload":"signal"}`) })
		f.wantOutput("all", 2*time.Hour, `{"results":[{"from":"timer"},{"from":"signal"},{"who":"all"}]}`)
		f.wantOutput("first", time.Hour, `{"from":"signal"}`)
	}},

	{"attempt", func(f *fixture) {
		f.define(`name: Try, type: attempt, with: {timeout: 2h}, next: {body: Sleep, catch: Result, timed_out: Late}`,
			`name: Sleep, type: wait, with: {duration: "{{ who === 'slow' ? '3h' : '1h' }}"}, next: Check`,
			`name: Check, type: if, with: {condition: "who === 'failing'"}, next: {then: Fail}`, `name: Fail, type: fail, with: {message: broken}`,
			`name: Late, type: set, with: {replace: true, values: {late: "{{ who }}"}}`, result(`who: "{{ who }}", caught: "{{ error.node }}"`))
		f.beginEach("fine", "failing", "slow")
	}, func(f *fixture) {
		f.wantOutput("fine", time.Hour, `{"who":"fine"}`)
		f.wantOutput("failing", time.Hour, `{"who":"failing","caught":"Fail"}`)
		f.wantOutput("slow", 2*time.Hour, `{"late":"slow"}`)
	}},

	{"lock", func(f *fixture) {
		f.define(`name: Lock, type: lock, with: {key: account, timeout: "{{ who === 'impatient' ? '30m' : '1 day' }}"}, next: {body: Work}`,
			`name: Work, type: wait, with: {duration: 1h}`)
		f.beginEach("holder", "second", "impatient", "third")
	}, func(f *fixture) {
		f.beginEach("newcomer")
		f.wantOutput("holder", time.Hour, `{"who":"holder"}`)
		f.wantOutput("second", 2*time.Hour, `{"who":"second"}`)
		f.wantEnd("impatient", "failed", 30*time.Minute, "ErrTimeout at Lock")
		f.wantOutput("third", 3*time.Hour, `{"who":"third"}`)
		f.wantOutput("newcomer", 4*time.Hour, `{"who":"newcomer"}`)
	}},

	{"nested-scopes", func(f *fixture) {
		f.define(`name: Try, type: attempt, with: {timeout: 1 day}, next: {body: Outer, done: Result}`,
			`name: Outer, type: loop, with: {items: [a, b]}, next: {body: Fork}`,
			`name: Fork, type: parallel, next: {body: [Lock, Quick]}`, `name: Quick, type: log`,
			`name: Lock, type: lock, with: {key: nested}, next: {body: Inner}`,
			`name: Inner, type: loop, with: {count: 5}, next: {body: Sleep}`,
			`name: Sleep, type: wait, with: {duration: 10m}, next: Name`,
			`name: Name, type: code, with: {inputs: "{{ $('Start').who }}-{{ $('Fork') }}{{ $loop.index }}", source: "const main = name => name"}, next: Enough`,
			`name: Enough, type: if, with: {condition: $loop.index === 2}, next: {then: Stop}`, `name: Stop, type: break`,
			result(`rounds: "{{ results.map(r => [...r.results[0].results, r.results[1]]) }}"`))
		f.beginEach("run")
	}, func(f *fixture) {
		f.wantOutput("run", time.Hour, `{"rounds":[["run-a0","run-a1","run-a2","a"],["run-b0","run-b1","run-b2","b"]]}`)
	}},

	{"call", func(f *fixture) {
		f.defineAs("call-child", `name: Sleep, type: wait, with: {duration: "{{ who === 'slow' ? '3h' : '1h' }}"}, next: Result`, result(`child: "{{ who }}"`))
		f.define(`name: Call, type: call, with: {workflow: call-child, timeout: 2h}, next: Result`, result(`parent: "{{ $('Start').who }}", child: "{{ child }}"`))
		for _, label := range []string{"fine", "slow", "cancelled"} {
			f.beginEach(label)
			f.noteLatestRun(label+" child", "call-child")
		}
	}, func(f *fixture) {
		f.do("POST /runs/"+f.noted("cancelled")+"/cancel", "")
		f.wantOutput("fine", time.Hour, `{"parent":"fine","child":"fine"}`)
		if children := f.runs("call-child&parent=" + f.noted("fine")); len(children) != 1 || children[0].ID != f.noted("fine child") {
			f.errorf("the children of a run are %v", children)
		}
		f.wantOutput("fine child", time.Hour, `{"child":"fine"}`)
		f.wantEnd("slow", "failed", 2*time.Hour, "ErrTimeout at Call")
		f.wantEnd("slow child", "cancelled", 2*time.Hour, "null")
		f.wantEnd("cancelled child", "cancelled", upgradeTime, "null")
	}},
}
