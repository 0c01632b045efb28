package run

import (
	"bytes"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/seeded"
	"github.com/bide/bide/node"
)

// fillSome sets a few of the members that a record stores, at any depth.
func fillSome(t *rapid.T, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[node.Item]():
		v.SetBytes(rapid.SampledFrom([][]byte{nil, []byte(`null`), []byte(`{"a":[1e400,"<\ud800 \"b"]}`), []byte("{ \"a\" :\n1 }")}).Draw(t, "item"))
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, "number"))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, "number"))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(rapid.SampledFrom([]string{"Wait", `<"é">`, "\u2028\x00\xff"}).Draw(t, "text"))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillSome(t, v.Elem())
	case v.Kind() == reflect.Slice:
		n := rapid.IntRange(0, 1).Draw(t, "length")
		if v.Set(reflect.MakeSlice(v.Type(), n, n)); n > 0 {
			fillSome(t, v.Index(0))
		}
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case v.Kind() == reflect.Struct:
		members := reflect.VisibleFields(v.Type())
		for range rapid.IntRange(0, 2).Draw(t, "members") {
			if member := v.FieldByIndex(rapid.SampledFrom(members).Draw(t, "member").Index); member.CanSet() {
				fillSome(t, member)
			}
		}
	}
}

// wantAsByReflection checks that encoded reads back as record does when it is written by reflection.
func wantAsByReflection[T any](t *rapid.T, encoded []byte, record *T) {
	got, err := decode[T]("a record", encoded)
	want, _ := decode[T]("a record", rawjson.Marshal(record))
	if err != nil || !bytes.Equal(rawjson.Marshal(got), rawjson.Marshal(want)) {
		t.Fatalf("got %s, want %s: %v", encoded, rawjson.Marshal(record), err)
	}
}

func TestRecordsAreEncodedAsByReflection(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		for range 20 {
			state := &runState{
				Last: 1, Live: 1, Branches: 2, Calls: 1, Input: &value{Blob: 1, Size: 2000}, Steps: 3, HistoryBytes: 9, By: "ana",
				Output: node.Item(`1`), Refs: []int64{1, 2},
			}
			b := &branch{
				nodeRef: at("Wait"), Stage: working, Since: 7, Item: &entry{Value: &value{Inline: node.Item(`{}`)}, Fork: 1 << 63},
				progress: progress{Keyed: true, First: &firstTry{At: 4, Number: 6}}, Refs: []int64{3},
				Wait: &waiting{Opened: 8, Calling: true, Resumable: true, Cancellable: true, Link: true, Nonce: 5},
			}
			h := &history{steps: []step{{Node: "Wait", Output: "done", At: 2, Took: 1, Items: []node.Item{node.Item(`[]`), nil}, Cut: 3, Message: "{"}, {}}}
			changed := rapid.SampledFrom([]any{state, state.Input, b, b.Item, b.First, b.Wait, &h.steps[0]}).Draw(t, "part")
			fillSome(t, reflect.ValueOf(changed).Elem())
			for _, state := range []*runState{state, {}} {
				wantAsByReflection(t, state.encode(), state)
			}
			for _, b := range []*branch{b, {}, {Item: &entry{}, Wait: &waiting{}}} {
				wantAsByReflection(t, b.encode(), b)
			}
			wantAsByReflection(t, h.encode(), &h.steps)
		}
	})
}
