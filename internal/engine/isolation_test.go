package engine_test

import (
	"testing"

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
