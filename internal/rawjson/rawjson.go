// Package rawjson reads and builds JSON without decoding it, so that numbers
// are never rounded and keys keep their order.
//
// Every input must be valid JSON, or nil, which counts as null. A key that
// occurs twice has its first position and its last value, as in JavaScript.
// Results may share memory with the input; neither may be changed afterwards.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 128

// IsObject reports whether v is an object.
func IsObject(v json.RawMessage) bool { return first(v) == '{' }

// IsArray reports whether v is an array.
func IsArray(v json.RawMessage) bool { return first(v) == '[' }

// IsString reports whether v is a string.
func IsString(v json.RawMessage) bool { return first(v) == '"' }

// IsNull reports whether v is null or nil.
func IsNull(v json.RawMessage) bool { return first(v) == 'n' }

// Field returns the value under key. It reports false if v is no object or lacks the key.
func Field(v json.RawMessage, key string) (json.RawMessage, bool) {
	if !IsObject(v) {
		return nil, false
	}
	var found json.RawMessage
	parse(v).ForEach(func(k, value gjson.Result) bool {
		if k.Str == key {
			found = raw(value)
		}
		return true
	})
	return found, found != nil
}

// Fields yields each key of an object once, in order. Anything else has no fields.
func Fields(v json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		var o object
		o.add(v)
		for _, m := range o.members {
			// The clone lets a caller keep a key without keeping all of v.
			if !yield(strings.Clone(m.key), m.value) {
				return
			}
		}
	}
}

// Elements returns the elements of an array, or nil for anything else.
func Elements(v json.RawMessage) []json.RawMessage {
	if !IsArray(v) {
		return nil
	}
	var items []json.RawMessage
	parse(v).ForEach(func(_, value gjson.Result) bool {
		items = append(items, raw(value))
		return true
	})
	return items
}

// Element returns the element at index. It reports false if v is no array or is too short.
func Element(v json.RawMessage, index int) (json.RawMessage, bool) {
	if !IsArray(v) || index < 0 {
		return nil, false
	}
	var found json.RawMessage
	parse(v).ForEach(func(_, value gjson.Result) bool {
		if index == 0 {
			found = raw(value)
		}
		index--
		return found == nil
	})
	return found, found != nil
}

// Text returns the text of a string, and anything else as compact JSON.
func Text(v json.RawMessage) string {
	switch first(v) {
	case 'n':
		return "null"
	case '"':
		return strings.Clone(parse(v).Str)
	}
	var out bytes.Buffer
	if err := json.Compact(&out, v); err != nil {
		return string(v)
	}
	return out.String()
}

// TooDeep reports whether v nests deeper than MaxDepth.
func TooDeep(v json.RawMessage) bool { return DeeperThan(v, MaxDepth) }

// DeeperThan reports whether v nests deeper than a limit.
func DeeperThan(v json.RawMessage, limit int) bool {
	if len(v) <= 2*limit {
		return false
	}
	depth := 0
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '"':
			i = stringEnd(v, i) - 1
		case '[', '{':
			if depth++; depth > limit {
				return true
			}
		case ']', '}':
			depth--
		}
	}
	return false
}

// first returns the byte that tells v's type.
func first(v json.RawMessage) byte {
	for _, c := range v {
		if c > ' ' {
			return c
		}
	}
	return 'n'
}

// stringEnd returns the index after the string whose opening quote is at start.
func stringEnd(v json.RawMessage, start int) int {
	for i := start + 1; i < len(v); i++ {
		switch v[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(v)
}

// parse and raw cross to gjson's strings and back without a copy: reading one
// field of a large item must not duplicate the item.
func parse(v json.RawMessage) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(v), len(v))) //nolint:gosec // v is only read
}

func raw(r gjson.Result) json.RawMessage {
	return unsafe.Slice(unsafe.StringData(r.Raw), len(r.Raw)) //nolint:gosec // a part of the bytes given to parse
}
