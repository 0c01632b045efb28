package engine_test

import "testing"

func TestWiresAndResults(t *testing.T) {
	stories{
		"targets run side by side and the latest result is the output": {`
			a: log, next: [Slow, Quick]
			Slow: wait, with: {duration: 2m}, next: last
			Quick: wait, with: {duration: 1m}
			last: set, with: {values: {last: true}}`,
			`1m Quick.done {}; 2m Slow.done {}; 2m succeeded {last:true}`},
		"a node runs once per arrival and branches share the cache": {`
			a: log, next: [b, c]
			b: log, next: count
			c: wait, with: {duration: 1m}, next: count
			count: set, with: {into: cache, values: {n: "{{ cache.n + 1 }}"}}, next: Show
			Show: set, with: {values: {n: "{{ cache.n }}"}}`,
			`0s Show.done {n:1}; 1m Show.done {n:2}; 1m succeeded {n:2}`},
		"a cycle waits each time round": {`
			count: set, with: {values: {n: "{{ (item.n ?? 0) + 1 }}"}}, next: W
			W: wait, with: {duration: "{{ variables.grace }}"}, next: again
			again: if, with: {condition: n < 2}, next: {then: count}`,
			`48h W.done {n:1}; 96h W.done {n:2}; 96h succeeded {n:2}`},
		"an empty batch goes nowhere": {`
			S: split, with: {items: []}, next: After
			After: log`, `0s succeeded null`},
		"one batch leaves by each output": {`
			s: split, with: {items: [1, 2, 3, 4]}, next: If
			If: if, with: {condition: item % 2}, next: {else: All}
			All: aggregate`,
			`0s If.then 1 3; 0s If.else 2 4; 0s All.done {items:[2,4]}; 0s succeeded {items:[2,4]}`},
		"a batch stays whole through calls and shared state": {`
			s: split, with: {items: [1, 2, 3]}, next: Code
			Code: code, with: {source: "function main(n) { return n == 2 ? null : n * 10 }"}, next: Send
			Send: signal, with: {eventKey: k}, next: Back
			Back: set, with: {replace: true, values: "{{ [$('s'), $('Code')] }}"}`,
			`0s Code.done 10 30; 0s Send.done {woke:0} {woke:0}; 0s Back.done [1,10] [3,30]; 0s succeeded [3,30]`},
		"any JSON value is an item": {`
			s: split, with: {items: [null, false, "", [], 12345678901234567890]}, next: W
			W: wait, with: {duration: 1m, together: true}`,
			`1m W.done null; 1m W.done false; 1m W.done ""; 1m W.done []; 1m W.done 12345678901234567890; 1m succeeded 12345678901234567890`},
		"a node off the path is an error": {`
			a: if, with: {condition: "true"}, next: {then: Look, else: b}
			b: log, next: Look
			Look: log, with: {message: "{{ $('b') }}"}`, `0s failed ErrExpression at Look`},
		"an error stops the other branches": {`
			a: log, next: [W, b]
			W: wait, with: {duration: 2m}
			b: fail, with: {message: no}, delayBefore: 1m`, `1m failed ErrFailed at b`},
		"an empty key is invalid":        {`W: wait, with: {mode: event, eventKey: "{{ '' }}"}`, `0s failed ErrInvalidArg at W`},
		"a bad duration is never zero":   {`W: wait, with: {duration: "{{ 'soon' }}"}`, `0s failed ErrInvalidArg at W`},
		"unwired timed_out is a failure": {`W: wait, with: {mode: event, timeout: 1m}`, `1m failed ErrTimeout at W`},
		"unwired cancelled cancels the run": {`
			a: log, next: [W, other, b]
			W: wait, with: {mode: event, eventKey: k}
			other: wait, with: {duration: 1h}
			b: signal, with: {eventKey: k, action: cancel}, delayBefore: 1m`,
			`1m W.cancelled {cancelled:true}; 1m cancelled`},
		"a panic is an error of its node": {`
			s: split, with: {items: [bad, good]}, next: P
			P: panicky, onError: continueRegularOutput`,
			`0s P.done {error:{code:"ErrInternal",node:"P",item:"bad"}} "good"; 0s succeeded "good"`},
		"the cache has a limit": {pieceFirst + `S
			S: set, with: {into: cache, values: {big: ` + mebibytes(1) + `}}`, `0s failed ErrFull at S`},
	}.run(t)
}

func TestTimers(t *testing.T) {
	stories{
		"durations run one after another": {`
			s: split, with: {items: [2, 1]}, next: W
			W: wait, with: {amount: $("s")}`, `2m W.done 2; 3m W.done 1; 3m succeeded 1`},
		"together starts them at once": {`
			s: split, with: {items: [2, 1]}, next: W
			W: wait, with: {amount: "{{ item }}", unit: hours, together: true}`, `1h W.done 1; 2h W.done 2; 2h succeeded 2`},
		"times are side by side in the workflow's zone": {`
			s: split, with: {items: ["2027-01-04 12:00", "2027-01-04T10:00:00Z", "2020-01-01"]}, next: W
			W: wait, with: {until: "{{ item }}"}`,
			`0s W.done "2020-01-01"; 1h W.done "2027-01-04T10:00:00Z"; 2h W.done "2027-01-04 12:00"; 2h succeeded "2027-01-04 12:00"`},
		"zero is no pause": {`W: wait, with: {duration: 0}`, `0s W.done {}; 0s succeeded {}`},
		"business time counts open hours": {`
			W: wait, with: {duration: 8h, businessTime: true, window: {from: "09:00", to: "17:00", holidays: ["2027-01-05"]}}`,
			`48h W.done {}; 48h succeeded {}`},
		"event waits take a batch side by side": {`
			s: split, with: {items: [2, 1]}, next: W
			W: wait, with: {mode: event, timeout: "{{ item }}m"}, next: {timed_out: end}
			end: log`,
			`1m W.timed_out {payload:1,timed_out:true}; 2m W.timed_out {payload:2,timed_out:true}; 2m succeeded {payload:2,timed_out:true}`},
	}.run(t)
}

func TestSettings(t *testing.T) {
	stories{
		"delays are per batch": {`
			s: split, with: {items: [1, 2]}, next: L
			L: log, delayBefore: 1m, delayAfter: 10m`, `11m L.done 1 2; 11m succeeded 2`},
		"each item that leaves alone has its own delay": {`
			s: split, with: {items: [1, 2]}, next: W
			W: wait, with: {duration: 1m}, delayBefore: 1h, delayAfter: 10m`, `1h11m W.done 1; 1h12m W.done 2; 1h12m succeeded 2`},
		"a scope's delays lie around it and not its body": {`
			Loop: loop, with: {count: 2}, delayBefore: 1m, delayAfter: 10m, next: {body: B}
			B: log`, `1m B.done {}; 1m B.done {}; 11m Loop.done {results:[{},{}]}; 11m succeeded {results:[{},{}]}`},
		"nothing leaves and so nothing is delayed": {`S: split, with: {items: []}, delayAfter: 1h`, `0s succeeded null`},
		"executeOnce handles the first item": {`
			s: split, with: {items: [1, 2]}, next: [L, A]
			L: log, executeOnce: true
			A: attempt, executeOnce: true, next: {body: b}
			b: log`, `0s L.done 1; 0s A.done 1; 0s succeeded 1`},
		"executeOnce waits once for the batch": {`
			s: split, with: {items: [1, 2, 3]}, next: W
			W: wait, with: {amount: "{{ item }}"}, executeOnce: true, next: L
			L: set, with: {replace: true, values: "{{ $('s') * 2 }}"}`, `1m W.done 1 2 3; 1m L.done 2 4 6; 1m succeeded 6`},
		"executeOnce waits once also if the wait fails": {`
			s: split, with: {items: [{a: 1}, {a: 2}]}, next: W
			W: wait, with: {mode: event, timeout: 1m}, executeOnce: true, onError: continueRegularOutput, next: n
			n: set, with: {replace: true, values: "{{ [a, error.code] }}"}, next: L
			L: log`, `1m W.done {a:1,error:{code:"ErrTimeout",node:"W",item:{a:1}}} {a:2,error:{code:"ErrTimeout",node:"W",item:{a:2}}};
			1m L.done [1,"ErrTimeout"] [2,"ErrTimeout"]; 1m succeeded [2,"ErrTimeout"]`},
		"alwaysOutput fills a silence": {`
			S: split, with: {items: []}, alwaysOutput: true, next: C
			C: code, with: {source: "function main() {}"}, alwaysOutput: true, next: A
			A: attempt, alwaysOutput: true, next: {body: none}
			none: split, with: {items: []}`, `0s S.done {}; 0s C.done {}; 0s A.done {}; 0s succeeded {}`},
		"retries back off and count the first try": {`
			F: fail, with: {message: no}, retryOnFail: true, maxTries: 4, waitBetweenTries: 1m, retryBackoff: 2`, `7m failed ErrFailed at F`},
		"retries default to three tries a second apart": {`F: fail, with: {message: no}, retryOnFail: true`, `2s failed ErrFailed at F`},
		"retries are per item and keep the batch whole": {`
			s: split, with: {items: [2, 0, 1]}, next: h
			h: http, with: {url: "http://api.test/500/{{ item }}"}, retryOnFail: true, waitBetweenTries: 1m, next: L
			L: set, with: {replace: true, values: "{{ $('s') }}"}`, `3m L.done 2 0 1; 3m succeeded 1`},
		"a wait that is tried again waits again": {`
			W: wait, with: {mode: event, timeout: 1h}, retryOnFail: true, maxTries: 2, waitBetweenTries: 1m`, `2h1m failed ErrTimeout at W`},
		"a scope that is tried again starts over": {`
			loop: loop, with: {items: [1, 2]}, retryOnFail: true, maxTries: 2, waitBetweenTries: 1m, next: {body: B}
			B: if, with: {condition: item == 2}, next: {then: f}
			f: fail, with: {message: no}`, `0s B.else 1; 0s B.then 2; 1m B.else 1; 1m B.then 2; 1m failed ErrFailed at f`},
		"the error output takes only the failed items": {`
			s: split, with: {items: [{a: 1}, {b: 2}, {a: 3}]}, next: S
			S: set, with: {values: {c: "{{ a }}"}}, onError: continueErrorOutput, next: {error: end}
			end: split, with: {items: []}`,
			`0s S.error {b:2,error:{code:"ErrExpression",node:"S",item:{b:2}}}; 0s S.done {a:1,c:1} {a:3,c:3}; 0s succeeded {a:3,c:3}`},
		"a node without a done of its own continues by one": {`
			If: if, with: {condition: nothing.here}, onError: continueRegularOutput, next: {done: code}
			code: set, with: {replace: true, values: "{{ error.code }}"}`,
			`0s If.done {error:{code:"ErrExpression",node:"If",item:{}}}; 0s succeeded "ErrExpression"`},
		"an unwired error output passes the error on": {`F: fail, with: {message: no}, onError: continueErrorOutput`, `0s failed ErrFailed at F`},
		"a timer goes on after an item that it cannot read": {`
			s: split, with: {items: [1m, soon, 2m]}, next: W
			W: wait, with: {duration: "{{ item }}"}, onError: continueRegularOutput`,
			`1m W.done "1m"; 1m W.done {error:{code:"ErrInvalidArg",node:"W",item:"soon"}}; 3m W.done "2m"; 3m succeeded "2m"`},
		"no attempt sees a handled error": {`
			A: attempt, next: {body: f, catch: Caught}
			f: fail, with: {message: no}, onError: continueRegularOutput
			Caught: log`, `0s A.done {error:{code:"ErrFailed",node:"f",item:{}}}; 0s succeeded {error:{code:"ErrFailed",node:"f",item:{}}}`},
	}.run(t)
}
