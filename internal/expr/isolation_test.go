package expr_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/bide/bide/internal/expr"
	"github.com/bide/bide/internal/rawjson"
)

// Each change is made by one script, and the probe must then be undefined in the next. The pool hands
// out the VM used last, so both run in the same one.
var changes = map[string]string{
	"globalThis.leak = 1":                          "globalThis.leak",
	"Array.prototype.leak = 1":                     "[].leak",
	"(0, eval)('var leak = 1')":                    "globalThis.leak",
	"Function('leak = 1')()":                       "globalThis.leak",
	"Object.getPrototypeOf([].values()).leak = 1":  "[].values().leak",
	"Object.prototype.toString.leak = 1":           "({}).toString.leak",
	"Intl.DateTimeFormat.prototype.leak = 1":       "new Intl.DateTimeFormat().leak",
	"URL.prototype.leak = crypto.leak = 1":         "new URL('a:b').leak ?? crypto.leak",
	"DateTime.prototype.leak = $now.zone.leak = 1": "$now.leak ?? $now.zone.leak",
	"JSON.parse = () => 1":                         "JSON.parse('{}').leak",
	"delete Math.abs":                              "Math.abs ? undefined : 1",
	"Object.freeze(Object.prototype)":              "Object.isFrozen(Object.prototype) || undefined",

	"globalThis.leak = Array(2e5).fill('x').map(x => ({x}))":          "globalThis.leak",
	"void Promise.resolve().then(() => { globalThis.leak = 1 })":      "globalThis.leak",
	"void new Promise(resolve => { globalThis.leak = resolve })":      "globalThis.leak",
	"new Promise(resolve => { globalThis.leak = resolve })":           "globalThis.leak",
	"(globalThis.leak = 1, null.x)":                                   "globalThis.leak",
	"(globalThis.leak = 1, new ArrayBuffer(200e6))":                   "globalThis.leak",
	"(globalThis.leak = 1, JSON.parse('['.repeat(1e6)))":              "globalThis.leak",
	"(globalThis.leak = 1, globalThis['Date' + 'Time'].leak = 1)":     "globalThis.leak ?? DateTime.leak",
	"(Promise.resolve().then(() => { globalThis.leak = 1 }), null.x)": "globalThis.leak",
}

func TestScriptsLeaveNothingBehind(t *testing.T) {
	kinds := map[string]func(source string) ([]byte, error){
		"an expression": func(source string) ([]byte, error) {
			return compile(t, "{{ ("+source+") }}", expr.Text).Eval(newEnv(t))
		},
		"code": func(source string) ([]byte, error) {
			return expr.RunCode(t.Context(), "async function main() { await 0; return ("+source+") }", newEnv(t))
		},
	}
	for change, probe := range changes {
		for first, runFirst := range kinds {
			for second, runSecond := range kinds {
				_, _ = runFirst(change) // some are meant to fail
				got, err := runSecond(probe)
				expect(t, fmt.Sprintf("%s after %s in %s", second, change, first), got, err, "")
			}
		}
	}
}

func TestAScriptSeesItsOwnChanges(t *testing.T) {
	const source = `let calls = 0
		Array.prototype.sum = function () { return this.reduce((a, b) => a + b, 0) }
		function main() { total = (globalThis.total ?? 0) + [1, 2].sum(); return [++calls, total] }`
	for range 2 {
		got, err := expr.RunCode(t.Context(), source, newEnv(t))
		expect(t, source, got, err, "[1,3]")
	}
}

func TestExpressionsWorkOnTheirOwnCopyOfTheData(t *testing.T) {
	const text = "{{ item.o.leak = variables.leak = cache.leak = $('Order').leak = $.leak = 1 }}" +
		"{{ o.leak ?? variables.leak ?? cache.leak ?? $('Order').leak ?? $.leak ?? 0 }}"
	check(t, expr.Text, map[string]string{text: `"10"`})
}

func TestConcurrentEvaluationsKeepTheirOwnItemAndClock(t *testing.T) {
	template := compile(t, "{{ item + Date.now() }}", expr.Text)
	var group sync.WaitGroup
	for i := range 200 {
		group.Go(func() {
			got, err := template.Eval(&expr.Env{Item: rawjson.Marshal(i), Now: time.UnixMilli(int64(i))})
			expect(t, "sum", got, err, fmt.Sprint(2*i))
		})
	}
	group.Wait()
}

func TestLimitsFailOneExpressionOnly(t *testing.T) {
	const nested = "Array(100000).fill().reduce(a => [a], 0)"
	// On a slow machine, time can run out before memory or the stack does; "!" takes either.
	for source, want := range map[string]string{
		"(() => { for (;;) try { for (;;); } catch {} })()":              "!the limit is 1 s",
		`/^(a+)+\1$/.test('a'.repeat(40) + '!')`:                         "!the limit is 1 s",
		"(function f() { return f() + 1 })()":                            "!",
		"JSON.parse('['.repeat(1e6))":                                    "!stack overflow",
		"new URL('https://h/' + 'a/'.repeat(5e5))":                       "!limit of 64 KiB",
		"Array(4e9).join('')":                                            "!too long",
		"[].reverse.call({length: 2 ** 53 - 1})":                         "!too long",
		"'x'.repeat(1e9).length":                                         "!128 MiB",
		"new ArrayBuffer(200e6).byteLength":                              "!128 MiB",
		"(a => { for (;;) a.push(new ArrayBuffer(1e7)) })([])":           "!128 MiB",
		"(a => { for (;;) a.push({}, 'x'.repeat(999) + a.length) })([])": "!out of",
		"'x'.repeat(17 << 20)":                                           "!",
		"Array(200).fill().reduce(a => [a], 0)":                          "!nested more than 128",
		"new RegExp('('.repeat(1e5))":                                    "!",
		nested:                                                           "!",
		nested + ".flat(Infinity)":                                       "!",
	} {
		t.Run(source, func(t *testing.T) {
			check(t, expr.Text, map[string]string{"{{ " + source + " }}": want})
			check(t, expr.Text, map[string]string{"{{ n + 1 }}": "4"})
		})
	}
}
