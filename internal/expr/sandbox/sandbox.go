// Package sandbox is a QuickJS VM that can be put back to an earlier state.
//
// All of a VM's state lies in one block of memory. [VM.Save] copies that block, and [VM.Restore] copies
// it back, which takes microseconds and undoes whatever scripts have done since: to globals, built-ins
// or the queue of promise jobs. For the same reason, values are not freed one by one here.
//
// The package calls the engine directly, since modernc.org/quickjs does not let a program give it an
// allocator. It is the only place that handles the engine's addresses, and it knows nothing of workflows.
package sandbox

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"modernc.org/libc"
	qjs "modernc.org/libquickjs"
)

// VM runs JavaScript. Only [VM.Interrupt] may be called while another of its methods runs.
type VM struct {
	tls              *libc.TLS
	runtime, context uintptr
	heap             heap
	functions        []Function
	interrupted      atomic.Bool
	// These are the engine's constants, whose layout depends on the platform.
	undefined, null, exception qjs.TJSValue
	booleans                   map[bool]qjs.TJSValue
	// bigInt is the function of that name.
	bigInt qjs.TJSValue
	// emptyObject keeps the shape of {} in use. No script can reach it.
	emptyObject qjs.TJSValue
}

// vms leads from the TLS, which the engine gives to every callback, to its VM.
var vms sync.Map

func vmOf(tls *libc.TLS) *VM {
	vm, _ := vms.Load(tls)
	return vm.(*VM)
}

// New starts a VM that may use maxMemory bytes. Its global object "host" holds the given functions.
func New(maxMemory int, host map[string]Function) (*VM, error) {
	vm := &VM{tls: libc.NewTLS()}
	vms.Store(vm.tls, vm)
	if err := vm.start(maxMemory, host); err != nil {
		vm.Close()
		return nil, err
	}
	return vm, nil
}

func (vm *VM) start(maxMemory int, host map[string]Function) error {
	if err := vm.heap.open(); err != nil {
		return err
	}
	size := int(unsafe.Sizeof(allocator))
	functions := vm.tls.Alloc(size)
	defer vm.tls.Free(size)
	*at[qjs.TJSMallocFunctions](functions) = allocator

	// Neither can fail, as the heap has room for them.
	vm.runtime = qjs.XJS_NewRuntime2(vm.tls, functions, 0)
	vm.context = qjs.XJS_NewContext(vm.tls, vm.runtime)
	qjs.XJS_SetMemoryLimit(vm.tls, vm.runtime, qjs.Tsize_t(maxMemory))
	qjs.XJS_SetInterruptHandler(vm.tls, vm.runtime, callback(checkInterrupt), 0)

	global := qjs.XJS_GetGlobalObject(vm.tls, vm.context)
	vm.undefined = vm.property(global, "undefined")
	vm.exception = qjs.XJS_Throw(vm.tls, vm.context, vm.undefined)
	qjs.XJS_GetException(vm.tls, vm.context)
	vm.booleans = map[bool]qjs.TJSValue{false: vm.parse("false"), true: vm.parse("true")}
	vm.null, vm.bigInt = vm.parse("null"), vm.property(global, "BigInt")
	vm.emptyObject = qjs.XJS_NewObject(vm.tls, vm.context)
	vm.setProperty(global, "host", vm.hostObject(host))
	return nil
}

// Close frees the VM. It runs nothing in the engine, so it is safe after a panic there.
func (vm *VM) Close() {
	vms.Delete(vm.tls)
	vm.heap.close()
	vm.tls.Close()
}

// Snapshot is a saved state. It fits only the VM that made it.
type Snapshot struct {
	blocks blocks
	bytes  []byte
}

// garbageBeforeCollection is how much a script may allocate before the engine first looks for cycles.
const garbageBeforeCollection = 1 << 20

// Save returns the VM's present state.
func (vm *VM) Save() (*Snapshot, error) {
	if vm.heap.overflowed {
		return nil, errors.New("the VM is too large to be saved")
	}
	qjs.XJS_RunGC(vm.tls, vm.runtime)
	used := vm.heap.used()
	qjs.XJS_SetGCThreshold(vm.tls, vm.runtime, qjs.Tsize_t(len(used)+garbageBeforeCollection))
	return &Snapshot{vm.heap.blocks, slices.Clone(used)}, nil
}

// Restore puts the VM back to a saved state. Values made since then must not be used again.
func (vm *VM) Restore(s *Snapshot) {
	vm.heap.freeOverflow()
	vm.heap.blocks = s.blocks
	copy(vm.heap.used(), s.bytes)
	vm.interrupted.Store(false)
}

// Shrink frees the memory that a large script took. The VM must be restored before it runs another.
func (vm *VM) Shrink() { vm.heap.freeOverflow() }

// Interrupt stops the running script, and any other until the VM is restored. Some built-in functions
// run to their end first.
func (vm *VM) Interrupt() { vm.interrupted.Store(true) }

func checkInterrupt(tls *libc.TLS, _, _ uintptr) int32 {
	vm := vmOf(tls)
	if !vm.interrupted.Load() {
		return 0
	}
	// An async function turns an interrupt into a rejection, and its caller goes on. So that the caller
	// stops too, the engine must ask again at its next step, and not some thousand steps later.
	at[qjs.TJSContext](vm.context).Finterrupt_counter = 0
	return 1
}

// Bytecode is a compiled script. Any VM can run it. Handed to a script, it is run and gives its value.
type Bytecode []byte

// Compile parses a script. Its name appears in stack traces. Without a name, the bytecode holds neither
// source nor line numbers, and is much smaller.
func (vm *VM) Compile(name, source string) (Bytecode, error) {
	var strip int32
	if name == "" {
		strip = qjs.MJS_STRIP_DEBUG
	}
	qjs.XJS_SetStripInfo(vm.tls, vm.runtime, strip)
	defer qjs.XJS_SetStripInfo(vm.tls, vm.runtime, 0)

	// One copy holds both texts, with a zero byte after each.
	script := withCopy(vm, source+"\x00"+name, func(p uintptr, _ qjs.Tsize_t) qjs.TJSValue {
		return qjs.XJS_Eval(vm.tls, vm.context, p, qjs.Tsize_t(len(source)), p+uintptr(len(source)+1), qjs.MJS_EVAL_FLAG_COMPILE_ONLY)
	})
	if script == vm.exception {
		return nil, vm.thrown()
	}
	defer qjs.XFreeValue(vm.tls, vm.context, script)

	size := vm.tls.Alloc(wordSize)
	defer vm.tls.Free(wordSize)
	code := qjs.XJS_WriteObject(vm.tls, vm.context, size, script, qjs.MJS_WRITE_OBJ_BYTECODE)
	if code == 0 {
		return nil, vm.thrown()
	}
	defer qjs.Xjs_free(vm.tls, vm.context, code)
	return slices.Clone(bytesAt(code, int(*at[qjs.Tsize_t](size)))), nil
}

// Run runs a script and returns the value of its last statement.
func (vm *VM) Run(code Bytecode) (Value, error) { return vm.result(vm.toEngine(code)) }

// Call calls a method of an object. The arguments have the types that a [Function] may return.
func (vm *VM) Call(object Value, method string, args ...any) (Value, error) {
	values := make([]qjs.TJSValue, len(args))
	for i, arg := range args {
		values[i] = vm.toEngine(arg)
		if values[i] == vm.exception {
			return Value{}, vm.thrown()
		}
	}
	return vm.result(vm.call(vm.property(object.value, method), object.value, values...))
}

func (vm *VM) call(function, this qjs.TJSValue, args ...qjs.TJSValue) qjs.TJSValue {
	size := len(args) * int(unsafe.Sizeof(this))
	argv := vm.tls.Alloc(size)
	defer vm.tls.Free(size)
	copy(sliceAt[qjs.TJSValue](argv, len(args)), args)
	return qjs.XJS_Call(vm.tls, vm.context, function, this, int32(len(args)), argv)
}

// RunJobs runs promise jobs until none is left.
func (vm *VM) RunJobs() error {
	jobContext := vm.tls.Alloc(wordSize)
	defer vm.tls.Free(wordSize)
	for !vm.interrupted.Load() {
		switch status := qjs.XJS_ExecutePendingJob(vm.tls, vm.runtime, jobContext); {
		case status == 0:
			return nil
		case status < 0:
			return vm.thrown()
		}
	}
	return errors.New("interrupted")
}

func (vm *VM) result(v qjs.TJSValue) (Value, error) {
	if v == vm.exception {
		return Value{}, vm.thrown()
	}
	return Value{vm, v}, nil
}
