package sandbox_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/bide/bide/internal/expr/sandbox"
)

func start(t *testing.T, host map[string]sandbox.Function) (*sandbox.VM, *sandbox.Snapshot) {
	t.Helper()
	vm, err := sandbox.New(32<<20, host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(vm.Close)
	snapshot, err := vm.Save()
	if err != nil {
		t.Fatal(err)
	}
	return vm, snapshot
}

func run(vm *sandbox.VM, source string) (string, error) {
	code, err := vm.Compile("test", source)
	if err != nil {
		return "", err
	}
	value, err := vm.Run(code)
	if err != nil {
		return "", err
	}
	return value.Text()
}

func TestRestoreUndoesEverything(t *testing.T) {
	vm, snapshot := start(t, nil)
	for source, want := range map[string]error{
		"let kept = 1; [].__proto__.map = null; Promise.resolve().then(() => { globalThis.kept = 2 })": nil,

		"var kept = Array.from({length: 5e4}, (_, i) => ({i, text: 'x'.repeat(i % 200)}))": nil,
		"var kept = []; for (;;) kept.push('x'.repeat(5000) + kept.length, [kept.length])": sandbox.ErrMemory,
		"function kept() { kept() } kept()":                                                sandbox.ErrStack,
	} {
		if _, err := run(vm, source); !errors.Is(err, want) {
			t.Errorf("%s: %v", source, err)
		}
		vm.Restore(snapshot)
		if err := vm.RunJobs(); err != nil {
			t.Error(err)
		}
		if got, err := run(vm, "[typeof kept, new ArrayBuffer(15e6).byteLength].map(String)"); got != "undefined,15000000" {
			t.Errorf("after %s: %s, %v", source, got, err)
		}
		vm.Restore(snapshot)
	}
}

func TestGarbageDoesNotCountTowardsTheLimit(t *testing.T) {
	vm, _ := start(t, nil)
	const source = `let sum = 0, text = ''
		for (let i = 0; i < 3000; i++) { const o = {bytes: new Uint8Array(i * 20).fill(1)}; o.cycle = o; sum += o.bytes.length; text += i };
		[sum, text.length]`
	if got, err := run(vm, source); got != "89970000,10890" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAVMThatHasOutgrownItsRegionCannotBeSaved(t *testing.T) {
	vm, _ := start(t, nil)
	if _, err := run(vm, "var kept = new ArrayBuffer(4e6)"); err != nil {
		t.Fatal(err)
	}
	if _, err := vm.Save(); err == nil {
		t.Error("it was saved")
	}
}

func TestFunctions(t *testing.T) {
	long := strings.Repeat("%s", 500)
	vm, _ := start(t, map[string]sandbox.Function{
		"text":  func(args sandbox.Arguments) (any, error) { return args.Text(0) + args.Text(1), nil },
		"int":   func(args sandbox.Arguments) (any, error) { return args.Int(0) + 1, nil },
		"bytes": func(args sandbox.Arguments) (any, error) { return append(args.Bytes(0), 7), nil },
		"json":  func(args sandbox.Arguments) (any, error) { return sandbox.JSON(args.Text(0)), nil },
		"fail":  func(sandbox.Arguments) (any, error) { return nil, errors.New(long) },
	})
	for source, want := range map[string]string{
		`host.text('a\0é😀\ud83d') === 'a\0é😀\ud83d'`:                "true",
		"[host.int(), host.int(-5), host.int(2 ** 40)]":             "1,-4,1099511627777",
		"new Uint8Array(host.bytes(new ArrayBuffer(0)))":            "7",
		"new Uint8Array(host.bytes(Uint8Array.of(1).buffer))":       "1,7",
		`host.json('{"a": [1.5, true]}').a`:                         "1.5,true",
		"typeof host.json(' -9007199254740993 ')":                   "bigint",
		"try { host.bytes('a') } catch (e) { e.name }":              "TypeError",
		"try { host.int({valueOf: () => 1}) } catch (e) { e.name }": "TypeError",
		"try { host.text(Symbol()) } catch (e) { e.name }":          "TypeError",
		"try { host.fail() } catch (e) { `${e}` }":                  "TypeError: " + long,
	} {
		if got, err := run(vm, source); got != want {
			t.Errorf("%s: got %s, %v", source, got, err)
		}
	}
}

var jsonHost = map[string]sandbox.Function{"json": func(args sandbox.Arguments) (any, error) { return sandbox.JSON(args.Text(0)), nil }}

func TestJSONIsReadAsTheEngineReadsIt(t *testing.T) {
	vm, _ := start(t, jsonHost)
	for _, text := range []string{
		`0`, `-0`, `-12`, `999999999`, `2147483648`, `1E2`, `1.5e-3`, `1e400`, `null`, `false`, `""`, `[]`, `{}`, "\t[ [ ] ,\r\n{ } , true ] ",
		`"é😀,:]}"`, `["\\", "\"", "\u0000\ud83d"]`, `{"":1,"a":2,"\u0061":3,"7":[4],"__proto__":{"a":null},"4294967295":5}`,
		`[{"a":1,"b":"x"},{"a":2,"b":"y"},{"b":3,"a":4},{"a":5},{"a":6,"b":7,"c":8},{"a":9,"b":{"a":10,"b":[{}]}}]`,
		`[{"a":1,"a":2},{"a":3,"a":4},{"a":5,"\u0061":6},{"a":7,"\u0061":8},{"1":1,"0":2},{"1":3,"0":4},{"__proto__":1},{"__proto__":2}]`,
		`{"x":{"a":[1]},"x":{"a":[2]},"y":{"a":[3]}}`,
		`[{"a":1},{"b":1},{"c":1},{"d":1},{"e":1},{"f":1},{"g":1},{"h":1},{"i":1},{"a":2},{"i":2},{"c":2},{"b":2}]`,
	} {
		const show = "(v => JSON.stringify(v, (k, v) => Object.is(v, -0) ? '-0' : v))"
		literal := "String.raw`" + text + "`"
		ours, err := run(vm, show+"(host.json("+literal+"))")
		if theirs, _ := run(vm, show+"(JSON.parse("+literal+"))"); err != nil || ours != theirs {
			t.Errorf("%s became %s, not %s: %v", text, ours, theirs, err)
		}
	}
	large := "host.json(`[${'{\"a\":[\"text\",1.5]},'.repeat(5e5)}0]`)"
	if _, err := run(vm, large); !errors.Is(err, sandbox.ErrMemory) {
		t.Errorf("too much JSON gave %v", err)
	}
}

func TestRecordsWithTheSameKeysAreIndependent(t *testing.T) {
	vm, _ := start(t, jsonHost)
	got, err := run(vm, `
		const read = (count) => host.json(JSON.stringify(Array.from({length: count}, (_, i) => ({a: i, b: [i], c: {a: i}}))));
		const all = read(6);
		delete all[0].a; all[1].d = 1; Object.freeze(all[2]); Object.setPrototypeOf(all[3], null);
		Object.defineProperty(all[4], "a", {get: () => 9});
		all[5].a = 7; all[5].e = {};
		// These are more than the limit together, and cycles, so each has to be collected.
		for (let i = 0; i < 40; i++) for (const record of read(5000)) record.c.a = record;
		JSON.stringify([all, read(2), all.map(Object.isFrozen), all.map((record) => record instanceof Object)])`)
	const want = `[[{"b":[0],"c":{"a":0}},{"a":1,"b":[1],"c":{"a":1},"d":1},{"a":2,"b":[2],"c":{"a":2}},{"a":3,"b":[3],"c":{"a":3}},` +
		`{"a":9,"b":[4],"c":{"a":4}},{"a":7,"b":[5],"c":{"a":5},"e":{}}],[{"a":0,"b":[0],"c":{"a":0}},{"a":1,"b":[1],"c":{"a":1}}],` +
		`[false,false,true,false,false,false],[true,true,true,false,true,true]]`
	if got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWideObjects(t *testing.T) {
	vm, _ := start(t, jsonHost)
	got, err := run(vm, `
		const wide = (count) => Object.fromEntries(Array.from({length: count}, (_, i) => ["k" + i, i]));
		const text = JSON.stringify([63, 64, 64, 65, 65, 64, 128, 128, 129, 1].map(wide));
		// The values under a repeated key do not fit together.
		const repeated = host.json("{" + '"a":{},'.repeat(1e6) + '"a":1}');
		[JSON.stringify(host.json(text)) === text, JSON.stringify(repeated)].join()`)
	if got != `true,{"a":1}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestJSONThatDoesNotFitLeavesNothingBehind(t *testing.T) {
	vm, _ := start(t, jsonHost)
	got, err := run(vm, `
		let refused = 0;
		for (const record of ['{"a":1,"b":{"c":"text"}}', '{"a":[{"b":1,"b":2}],"c":"\\\\n"}']) {
			try { host.json('{"first":"kept","rest":[' + (record + ",").repeat(4e5) + "0]}") } catch { refused++ }
		}
		[refused, new ArrayBuffer(25e6).byteLength].join()`)
	if got != "2,25000000" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestInterruptLastsUntilRestore(t *testing.T) {
	var vm *sandbox.VM
	vm, snapshot := start(t, map[string]sandbox.Function{"stop": func(sandbox.Arguments) (any, error) {
		vm.Interrupt()
		return nil, nil
	}})
	if _, err := run(vm, "for (;;) try { (async () => host.stop())() } catch {}"); err == nil {
		t.Error("the script ended by itself")
	}
	vm.Restore(snapshot)
	if got, err := run(vm, "let n = 0; while (n < 1e5) n = Math.abs(n + 1); n"); got != "100000" {
		t.Errorf("got %s, %v", got, err)
	}
}
