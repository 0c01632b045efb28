package run

import (
	"bytes"
	"strconv"
	"unsafe"

	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

// Most records use only a few of their members, and reflection over all of them is a third of a short turn.
// So the usual members, which have to be omitempty, are written here. Each is taken out of a copy of the record, and
// [rawjson.Marshal] writes whatever is left in that. The result differs from Marshal's only in the order of members.

func (s *runState) encode() []byte {
	w, rest := newRecordWriter(s.Input.inlineBytes()+len(s.Output)), *s
	w.add("{")
	takeNumber(&w, `"n":`, &rest.Last)
	takeNumber(&w, `"l":`, &rest.Live)
	takeNumber(&w, `"b":`, &rest.Branches)
	takeNumber(&w, `"c":`, &rest.Calls)
	w.takeValue(`"in":`, &rest.Input)
	takeNumber(&w, `"s":`, &rest.Steps)
	takeNumber(&w, `"h":`, &rest.HistoryBytes)
	w.takeText(`"by":`, &rest.By)
	w.takeItem(`"o":`, &rest.Output)
	w.takeRefs(&rest.Refs)
	endWith(&w, &rest)
	return w.text
}

func (b *branch) encode() []byte {
	var held *value
	if b.Item != nil {
		held = b.Item.Value
	}
	w, rest := newRecordWriter(held.inlineBytes()), *b
	rest.isStored, rest.parent, rest.bound = false, 0, 0
	if rest.Rest.IsZero() {
		rest.Rest = list{}
	}
	w.add("{")
	w.takeText(`"at":`, &rest.Node)
	takeNumber(&w, `"g":`, &rest.Stage)
	takeNumber(&w, `"t":`, &rest.Since)
	w.takeFlag(`"keyed":`, &rest.Keyed)
	w.takeRefs(&rest.Refs)
	if item, ok := takeRecord(&w, `"i":`, &rest.Item); ok {
		w.takeValue(`"v":`, &item.Value)
		w.takeUnsigned(`"f":`, &item.Fork)
		endWith(&w, &item)
	}
	if first, ok := takeRecord(&w, `"first":`, &rest.First); ok {
		takeNumber(&w, `"t":`, &first.At)
		takeNumber(&w, `"n":`, &first.Number)
		w.takeValue(`"cache":`, &first.Cache)
		endWith(&w, &first)
	}
	if wait, ok := takeRecord(&w, `"w":`, &rest.Wait); ok {
		takeNumber(&w, `"t":`, &wait.Opened)
		w.takeFlag(`"calling":`, &wait.Calling)
		w.takeFlag(`"r":`, &wait.Resumable)
		w.takeFlag(`"c":`, &wait.Cancellable)
		w.takeFlag(`"l":`, &wait.Link)
		w.takeUnsigned(`"x":`, &wait.Nonce)
		endWith(&w, &wait)
	}
	endWith(&w, &rest)
	return w.text
}

func (h *history) encode() []byte {
	w := newRecordWriter(h.bytes + 64*len(h.steps))
	w.add("[")
	for _, rest := range h.steps {
		w.add("{")
		w.takeText(`"n":`, &rest.Node)
		w.takeText(`"o":`, &rest.Output)
		takeNumber(&w, `"t":`, &rest.At)
		takeNumber(&w, `"d":`, &rest.Took)
		takeList(&w, `"i":[`, &rest.Items, func(text []byte, item node.Item) []byte { return rawjson.AppendCompact(text, orNull(item)) })
		takeNumber(&w, `"cut":`, &rest.Cut)
		w.takeText(`"m":`, &rest.Message)
		endWith(&w, &rest)
	}
	return append(w.text, ']')
}

func (v *value) inlineBytes() int {
	if v == nil {
		return 0
	}
	return len(v.Inline)
}

// recordWriter writes the members of a JSON object that are not empty, and empties them.
type recordWriter struct{ text []byte }

func newRecordWriter(itemBytes int) recordWriter {
	return recordWriter{make([]byte, 0, itemBytes+128)}
}

// add begins the next member or element.
func (w *recordWriter) add(start string) {
	if last := len(w.text) - 1; last >= 0 && w.text[last] != '{' && w.text[last] != '[' {
		w.text = append(w.text, ',')
	}
	w.text = append(w.text, start...)
}

// endWith closes an object after the members that are left in its record.
func endWith[T any](w *recordWriter, rest *T) {
	if !isZero(rest) {
		if left := rawjson.Marshal(new(*rest)); len(left) > len("{}") {
			w.add(string(left[1 : len(left)-1]))
		}
	}
	w.text = append(w.text, '}')
}

// takeRecord begins an object, unless it is nil, and returns a copy of it. [endWith] has to follow.
func takeRecord[T any](w *recordWriter, key string, record **T) (rest T, ok bool) {
	if *record == nil {
		return rest, false
	}
	w.add(key)
	w.text, rest, *record = append(w.text, '{'), **record, nil
	return rest, true
}

func takeList[T any](w *recordWriter, start string, elements *[]T, appendOne func([]byte, T) []byte) {
	if len(*elements) == 0 {
		return
	}
	w.add(start)
	for _, element := range *elements {
		w.add("")
		w.text = appendOne(w.text, element)
	}
	w.text, *elements = append(w.text, ']'), nil
}

func (w *recordWriter) takeRefs(blobs *[]int64) {
	takeList(w, `"refs":[`, blobs, func(text []byte, n int64) []byte { return strconv.AppendInt(text, n, 10) })
}

func takeNumber[N ~int | ~int32 | ~int64](w *recordWriter, key string, n *N) {
	if *n != 0 {
		w.add(key)
		w.text, *n = strconv.AppendInt(w.text, int64(*n), 10), 0
	}
}

func (w *recordWriter) takeUnsigned(key string, n *uint64) {
	if *n != 0 {
		w.add(key)
		w.text, *n = strconv.AppendUint(w.text, *n, 10), 0
	}
}

func (w *recordWriter) takeFlag(key string, flag *bool) {
	if *flag {
		w.add(key)
		w.text, *flag = append(w.text, "true"...), false
	}
}

func (w *recordWriter) takeText(key string, text *string) {
	if *text != "" {
		w.add(key)
		w.text, *text = append(w.text, rawjson.String(*text)...), ""
	}
}

func (w *recordWriter) takeItem(key string, item *node.Item) {
	if len(*item) > 0 {
		w.add(key)
		w.text, *item = rawjson.AppendCompact(w.text, *item), nil
	}
}

func (w *recordWriter) takeValue(key string, v **value) {
	if rest, ok := takeRecord(w, key, v); ok {
		rest.written = 0
		w.takeItem(`"v":`, &rest.Inline)
		takeNumber(w, `"b":`, &rest.Blob)
		takeNumber(w, `"s":`, &rest.Size)
		endWith(w, &rest)
	}
}

// isZero compares bytes, so an empty list or padding may count as filled. That only costs the slower way.
func isZero[T any](record *T) bool {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(record)), unsafe.Sizeof(*record)) //nolint:gosec // it is only read
	return bytes.Count(memory, []byte{0}) == len(memory)
}
