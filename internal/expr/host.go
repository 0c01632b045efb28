package expr

import (
	"context"
	"time"

	"github.com/bide/bide/internal/expr/sandbox"
	"github.com/bide/bide/internal/when"
)

// hostFunctions are the scripts' calls into Go, which js/host.d.ts describes.
func (m *vm) hostFunctions() map[string]sandbox.Function {
	return map[string]sandbox.Function{
		"luxon":   func(sandbox.Arguments) (any, error) { return luxonBytecode() },
		"runJobs": func(sandbox.Arguments) (any, error) { return nil, m.js.RunJobs() },
		"intl":    func(args sandbox.Arguments) (any, error) { return intlCall(args.Text(0), args.Text(1)), nil },

		"zoneOffset":   zoneOffset,
		"url":          parseURL,
		"digest":       digest,
		"encodeBase64": encodeBase64,
		"decodeBase64": decodeBase64,
		"encodeText":   encodeText,
		"decodeText":   decodeText,
		"encodingName": encodingName,

		"program": m.withEvaluation(func(e *evaluation, _ sandbox.Arguments) (any, error) { return programs.get(m.js, e.program) }),
		"now":     m.withEvaluation(func(e *evaluation, _ sandbox.Arguments) (any, error) { return e.env.Now.UnixMilli(), nil }),
		"zone":    m.withEvaluation(func(e *evaluation, _ sandbox.Arguments) (any, error) { return e.env.zone().String(), nil }),
		"offset": m.withEvaluation(func(e *evaluation, args sandbox.Arguments) (any, error) {
			return offsetAt(e.env.zone(), args.Int(0)), nil
		}),
		"markHTML": m.withEvaluation(func(e *evaluation, _ sandbox.Arguments) (any, error) {
			e.isHTML = true
			return nil, nil
		}),
		"isTaken":       m.withEvaluation((*evaluation).isTaken),
		"read":          m.withEvaluation((*evaluation).read),
		"part":          m.withEvaluation((*evaluation).part),
		"parse":         m.withEvaluation((*evaluation).parse),
		"restoreDigits": m.withEvaluation((*evaluation).restoreDigits),
		"file":          m.withEvaluation((*evaluation).file),
		"random":        m.withEvaluation((*evaluation).randomNumber),
		"uuid":          m.withEvaluation((*evaluation).randomUUID),
		"print":         m.withEvaluation((*evaluation).print),
	}
}

// withEvaluation gives a function the running evaluation, for as long as its caller waits for it.
func (m *vm) withEvaluation(function func(*evaluation, sandbox.Arguments) (any, error)) sandbox.Function {
	return func(args sandbox.Arguments) (any, error) {
		j := m.current
		if j == nil {
			return nil, context.Canceled
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.halted {
			return nil, context.Canceled
		}
		return function(j.evaluation, args)
	}
}

func zoneOffset(args sandbox.Arguments) (any, error) {
	if zone, err := when.Zone(args.Text(0)); err == nil && zone.String() == args.Text(0) {
		return offsetAt(zone, args.Int(1)), nil
	}
	return nil, nil
}

// offsetAt takes and gives milliseconds.
func offsetAt(zone *time.Location, instant int64) int {
	_, seconds := time.UnixMilli(instant).In(zone).Zone()
	return seconds * 1000
}
