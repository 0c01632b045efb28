package rawjson_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bide/bide/internal/rawjson"
)

func TestNilIsNull(t *testing.T) {
	_, hasField := rawjson.Field(nil, "a")
	_, hasElement := rawjson.Element(nil, 0)
	if !rawjson.IsNull(nil) || rawjson.Text(nil) != "null" || hasField || hasElement {
		t.Error("nil does not read as null")
	}
	if got := rawjson.Array([]json.RawMessage{nil, []byte("1")}); string(got) != "[null,1]" {
		t.Errorf("got %s", got)
	}
}

func TestMergeKeepsOrderAndDigits(t *testing.T) {
	for _, c := range []struct{ base, over, want string }{
		{`{"z":12345678901234567890,"a":1.0}`, `{"m":1,"a":{"b":2}}`, `{"z":12345678901234567890,"a":{"b":2},"m":1}`},
		{` { "a" : 1 , "b" : 2 , "a" : 3 } `, `{}`, `{"a":3,"b":2}`},
		{`{"\u0061":1}`, `{"a":null}`, `{"\u0061":null}`},
		{`[1]`, `{"a":1}`, `{"a":1}`},
		{`{"a":1}`, `7`, `7`},
	} {
		if got := rawjson.Merge([]byte(c.base), []byte(c.over)); string(got) != c.want {
			t.Errorf("Merge(%s, %s) = %s, want %s", c.base, c.over, got, c.want)
		}
	}
}

func TestMergeOfWideObjects(t *testing.T) {
	base, over := map[string]int{}, map[string]int{}
	for i := range 100 {
		base[fmt.Sprint(i)], over[fmt.Sprint(i+50)] = i, -i
	}
	got := rawjson.Merge(rawjson.Marshal(base), rawjson.Marshal(over))
	maps.Copy(base, over)
	if want := rawjson.Marshal(base); len(got) != len(want) || !reflect.DeepEqual(decode(t, got), decode(t, want)) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMapStringsTouchesNothingElse(t *testing.T) {
	got := rawjson.MapStrings([]byte(`{"k": [1.50, "a\"b", "\u0041"]}`), strings.ToUpper)
	if want := `{"K": [1.50, "A\"B", "\u0041"]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAppendCompactRefusesWhatIsNotJSON(t *testing.T) {
	for _, v := range []string{`{"a":}`, `"open`, `1,2`, `[01]`, "\"\t\"", `"\x"`} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s was taken", v)
				}
			}()
			rawjson.AppendCompact(nil, json.RawMessage(v))
		}()
	}
}

func TestTooDeep(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + "0" + strings.Repeat("]", depth) }
	for v, want := range map[string]bool{
		nest(rawjson.MaxDepth):                   false,
		nest(rawjson.MaxDepth + 1):               true,
		`"\"` + nest(500) + `"`:                  false,
		"[" + strings.Repeat("[],", 500) + "[]]": false,
	} {
		if got := rawjson.TooDeep([]byte(v)); got != want {
			t.Errorf("TooDeep(%.20s…) = %t", v, got)
		}
	}
}

func decode(t *testing.T, v json.RawMessage) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(v))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", v, err)
	}
	return value
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`null`, ` -1.5e+3 `, `true`, `"a\n\u00e9\ud83d\ude00\/<"`, `"\ud83d"`, `"\ud83d\u0041"`, `"\\"`, `[]`, `[ 1 , [2, "]"] , {} ]`,
		`{"a":1,"a":{"b":"}"},"":null,"\u0061.*":[12345678901234567890]}`, `{"\ud800\n":1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, v []byte) {
		if !json.Valid(v) || !utf8.Valid(v) {
			return
		}
		same := func(what string, got json.RawMessage, want any) {
			if !reflect.DeepEqual(decode(t, got), want) {
				t.Fatalf("%s of %s gave %s, want %#v", what, v, got, want)
			}
		}
		if got := rawjson.AppendCompact([]byte("x"), v); string(got) != "x"+string(rawjson.Marshal(json.RawMessage(v))) {
			t.Fatalf("AppendCompact of %s gave %s", v, got)
		}
		value := decode(t, v)
		same("MapStrings", rawjson.MapStrings(rawjson.MapStrings(v, func(s string) string { return "x" + s }), func(s string) string { return s[1:] }), value)
		switch want := value.(type) {
		case string:
			same("Text", rawjson.String(rawjson.Text(v)), want)
		case []any:
			same("Elements", rawjson.Array(rawjson.Elements(v)), want)
			for i := range min(len(want), 10) {
				element, _ := rawjson.Element(v, i)
				same("Element", element, want[i])
			}
			if _, ok := rawjson.Element(v, len(want)); ok {
				t.Fatalf("%s has an element past its end", v)
			}
		case map[string]any:
			same("Fields", rawjson.Marshal(maps.Collect(rawjson.Fields(v))), want)
			same("Merge", rawjson.Merge(v, v), want)
			for key := range want {
				field, _ := rawjson.Field(v, key)
				same("Field", field, want[key])
			}
		default:
			same("Text", json.RawMessage(rawjson.Text(v)), want)
		}
	})
}

func TestMapObjects(t *testing.T) {
	dropMarked := func(texts map[string]string) json.RawMessage {
		if texts["drop"] == "yes" {
			return json.RawMessage("0")
		}
		return nil
	}
	for given, want := range map[string]string{
		`[ {"a": {"drop" : "yes"}, "n": 1.0}, {"drop": "no"} ]`: `[ {"a": 0, "n": 1.0}, {"drop": "no"} ]`,
		`{"a": {"drop": "yes"}, "drop": "yes"}`:                 `0`,
		`{"drop": ["yes"], "a": "{\"drop\": \"yes\"}"}`:         `{"drop": ["yes"], "a": "{\"drop\": \"yes\"}"}`,
		`"}"`: `"}"`,
	} {
		if got := rawjson.MapObjects(json.RawMessage(given), dropMarked); string(got) != want {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
