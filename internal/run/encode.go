package run

import (
	"bytes"
	"strconv"
	"unsafe"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Most records use only a few of their members, and reflection over all of them is a third of a short turn.
// So the usual members are written here. Each is taken out of a copy of the record, and if anything
// is left in that, [rawjson.Marshal] writes the record instead. Either way the bytes are the same.

// encode is [rawjson.Marshal].
func (s *runState) encode() []byte {
	w, rest := newRecordWriter(s.Input.inlineBytes()+len(s.Output)), *s
	takeNumber(&w, `"n":`, &rest.Last)
	takeNumber(&w, `"l":`, &rest.Live)
	takeNumber(&w, `"b":`, &rest.Branches)
	takeNumber(&w, `"c":`, &rest.Calls)
	w.takeValue(`"in":`, &rest.Input)
	takeNumber(&w, `"s":`, &rest.Steps)
	takeNumber(&w, `"h":`, &rest.HistoryBytes)
	w.takeText(`"by":`, &rest.By)
	w.takeItem(`"o":`, &rest.Output)
	if w.end(isZero(&rest)); w.incomplete {
		return rawjson.Marshal(s)
	}
	return w.text
}

// encode is [rawjson.Marshal].
func (b *branch) encode() []byte {
	if b.Item == nil || b.Wait == nil || b.Wait.Calling || !b.Rest.IsZero() {
		return rawjson.Marshal(b)
	}
	w, rest, item, wait := newRecordWriter(b.Item.Value.inlineBytes()), *b, *b.Item, *b.Wait
	rest.Item, rest.Wait, rest.Rest, rest.isStored, rest.parent, rest.bound = nil, nil, list{}, false, 0, 0
	w.takeText(`"at":`, &rest.Node)
	takeNumber(&w, `"g":`, &rest.Stage)
	takeNumber(&w, `"t":`, &rest.Since)

	w.member(`"i":{`)
	w.takeValue(`"v":`, &item.Value)
	w.takeUnsigned(`"f":`, &item.Fork)
	w.end(isZero(&item))

	w.member(`"w":{`)
	takeNumber(&w, `"t":`, &wait.Opened)
	w.takeFlag(`"r":`, &wait.Resumable)
	w.takeFlag(`"c":`, &wait.Cancellable)
	w.takeFlag(`"l":`, &wait.Link)
	w.takeUnsigned(`"x":`, &wait.Nonce)
	w.end(isZero(&wait))

	if w.end(isZero(&rest)); w.incomplete {
		return rawjson.Marshal(b)
	}
	return w.text
}

func (v *value) inlineBytes() int {
	if v == nil {
		return 0
	}
	return len(v.Inline)
}

// recordWriter writes the members of a JSON object that are not empty, and empties them.
type recordWriter struct {
	text       []byte
	incomplete bool
}

func newRecordWriter(itemBytes int) recordWriter {
	return recordWriter{text: append(make([]byte, 0, itemBytes+128), '{')}
}

func (w *recordWriter) member(start string) {
	if w.text[len(w.text)-1] != '{' {
		w.text = append(w.text, ',')
	}
	w.text = append(w.text, start...)
}

func (w *recordWriter) end(complete bool) {
	w.text, w.incomplete = append(w.text, '}'), w.incomplete || !complete
}

func takeNumber[N ~int | ~int32 | ~int64](w *recordWriter, key string, n *N) {
	if *n != 0 {
		w.member(key)
		w.text, *n = strconv.AppendInt(w.text, int64(*n), 10), 0
	}
}

func (w *recordWriter) takeUnsigned(key string, n *uint64) {
	if *n != 0 {
		w.member(key)
		w.text, *n = strconv.AppendUint(w.text, *n, 10), 0
	}
}

func (w *recordWriter) takeFlag(key string, flag *bool) {
	if *flag {
		w.member(key)
		w.text, *flag = append(w.text, "true"...), false
	}
}

func (w *recordWriter) takeText(key string, text *string) {
	if *text != "" {
		w.member(key)
		w.text, *text = append(w.text, rawjson.String(*text)...), ""
	}
}

func (w *recordWriter) takeItem(key string, item *node.Item) {
	if len(*item) > 0 {
		w.member(key)
		w.text, *item = rawjson.AppendCompact(w.text, *item), nil
	}
}

func (w *recordWriter) takeValue(key string, v **value) {
	if *v == nil {
		return
	}
	rest := **v
	*v, rest.written = nil, 0
	w.member(key)
	w.text = append(w.text, '{')
	w.takeItem(`"v":`, &rest.Inline)
	takeNumber(w, `"b":`, &rest.Blob)
	takeNumber(w, `"s":`, &rest.Size)
	w.end(isZero(&rest))
}

// isZero compares bytes, so an empty list or padding may count as filled. That only costs the slower way.
func isZero[T any](record *T) bool {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(record)), unsafe.Sizeof(*record)) //nolint:gosec // it is only read
	return bytes.Count(memory, []byte{0}) == len(memory)
}
