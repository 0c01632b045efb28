package sandbox

import (
	"slices"
	"unsafe"

	qjs "modernc.org/libquickjs"
)

// models are the latest objects that a [jsonReader] has built key by key. Data is mostly records with the same
// keys, and a later one takes over a model's shape, the engine's list of an object's keys. The engine's
// own way is to build a shape anew for each record, which takes most of the time of reading it.
type models struct {
	latest [8]model
	added  int
}

const maxModelKeys = 64

type model struct {
	object qjs.TJSValue
	keys   []string
}

// find returns the model with the keys of some members, or nil.
func (m *models) find(members []member) *model {
	for i := range min(m.added, len(m.latest)) {
		if slices.EqualFunc(m.latest[i].keys, members, func(key string, m member) bool { return key == m.key }) {
			return &m.latest[i]
		}
	}
	return nil
}

// add keeps an object that has just been made of some members, unless a key is repeated in those.
func (m *models) add(vm *VM, object qjs.TJSValue, members []member) {
	if shape := at[qjs.TJSShape](objectOf(object).Fshape); int(shape.Fprop_count) != len(members) || shape.Fis_hashed == 0 {
		return // only a hashed shape may be shared
	}
	oldest := &m.latest[m.added%len(m.latest)]
	if m.added >= len(m.latest) {
		qjs.XFreeValue(vm.tls, vm.context, oldest.object)
	}
	m.added++
	oldest.object, oldest.keys = qjs.XDupValue(vm.tls, vm.context, object), oldest.keys[:0]
	for _, member := range members {
		oldest.keys = append(oldest.keys, member.key)
	}
}

func (m *models) free(vm *VM) {
	for _, model := range m.latest[:min(m.added, len(m.latest))] {
		qjs.XFreeValue(vm.tls, vm.context, model.object)
	}
}

// fill gives an empty object the model's keys, and takes over the members' values. It reports false, and does neither, if memory runs out.
func (m *model) fill(vm *VM, empty qjs.TJSValue, members []member) bool {
	object, shape := objectOf(empty), objectOf(m.object).Fshape
	size := uintptr(at[qjs.TJSShape](shape).Fprop_size) * unsafe.Sizeof(qjs.TJSProperty{})
	properties := qjs.Xjs_realloc(vm.tls, vm.context, object.Fprop, qjs.Tsize_t(size))
	if properties == 0 {
		return false
	}
	*referencesTo(object.Fshape)-- // never the last, as vm.emptyObject has that shape too
	*referencesTo(shape)++
	object.Fshape, object.Fprop = shape, properties
	slots := sliceAt[qjs.TJSProperty](properties, len(members))
	for i, member := range members {
		slots[i].Fu.Fvalue = member.value
	}
	return true
}

func objectOf(v qjs.TJSValue) *qjs.TJSObject {
	return at[qjs.TJSObject](*(*uintptr)(unsafe.Pointer(&v))) //nolint:gosec // a value starts with its address
}

// referencesTo is the count that the engine keeps in front of each allocation.
func referencesTo(address uintptr) *int32 {
	return &at[qjs.TJSMallocBlockHeader](address - unsafe.Sizeof(qjs.TJSMallocBlockHeader{})).Fref_count
}
