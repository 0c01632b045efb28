package expr

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"modernc.org/quickjs"
	"modernc.org/quickjs/intl"

	"github.com/bide/bide/internal/rawjson"
)

// host answers the scripts' calls into Go, which js/host.d.ts describes.
func (m *vm) host(args []any) (any, error) {
	args = append(args, nil, nil)
	switch args[0] {
	case "intl":
		return nil, intl.Register(m.js, intl.TimeZone("UTC"))
	case "luxon":
		return nil, m.loadLuxon()
	case "drain":
		return nil, m.drain()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.env == nil {
		return nil, context.Canceled
	}
	switch args[0] {
	case "offset":
		_, seconds := time.UnixMilli(integer(args[1])).In(m.env.zone()).Zone()
		return seconds * 1000, nil
	case "part":
		return m.encode(m.parts[integer(args[1])]), nil
	}
	name, _ := args[1].(string)
	argument, _ := args[2].(string)
	v, err := m.env.read(name, argument)
	if err != nil {
		return nil, err
	}
	if name == "secrets" {
		m.secrets[argument] = rawjson.Text(v)
	}
	return m.encode(v), nil
}

func integer(number any) int64 {
	if n, ok := number.(int); ok {
		return int64(n)
	}
	n, _ := number.(float64)
	return int64(n)
}

func (env *Env) zone() *time.Location {
	if env.Zone == nil {
		return time.UTC
	}
	return env.Zone
}

// An object is handed over field by field if it is this large, and its fields are on average large
// enough to be worth a call each.
const (
	lazyObjectSize = 2048
	lazyFieldSize  = 128
)

// encode writes v for the decode function of js/values.js.
func (m *vm) encode(v json.RawMessage) string {
	if len(v) < lazyObjectSize || !rawjson.IsObject(v) {
		return quoteBigIntegers(v)
	}
	var fields []json.RawMessage
	for key, field := range rawjson.Fields(v) {
		if len(fields) > len(v)/lazyFieldSize {
			return quoteBigIntegers(v)
		}
		fields = append(fields, rawjson.Array([]json.RawMessage{rawjson.String(key), json.RawMessage(strconv.Itoa(len(m.parts)))}))
		m.parts = append(m.parts, field)
	}
	return "@" + string(rawjson.Array(fields))
}

func (m *vm) loadLuxon() error {
	code, err := luxonBytecode()
	if err != nil {
		return err
	}
	makeLuxon, err := m.js.EvalBytecodeValue(code)
	if err != nil {
		return err
	}
	defer makeLuxon.Free()
	_, err = m.call("receiveLuxon", makeLuxon)
	return err
}

// drain runs promise jobs until there are none. QuickJS pauses after about a million, with an error
// that is not a script's.
func (m *vm) drain() error {
	for {
		jobs, err := m.js.ExecutePendingJobs()
		if _, thrown := err.(*quickjs.Error); err == nil || thrown || jobs == 0 { //nolint:errorlint // never wrapped
			return err
		}
	}
}
