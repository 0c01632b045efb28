package scenario

import (
	"testing"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/node"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, value, difference string }{
		{`{a: 1}`, `{"a":1.0,"b":2}`, ""},
		{`{a: {b: [1, 2]}}`, `{"a":{"b":[1,3]}}`, "v.a.b[1] is 3, expected 2"},
		{`{a: null}`, `{}`, "v.a is absent, expected null"},
		{`{}`, `{}`, ""},
		{`{}`, `{"a":1}`, "v.a is 1, expected no such key"},
		{`{}`, `null`, "v is null, expected a map"},
		{`[]`, `{}`, "v is {}, expected a list of 0"},
		{`[1]`, `[1,1]`, "v is [1,1], expected a list of 1"},
		{`1`, `"1"`, `v is "1", expected 1`},
		{`"1"`, `1`, `v is 1, expected "1"`},
		{`1000`, `1e3`, ""},
		{`9007199254740993`, `9007199254740992`, "v is 9007199254740992, expected 9007199254740993"},
		{`é`, `"\u00e9"`, ""},
		{`{$contains: 42}`, `"order 42"`, ""},
		{`{$contains: {a: 1}}`, `[{"a":2},{"a":1,"b":2}]`, ""},
		{`{$contains: a}`, `["ab"]`, `v is ["ab"], expected it to contain "a"`},
		{`{$exactly: {a: [{b: 1}]}}`, `{"a":[{"b":1,"c":2}]}`, "v.a[0].c is 2, expected no such key"},
		{`{a: {$absent: true}}`, `{"b":1}`, ""},
		{`{a: {$absent: true}}`, `{"a":null}`, "v.a is null, expected no such key"},
		{`{$ref: a}`, `{"$ref":"a"}`, ""},
	} {
		v, err := flow.Decode([]byte(c.pattern))
		if err != nil {
			t.Fatal(err)
		}
		r := &reader{}
		if got := r.pattern(v, manner{})("v", node.Item(c.value)); got != c.difference || r.problems != nil {
			t.Errorf("%s against %s: got %q %v, want %q", c.pattern, c.value, got, r.problems, c.difference)
		}
	}
}
