package rawjson

import (
	"bytes"
	"encoding/json"
	"fmt"

	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/tidwall/gjson"
)

// Array joins items into an array. A nil item becomes null.
func Array(items []json.RawMessage) json.RawMessage {
	size := 2
	for _, item := range items {
		size += len(item) + 1
	}
	out := append(make(json.RawMessage, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		if len(item) == 0 {
			out = append(out, "null"...)
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// Merge lays the top-level fields of over on those of base. Unless both are objects, the result is over.
func Merge(base, over json.RawMessage) json.RawMessage {
	if !IsObject(base) || !IsObject(over) {
		return over
	}
	o := object{members: make([]member, 0, 8)}
	o.add(base)
	o.add(over)
	out := append(make(json.RawMessage, 0, len(base)+len(over)), '{')
	for i, m := range o.members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, m.quoted...), ':'), m.value...)
	}
	return append(out, '}')
}

// String returns s as a JSON string.
func String(s string) json.RawMessage {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return Marshal(s)
		}
	}
	return append(append(append(make(json.RawMessage, 0, len(s)+2), '"'), s...), '"')
}

// Marshal encodes v without HTML escapes. It is for values that always have a JSON form, and panics on others.
func Marshal(v any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("rawjson: %T has no JSON form: %v", v, err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// AppendCompact appends v as [Marshal] writes it, and like that panics unless it is valid.
func AppendCompact(out []byte, v json.RawMessage) []byte {
	if hasSpace(v) || !gjson.ValidBytes(v) {
		v = Marshal(v)
	}
	return append(out, v...)
}

// hasSpace reports whether there is white space between the tokens of v.
func hasSpace(v json.RawMessage) bool {
	for i := 0; i < len(v); i++ {
		if v[i] == '"' {
			i = stringEnd(v, i) - 1
		} else if v[i] <= ' ' {
			return true
		}
	}
	return false
}

// asMarshalled reads whatever [Marshal] writes, also the items in it, which may repeat a key or hold half of a surrogate pair.
var asMarshalled = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv1.FormatDurationAsNano(true))

// Unmarshal undoes [Marshal], in about half the time that encoding/json takes.
func Unmarshal(data []byte, v any) error { return jsonv2.Unmarshal(data, v, asMarshalled) }

// MapStrings rewrites every string in v, keys included. All else stays byte for byte.
func MapStrings(v json.RawMessage, rewrite func(string) string) json.RawMessage {
	var out json.RawMessage
	copied := 0
	for i := 0; i < len(v); i++ {
		if v[i] != '"' {
			continue
		}
		end := stringEnd(v, i)
		before := Text(v[i:end])
		if after := rewrite(before); after != before {
			out = append(append(out, v[copied:i]...), String(after)...)
			copied = end
		}
		i = end - 1
	}
	if out == nil {
		return v
	}
	return append(out, v[copied:]...)
}

// MapObjects offers every object in v for replacement, inner ones first, in one pass. replace gets
// the object's members that are text, and returns nil to keep it. All else stays byte for byte.
func MapObjects(v json.RawMessage, replace func(texts map[string]string) json.RawMessage) json.RawMessage {
	type openObject struct {
		start int
		texts map[string]string
	}
	var open []openObject
	var name string
	var previous byte // the last one that was not space
	out := make(json.RawMessage, 0, len(v))
	for i := 0; i < len(v); i++ {
		c, from := v[i], i
		if c == '"' {
			i = stringEnd(v, i) - 1
		}
		out = append(out, v[from:i+1]...)
		switch last := len(open) - 1; {
		case c == '{':
			open = append(open, openObject{len(out) - 1, map[string]string{}})
		case c <= ' ' || last < 0:
			continue
		case c == '"' && previous == ':':
			open[last].texts[name] = Text(v[from : i+1])
		case c == '"':
			name = Text(v[from : i+1])
		case c == '}':
			if other := replace(open[last].texts); other != nil {
				out = append(out[:open[last].start], other...)
			}
			open = open[:last]
		}
		previous = c
	}
	return out
}

// object gathers members by JavaScript's rule for repeated keys.
type object struct {
	members []member
	index   map[string]int // made only once a linear search would be slow
}

type member struct {
	key, quoted string
	value       json.RawMessage
}

const linearSearchMax = 16

func (o *object) add(v json.RawMessage) {
	if !IsObject(v) {
		return
	}
	parse(v).ForEach(func(key, value gjson.Result) bool {
		if i, ok := o.find(key.Str); ok {
			o.members[i].value = raw(value)
			return true
		}
		o.members = append(o.members, member{key.Str, key.Raw, raw(value)})
		return true
	})
}

func (o *object) find(key string) (int, bool) {
	if len(o.members) <= linearSearchMax {
		i := slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
		return i, i >= 0
	}
	if o.index == nil {
		o.index = map[string]int{}
	}
	for i := len(o.index); i < len(o.members); i++ {
		o.index[o.members[i].key] = i
	}
	i, ok := o.index[key]
	return i, ok
}
