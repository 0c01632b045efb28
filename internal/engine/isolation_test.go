package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/internal/view"
)

func TestAScriptLeavesNothingForTheNextItemOrWorkflow(t *testing.T) {
	const look = `if (globalThis.leak || [].leak) return 'leaked';`
	inWorlds(t, func(w *world) {
		w.save("other", `C: code, with: {source: "function main() { `+look+` return 'clean' }"}`)
		for ending, status := range map[string]string{
			`return 'clean'`: view.Succeeded,
			`Promise.resolve().then(() => { globalThis.leak = 1 }); return 'clean'`: view.Succeeded,
			`await new Promise(() => {})`:                                           view.Failed,
			`throw new Error('broken')`:                                             view.Failed,
		} {
			w.save("main", `
				S: split, with: {items: "{{ [1, 2, 3] }}"}, next: C
				C: code, with: {source: "async function main() { `+look+` globalThis.leak = Array.prototype.leak = 1; `+ending+` }"}`)
			changing := w.run(w.start("main", ""))
			w.equal(changing.Status, status)
			if status == view.Succeeded {
				w.equal(string(changing.Output), `"clean"`)
			}
			w.equal(string(w.run(w.start("other", "")).Output), `"clean"`)
		}
	})
}

func TestEndlessScriptsHoldUpNoOtherWorkflowAndOutlastARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, storetest.SQLite(t), true)
	w.save("endless", `c: code, with: {source: "function main(until) { while (Date.now() < until); return 'done' }"}`)
	w.save("quick", `
		s: set, with: {values: {n: "{{ 1 + 1 }}"}}, next: c
		c: code, with: {source: "function main({n}) { return n + 1 }"}`)
	var endless []string
	for range 20 {
		endless = append(endless, w.launch("endless", fmt.Sprint(w.engine.Now().Add(time.Hour).UnixMilli())))
	}
	w.equal(string(w.await(w.launch("quick", "")).Output), "3")
	w.equal(w.stats().Runs.Running, len(endless))

	w.restart(time.Hour)
	for _, id := range endless {
		w.equal(string(w.run(id).Output), `"done"`)
	}
}
