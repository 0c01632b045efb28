package expr

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/bide/bide/internal/expr/sandbox"
)

const maxMemory = 128 << 20

var (
	//go:embed js/*.js
	scripts embed.FS
	//go:embed third_party/luxon/luxon.min.js
	luxonSource string
)

// ownGlobals keeps a script's top-level const of the same name from replacing these for our scripts and Luxon.
const ownGlobals = "const {Array, Boolean, Error, Map, Math, Number, Object, Promise, Reflect, Set, String, Symbol} = globalThis;\n"

// Our scripts are parsed once for the process, when first needed; a VM then loads the bytecode.
var (
	runtimeBytecode = sync.OnceValues(func() (sandbox.Bytecode, error) {
		var source strings.Builder
		source.WriteString("(host => { 'use strict'; delete globalThis.host;\n" + ownGlobals)
		names := []string{"clock", "intl", "arrays", "luxon", "values", "files", "bytes", "url", "clone", "globals", "expression", "console", "code"}
		for _, name := range names {
			script, err := scripts.ReadFile("js/" + name + ".js")
			if err != nil {
				return nil, err
			}
			source.Write(script)
		}
		source.WriteString("installGlobals(); return {preloadLuxon, evaluate, runCode} })(host)")
		return compileOwn(source.String())
	})
	luxonBytecode = sync.OnceValues(func() (sandbox.Bytecode, error) {
		return compileOwn("(() => {" + ownGlobals + luxonSource + "\nreturn luxon })()")
	})
)

func compileOwn(source string) (sandbox.Bytecode, error) {
	js, err := sandbox.New(maxMemory, nil)
	if err != nil {
		return nil, err
	}
	defer js.Close()
	return js.Compile("", source)
}

// vm is a sandbox with the scripts of js/ loaded. It runs one script at a time, and is reset before each.
type vm struct {
	js      *sandbox.VM
	exports sandbox.Value
	// The state with Luxon is kept apart, as it takes longer to restore. It is made when first needed.
	fresh, freshWithLuxon *sandbox.Snapshot
	// current is nil unless a user's script is running.
	current *job
}

func newVM() (*vm, error) {
	m := &vm{}
	var err error
	if m.js, err = sandbox.New(maxMemory, m.hostFunctions()); err != nil {
		return nil, fmt.Errorf("starting JavaScript: %w", err)
	}
	if err := m.loadRuntime(); err != nil {
		m.js.Close()
		return nil, fmt.Errorf("starting JavaScript: %w", err)
	}
	return m, nil
}

func (m *vm) loadRuntime() error {
	code, err := runtimeBytecode()
	if err != nil {
		return err
	}
	if m.exports, err = m.js.Run(code); err != nil {
		return err
	}
	m.fresh, err = m.js.Save()
	return err
}

// reset undoes all that earlier scripts have done. Luxon is loaded beforehand only to save time: a script
// that reaches it unexpectedly loads it then.
func (m *vm) reset(withLuxon bool) (err error) {
	if withLuxon && m.freshWithLuxon != nil {
		m.js.Restore(m.freshWithLuxon)
		return nil
	}
	m.js.Restore(m.fresh)
	if !withLuxon {
		return nil
	}
	if _, err := m.js.Call(m.exports, "preloadLuxon"); err != nil {
		return fmt.Errorf("loading Luxon: %w", err)
	}
	m.freshWithLuxon, err = m.js.Save()
	return err
}
