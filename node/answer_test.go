package node_test

import (
	"testing"
	"time"

	"github.com/bide/bide/node"
)

func TestDecideReadsFields(t *testing.T) {
	const refused = "refused"
	for _, test := range []struct {
		kind        string
		required    bool
		value, want string
	}{
		{"", false, `"a\r\nb"`, `"a\nb"`},
		{"text", false, `5`, `"5"`},
		{"text", false, `""`, ""},
		{"text", false, `{}`, refused},
		{"text", true, `"  "`, refused},
		{"text", true, ``, refused},
		{"number", true, `0`, `0`},
		{"number", false, `"2,5"`, `2.5`},
		{"number", false, `"12345678901234567890"`, `12345678901234567890`},
		{"number", false, `"1,500"`, refused},
		{"number", false, `true`, refused},
		{"boolean", false, ``, `false`},
		{"boolean", true, `"on"`, `true`},
		{"boolean", true, `false`, refused},
		{"boolean", false, `"maybe"`, refused},
		{"select", false, `"red"`, `"Red"`},
		{"select", false, `"blue"`, refused},
		{"date", false, `"2027-02-28"`, `"2027-02-28"`},
		{"date", false, `"2027-02-30"`, refused},
		{"email", false, `" a@b.c "`, `"a@b.c"`},
		{"email", false, `"A <a@b.c>"`, refused},
	} {
		field := node.FormField{Name: "f", Type: test.kind, Required: test.required}
		if test.kind == "select" {
			field.Options = []string{"Red"}
		}
		form := node.Form{Choices: []string{"ok"}, Fields: []node.FormField{field}}
		decision, problems := form.Decide("ok", "", map[string]node.Item{"f": node.Item(test.value)}, time.Time{})
		got := string(decision.Fields["f"])
		if problems["f"] != "" {
			got = refused
		}
		if got != test.want {
			t.Errorf("%+v: got %s, %v", test, got, problems)
		}
	}
}

func TestDecide(t *testing.T) {
	form, now := node.Form{Choices: []string{"approve", "reject"}}, at("{}").Now
	got, problems := form.Decide("reject", " Ada ", nil, now)
	if problems != nil || got.Choice != "reject" || got.By != "Ada" || got.Fields == nil || !got.DecidedAt.Equal(now) {
		t.Errorf("got %+v, %v", got, problems)
	}
	_, problems = form.Decide("", string(make([]byte, node.MaxKeyBytes+1)), map[string]node.Item{"extra": node.Item("1")}, now)
	if problems["choice"] == "" || problems["by"] == "" || problems["extra"] == "" {
		t.Errorf("got %v", problems)
	}
}
