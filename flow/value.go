package flow

import (
	"strconv"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Position is a place in a file. Both numbers count from 1, columns in characters.
type Position struct{ Line, Column int }

// Kind is the JSON type of a [Value].
type Kind int

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Value is a JSON value that knows where it was written. An alias is the same
// Value as its anchor. The methods take a nil Value for one that is left out.
type Value struct {
	Position
	Kind Kind
	// Text is a scalar as it was written, without its quotes and escapes.
	Text     string
	Elements []*Value
	Members  []Member

	scalar node.Item
	index  map[string]int
	// size estimates its bytes with aliases expanded, and depth counts its levels of nesting.
	size, depth int
}

// Member is an entry of an object. Its position is that of its key.
type Member struct {
	Position
	Key   string
	Value *Value
}

// Get returns the value of an object's key, or nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if i, ok := v.index[key]; ok {
		return v.Members[i].Value
	}
	return nil
}

// Locate returns where the value at path is written or, with key set, its key.
// If path leads nowhere, that is the key of the last value on it that exists.
func (v *Value) Locate(path []string, key bool) Position {
	label := v.Position
	for _, step := range path {
		if i, ok := v.index[step]; ok {
			label, v = v.Members[i].Position, v.Members[i].Value
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.Elements) {
			v = v.Elements[i]
			label = v.Position
		} else if v.Kind == Array || v.Kind == Object {
			return label
		}
	}
	if key {
		return label
	}
	return v.Position
}

// JSON returns the value as compact JSON, with keys in order and numbers exact.
func (v *Value) JSON() node.Item {
	if v == nil {
		return nil
	}
	return v.appendJSON(nil)
}

func (v *Value) appendJSON(out []byte) []byte {
	switch v.Kind {
	case Array:
		out = append(out, '[')
		for i, element := range v.Elements {
			if i > 0 {
				out = append(out, ',')
			}
			out = element.appendJSON(out)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, m := range v.Members {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.Value.appendJSON(append(append(out, rawjson.String(m.Key)...), ':'))
		}
		return append(out, '}')
	case String:
		return append(out, rawjson.String(v.Text)...)
	case Null:
		return append(out, "null"...)
	default:
		return append(out, v.scalar...)
	}
}

func (v *Value) absent() bool { return v == nil || v.Kind == Null }

// name reads a scalar as text, since 404 and true are good names too.
func (v *Value) name() (string, bool) {
	if v.absent() || v.Kind == Array || v.Kind == Object {
		return "", false
	}
	return v.Text, true
}

func newObject(at Position) *Value {
	return &Value{Position: at, Kind: Object, index: map[string]int{}}
}

func newNumber(n float64) *Value { return &Value{Kind: Number, scalar: rawjson.Marshal(n)} }

func newString(text string) *Value { return &Value{Kind: String, Text: text} }

func (v *Value) add(m Member) {
	v.index[m.Key] = len(v.Members)
	v.Members = append(v.Members, m)
}

// set adds a member unless it is absent.
func (v *Value) set(key string, value *Value) {
	if !value.absent() {
		v.add(Member{Position: value.Position, Key: key, Value: value})
	}
}
