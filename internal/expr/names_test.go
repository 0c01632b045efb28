package expr_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/bide/bide/internal/expr"
	"github.com/bide/bide/internal/rawjson"
)

func settings(name string) (string, bool) { return "https://api.test", name == "API" }

func TestSettings(t *testing.T) {
	checkWith(t, expr.Text, &expr.Env{Setting: settings}, map[string]string{
		"{{ $env.API }}":                         `"https://api.test"`,
		"{{ [$env.OTHER ?? 1, 'API' in $env] }}": `[1,true]`,
		"x{{ $env.OTHER }}":                      "!undefined cannot be joined",
		"{{ $env }}":                             "!$env cannot be listed",
	})
}

func TestAnItemsFieldWinsOverANewName(t *testing.T) {
	for name := range strings.FieldsSeq("URL crypto btoa atob URLSearchParams TextEncoder TextDecoder structuredClone console $today $hash $hmac $html $env") {
		env := &expr.Env{Item: fmt.Appendf(nil, `{%q:{"a":1}}`, name), Setting: settings}
		checkWith(t, expr.Text, env, map[string]string{"{{ " + name + ".a }}": "1", "{{ [" + name + "] }}": `[{"a":1}]`})
	}
	env := &expr.Env{Item: []byte(`{"$env":{"API":"https://other.test"}}`), Setting: settings}
	checkWith(t, expr.Text, env, map[string]string{"{{ $env.API }}": `"https://api.test"`, "{{ $env['A' + 'PI'] }}": `"https://api.test"`})
	env.Setting = nil
	checkWith(t, expr.URL, env, map[string]string{"{{ $env.API ?? 'https://own.test' }}": `"https://own.test"`})
}

func TestABareNameFollowsTheItemAndCannotBeAssignedTo(t *testing.T) {
	check(t, expr.Text, map[string]string{
		"{{ [1, 2].map(i => i * n + n) }}":                               `[6,9]`,
		"{{ [n, item.n = 4, n] }}":                                       `[3,4,4]`,
		"{{ [typeof late, item.late = 1, late] }}":                       `["undefined",1,1]`,
		"{{ (Object.prototype.value = Object.defineProperty = 1) + n }}": `4`,
		"{{ n = 4 }}":    "!TypeError",
		"{{ item = 4 }}": "!TypeError",
	})
	checkWith(t, expr.Text, &expr.Env{Item: []byte(`{"__proto__":1,"toString":2}`)}, map[string]string{"{{ __proto__ + toString }}": `3`})
}

func TestTheRunsInputIsReadOnlyWhenAskedFor(t *testing.T) {
	env := &expr.Env{RunID: "r1"}
	checkWith(t, expr.Text, env, map[string]string{"{{ $run.input }}": ``, "{{ $run.input?.id ?? 0 }}": `0`, "{{ $run.input.id }}": "!TypeError"})
	env.Input = func() json.RawMessage { return []byte(`{"id":7}`) }
	checkWith(t, expr.Text, env, map[string]string{"{{ $run.input }}": `{"id":7}`, "{{ $run.input.id }}": `7`, "{{ $run.input.id + 1 }}": `8`})
	env.Input = func() json.RawMessage {
		t.Error("the input was read")
		return nil
	}
	checkWith(t, expr.Text, env, map[string]string{"{{ $run.id }}": `"r1"`, "{{ ({...$run}).id }}": `"r1"`})
}

func TestHashes(t *testing.T) {
	// The values are those of RFC 1321 and RFC 4231.
	const md5OfABC = `"900150983cd24fb0d6963f7d28e17f72"`
	check(t, expr.Text, map[string]string{
		"{{ $hash('MD5', 'abc') }}":                                       md5OfABC,
		"{{ $hash('md5', new Uint8Array([0, 97, 98, 99]).subarray(1)) }}": md5OfABC,
		"{{ $hash('md5', {filename: 'a', size: 3, base64: 'YWJj'}) }}":    md5OfABC,
		"{{ $hash('md5', big) == $hash('md5', '12345678901234567890') }}": `true`,
		"{{ $hmac('sha-256', 'Jefe', 'what do ya want for nothing?') }}":  `"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"`,
		"{{ $hash('md5', 'abc', 'bytes').length }}":                       `16`,
		"{{ $hash('crc', '') }}":                                          `!unknown algorithm "crc"`,
		"{{ $hash('md5', '', 'utf8') }}":                                  `!unknown encoding "utf8"`,
		"{{ $hash('md5', o) }}":                                           "!use JSON.stringify",
		"{{ $hmac('md5', item.gone, '') }}":                               "!the key must be text, a Uint8Array or a file, not undefined",
	})
}

func TestRandomValues(t *testing.T) {
	const fields = `["{{ [crypto.randomUUID(), crypto.randomUUID(), Math.random(), Math.random()] }}", "{{ Math.random() }}", "{{ Math.random() }}"]`
	values := func(seed string) []string {
		template, _ := expr.Compile([]byte(fields), expr.Text)
		got, err := template.Eval(&expr.Env{Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		return strings.FieldsFunc(string(got), func(r rune) bool { return strings.ContainsRune("[],", r) })
	}
	if first, again := fmt.Sprint(values("seed")), fmt.Sprint(values("seed")); first != again {
		t.Errorf("one seed gave %s and %s", first, again)
	}
	seen := map[string]bool{}
	for _, seed := range []string{"seed", "other", "", ""} {
		for _, value := range values(seed) {
			if seen[value] {
				t.Errorf("%s came again for %q", value, seed)
			}
			seen[value] = true
		}
	}
	check(t, expr.Text, map[string]string{
		"{{ Array.from({length: 1000}, Math.random).every(n => n >= 0 && n < 1) }}":                          `true`,
		`{{ /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()) }}`: `true`,
	})
}

func TestNamesOfN8nAreOutdatedProblems(t *testing.T) {
	for source, want := range map[string]string{
		"$json.id":                              "write item.id",
		"`${$json.a} ${$json.b}`":               "write item.id",
		"$input.first().json":                   "write item",
		"$node['A'].json.id":                    "write $('Name').id",
		"$execution.id":                         "write $run.id",
		"list.map(x => $vars.rate * x)":         "write variables.name",
		"$('A b').item.json.id":                 "write $('A b'),",
		"$('A').first().json":                   "$('A').first() is n8n's",
		"(() => { if ($json) { return 1 } })()": "write item.id",

		"item.$json + '$json' + {$json: 1}.x": "",
		"$('A').item.id + $('A').first":       "",
		"list.map($node => $node.id)":         "",
		"list.map(({$json}, i) => $json.id)":  "",
	} {
		_, problems := expr.Compile(rawjson.String("{{ "+source+" }}"), expr.Text)
		if want == "" && len(problems) == 0 {
			continue
		}
		if want == "" || len(problems) != 1 || !problems[0].Outdated || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", source, problems, want)
		}
	}
	for source, want := range map[string]string{
		"function main() { return $input.all() }":                 "!$input is n8n's name",
		"function main($input) { return $input.id }":              "",
		"function main(i) { const {$json} = i; return $json.id }": "",
	} {
		expect(t, source, nil, expr.CheckCodeNames(source), want)
	}
}

func TestRequiredVariables(t *testing.T) {
	required := func(source string, mode expr.Mode) bool {
		return len(compile(t, "{{ "+strings.ReplaceAll(source, "X", "variables.x")+" }}", mode).Variables()) > 0
	}
	for source := range strings.SplitSeq(`X; variables['x']; variables?.x; X.y ?? 1; X + 1 || 2; n > X ? 1 : 2; n ?? X; n ? X : 1; X == 'a';
		f(X) ?? 1; (n + X) ?? 1; [X]; ({a: X}); variables.y ?? X; 'y' in variables ? X : 1; String(X) || 'a'; Number(X) ?? 1; -X || 1`, ";") {
		if !required(source, expr.Text) {
			t.Errorf("%s needs the variable", source)
		}
	}
	for source := range strings.SplitSeq(`X ?? 1; X || 1; X && X.y; X ? X + 1 : 2; !X; typeof X; X === undefined ? 1 : X; null != X; X?.y;
		n + (X ?? 1); (X) ?? 1; (n ?? X) || 1; 'x' in variables ? X : 1; Object.hasOwn(variables, 'x') && X; variables.hasOwnProperty('x') && X;
		Number(X) || 5; parseInt(X, 10) || 5; Array.isArray(X); (() => { if (X) return X })(); item.X; variables[name]; 'X';
		list.map(variables => X); variables.toString()`, ";") {
		if required(source, expr.Text) {
			t.Errorf("%s does not need the variable", source)
		}
	}
	if required("n > 1 && X", expr.Condition) || !required("n > X", expr.Condition) {
		t.Error("a condition tests its operands, but not what it compares")
	}
}
