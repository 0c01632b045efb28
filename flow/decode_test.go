package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bide/bide/flow"
)

func decoded(t *testing.T, source string) string {
	t.Helper()
	v, err := flow.Decode([]byte(source))
	if err != nil {
		t.Errorf("%.80q: %v", source, err)
	}
	return string(v.JSON())
}

func TestDecode(t *testing.T) {
	for source, want := range map[string]string{
		"[no, on, Yes, 01:30:00, 2027-01-04, 1_000, 0b1, -0x1, tRue, <<]":   `["no","on","Yes","01:30:00","2027-01-04","1_000","0b1","-0x1","tRue","<<"]`,
		"[010, +5, -0, 0o17, 0xFF, 1e3, 1.50, .5, 5., -1.2e-3, 1e21, 1e-7]": `[10,5,0,15,255,1000,1.5,0.5,5,-0.0012,1e+21,1e-7]`,
		"[123456789012345678901234567890, 0.12345678901234567890123]":       `[123456789012345678901234567890,0.12345678901234567890123]`,

		"[~, Null, TRUE, '1', !!str 2, !!int '3']":        `[null,null,true,"1","2",3]`,
		"b: 1\na:\n010: x":                                `{"b":1,"a":null,"010":"x"}`,
		"a:\n-\nb: x\ty":                                  `{"a":[null],"b":"x\ty"}`,
		"{url: http://h:80/a?b=1}":                        `{"url":"http://h:80/a?b=1"}`,
		"# c\n%YAML 1.2\n---\na: 1\n...\n":                `{"a":1}`,
		"---\na: 1\n---\n":                                `{"a":1}`,
		"a: x\u2028  y":                                   `{"a":"x\u2028  y"}`,
		"{\n\t\"a\": \"\\/\\ud83d\\ude00\",\"<<\":1.0\n}": `{"a":"/😀","<<":1}`,

		"a: &a {x: 1, y: 2}\nb: {y: 3, <<: [*a, {x: 4, z: 5}], z: 6}\nc: *a": `{"a":{"x":1,"y":2},"b":{"y":3,"x":1,"z":6},"c":{"x":1,"y":2}}`,
	} {
		if got := decoded(t, source); got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	const source = "a: \"ä\n  b\"\nc: |\n  one\n\n  two\n"
	crlf := strings.ReplaceAll(source, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(source)
	for _, saved := range []string{source, crlf, "\ufeff" + crlf, little, big, strings.TrimSuffix(source, "\n")} {
		if got := decoded(t, saved); got != `{"a":"ä b","c":"one\n\ntwo\n"}` {
			t.Errorf("%q: got %s", saved, got)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestDecodeRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, test := range []struct{ source, at, says string }{
		{"# nothing", "1:1", "empty"},
		{"a: 1\nb: -.inf", "2:4", "JSON"},
		{"a: .NaN", "1:4", "JSON"},
		{"a: 1e999", "1:4", "out of range"},
		{"a: 1\na: 2", "2:1", "already on line 1"},
		{"{\"ä\": 1,\n \"b\": [], \"ä\": 2}", "2:11", "already on line 1"},
		{"a: 1\n---\nb: 2", "2:1", "second document"},
		{"a:\n\tb: 1", "2:1", "with a tab"},
		{"a:\n  b: 1\n  \tc: 2", "3:", "with a tab"},
		{"a: {{ x }}", "1:4", "quotes"},
		{"a: {{ x }} days", "1:", "quotes"},
		{"a: {b: hi {{ x }}}", "1:", "quotes"},
		{"a: {{ x ? 'a' : [1] }}", "1:", "quotes"},
		{"a: b: c", "1:5", "quotes"},
		{"```yaml\na: 1\n```", "1:1", "code fence"},
		{"a:\u00a01\nb: 2", "2:2", "no-break space"},
		{"// note\n{\n\"a\": 1}", "3:4", "not with //"},
		{"a: !done", "1:4", "quotes"},
		{"a: ! done", "1:4", "quotes"},
		{"a: !!int x", "1:4", "no int"},
		{"a: 'x\nb: 1", "3:1", "line 1"},
		{"a: *b", "1:4", "unknown anchor"},
		{"a: &a [*a]", "1:8", "inside"},
		{"<<: 1", "1:5", "merges a map"},
		{"[a]: 1", "1:1", "key"},
		{"a: 1\nb: caf\xe9 x", "2:7", "UTF-8"},
		{"a: 1\nb: \x01", "2:4", "control"},
		{bomb, "17:", "1 MiB"},
		{"#" + strings.Repeat("x", flow.MaxBytes), "1:1", "1 MiB"},
		{nested(129), "1:129", "128"},
		{nested(100_000), "1:", "128"},
		{strings.Repeat("- ", 100_000), "1:", "128"},
		{"a: &a " + nested(127) + "\nb: [*a]", "2:5", "128"},
	} {
		_, err := flow.Decode([]byte(test.source))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, test.at) || !strings.Contains(got, test.says) {
			t.Errorf("%.60q: got %.200s, want %s and %q", test.source, got, test.at, test.says)
		}
	}
}

func TestDecodeAtTheLimits(t *testing.T) {
	if got := decoded(t, nested(128)); got != nested(128) {
		t.Errorf("got %s", got)
	}
	var wide strings.Builder
	const keys = flow.MaxBytes / 16
	for i := range keys {
		fmt.Fprintf(&wide, "key%09d: 1\n", i)
	}
	if got := strings.Count(decoded(t, wide.String()), "key"); got != keys {
		t.Errorf("got %d keys", got)
	}
}
