package sandbox

import (
	"strings"

	qjs "modernc.org/libquickjs"
)

// JSON is a valid JSON text. A script gets the value that it spells, with a BigInt for each integer beyond 2^53.
type JSON string

// IsBigInt reports whether a JSON number is written as an integer beyond 2^53.
func IsBigInt(number string) bool {
	const limit = "9007199254740992"
	digits := strings.TrimPrefix(number, "-")
	return (len(digits) > len(limit) || len(digits) == len(limit) && digits > limit) && !strings.ContainsAny(digits, ".eE")
}

// jsonReader builds a value in the engine. The engine's own parser knows no BigInts and takes twice as
// long, so it gets only the rarer kinds of scalar. Each method gives vm.exception if memory runs out or the VM is interrupted.
type jsonReader struct {
	vm   *VM
	text string
	// copied is the address of text in the engine's memory.
	copied uintptr
	i      int
	keys   map[string]qjs.TJSAtom
	// members are those of the objects that have begun and not ended.
	members []member
	models  models
}

// member has its key as it is written, and where.
type member struct {
	key   string
	start int
	value qjs.TJSValue
}

func (vm *VM) fromJSON(text JSON) qjs.TJSValue {
	return withCopy(vm, text, func(p uintptr, _ qjs.Tsize_t) qjs.TJSValue {
		r := jsonReader{vm: vm, text: string(text), copied: p, keys: map[string]qjs.TJSAtom{}, members: make([]member, 0, 8)}
		value := r.value()
		r.models.free(vm)
		for _, atom := range r.keys {
			qjs.XJS_FreeAtom(vm.tls, vm.context, atom)
		}
		return value
	})
}

// next skips space and separators, and returns the byte that it stops at.
func (r *jsonReader) next() byte {
	for r.text[r.i] <= ' ' || r.text[r.i] == ',' || r.text[r.i] == ':' {
		r.i++
	}
	return r.text[r.i]
}

func (r *jsonReader) value() qjs.TJSValue {
	switch r.next() {
	case '{':
		return r.object()
	case '[':
		return r.array()
	case '"':
		start := r.skipString()
		return r.stringAt(start, r.text[start:r.i])
	}
	start := r.i
	for r.i < len(r.text) && r.text[r.i] > ' ' && r.text[r.i] != ',' && r.text[r.i] != '}' && r.text[r.i] != ']' {
		r.i++
	}
	return r.vm.scalar(r.text[start:r.i])
}

func (r *jsonReader) array() qjs.TJSValue {
	vm := r.vm
	array := qjs.XJS_NewArray(vm.tls, vm.context)
	if array == vm.exception {
		return array
	}
	r.i++
	for index := uint32(0); r.next() != ']'; index++ {
		key := qjs.XJS_NewAtomUInt32(vm.tls, vm.context, index)
		if value := r.value(); value == vm.exception || !vm.define(array, key, value) {
			qjs.XFreeValue(vm.tls, vm.context, array)
			return vm.exception
		}
	}
	r.i++
	return array
}

// object reads up to maxModelKeys members at a time, so that a wide object waits in the engine's memory, which has a limit.
func (r *jsonReader) object() qjs.TJSValue {
	vm, first := r.vm, len(r.members)
	object := qjs.XJS_NewObject(vm.tls, vm.context)
	ok := object != vm.exception
	r.i++
	for whole := true; ok && r.next() != '}'; whole = false {
		taken := 0
		if ok = r.readMembers(); ok {
			taken, ok = r.addMembers(object, r.members[first:], whole && r.next() == '}')
		}
		for _, m := range r.members[first+taken:] {
			qjs.XFreeValue(vm.tls, vm.context, m.value)
		}
		r.members = r.members[:first]
	}
	if !ok {
		qjs.XFreeValue(vm.tls, vm.context, object)
		return vm.exception
	}
	r.i++
	return object
}

func (r *jsonReader) readMembers() (ok bool) {
	for n := 0; n < maxModelKeys && r.next() != '}'; n++ {
		start := r.skipString()
		key := r.text[start:r.i]
		value := r.value()
		if value == r.vm.exception {
			return false
		}
		r.members = append(r.members, member{key, start, value})
	}
	return true
}

// addMembers says how many of the values it has taken over, which is all of them unless it fails. whole is set if the object has no others.
func (r *jsonReader) addMembers(object qjs.TJSValue, members []member, whole bool) (taken int, ok bool) {
	if whole {
		if model := r.models.find(members); model != nil {
			if !model.fill(r.vm, object, members) {
				return 0, false
			}
			return len(members), true
		}
	}
	for i, m := range members {
		if key := r.atom(m); key == qjs.MJS_ATOM_NULL {
			return i, false
		} else if !r.vm.define(object, key, m.value) {
			return i + 1, false
		}
	}
	if whole {
		r.models.add(r.vm, object, members)
	}
	return len(members), true
}

// define takes over value, also if it fails.
func (vm *VM) define(object qjs.TJSValue, key qjs.TJSAtom, value qjs.TJSValue) (ok bool) {
	return qjs.XJS_DefinePropertyValue(vm.tls, vm.context, object, key, value, qjs.MJS_PROP_C_W_E) >= 0
}

func (r *jsonReader) atom(m member) qjs.TJSAtom {
	atom, found := r.keys[m.key]
	if found {
		return atom
	}
	name := r.stringAt(m.start, m.key)
	if name == r.vm.exception {
		return qjs.MJS_ATOM_NULL
	}
	atom = qjs.XJS_ValueToAtom(r.vm.tls, r.vm.context, name)
	qjs.XFreeValue(r.vm.tls, r.vm.context, name)
	r.keys[m.key] = atom
	return atom
}

// skipString moves past a string, and returns where it started.
func (r *jsonReader) skipString() (start int) {
	start = r.i
	for r.i++; r.text[r.i] != '"'; r.i++ {
		if r.text[r.i] == '\\' {
			r.i++
		}
	}
	r.i++
	return start
}

// stringAt makes the string that is written at a place in the text.
func (r *jsonReader) stringAt(start int, literal string) qjs.TJSValue {
	if strings.Contains(literal, `\`) {
		return r.vm.parse(literal)
	}
	return qjs.XJS_NewStringLen(r.vm.tls, r.vm.context, r.copied+uintptr(start+1), qjs.Tsize_t(len(literal)-2))
}

// scalar makes a number, a boolean or null.
func (vm *VM) scalar(literal string) qjs.TJSValue {
	if n, ok := smallNumber(literal); ok {
		return qjs.XNewInt32(vm.tls, vm.context, n)
	}
	switch {
	case literal == "null":
		return vm.null
	case literal == "true", literal == "false":
		return vm.booleans[literal == "true"]
	case IsBigInt(literal):
		if vm.stopIfInterrupted() {
			return vm.exception
		}
		digits := vm.toEngine(literal)
		if digits == vm.exception {
			return digits
		}
		defer qjs.XFreeValue(vm.tls, vm.context, digits)
		return vm.call(vm.bigInt, vm.undefined, digits)
	}
	return vm.parse(literal)
}

// smallNumber reads an integer of up to nine digits, other than -0.
func smallNumber(literal string) (n int32, ok bool) {
	digits, negative := strings.CutPrefix(literal, "-")
	for _, c := range []byte(digits) {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = 10*n + int32(c-'0')
	}
	if negative {
		n = -n
	}
	return n, len(digits) <= 9 && literal != "-0"
}

// parse uses the engine's parser.
func (vm *VM) parse(text string) qjs.TJSValue {
	return withCopy(vm, text, func(p uintptr, size qjs.Tsize_t) qjs.TJSValue {
		noName := p + uintptr(size)
		return qjs.XJS_ParseJSON(vm.tls, vm.context, p, size, noName)
	})
}
