package expr

import (
	"errors"
	"strings"

	"modernc.org/quickjs"
)

// parser checks syntax with a bare VM, which it starts on first use. It runs nothing but string literals.
type parser struct{ js *quickjs.VM }

func (p *parser) close() {
	if p.js != nil {
		_ = p.js.Close() // never fails
	}
}

func (p *parser) check(script string) (err error) {
	if p.js == nil {
		if p.js, err = quickjs.NewVM(); err != nil {
			return err
		}
		p.js.SetMemoryLimit(maxMemory)
	}
	_, err = p.js.Compile(script, quickjs.EvalGlobal)
	return err
}

func (p *parser) checkExpression(source string) error {
	err := p.check(program(source))
	if err == nil {
		// Text such as "a) + (b" fits between parentheses, but not between brackets too.
		if err = p.check("[" + source + "\n]"); err != nil {
			return errors.New("its brackets do not match")
		}
		return nil
	}
	var syntax *quickjs.Error
	if !errors.As(err, &syntax) {
		return err
	}
	if syntax.LineNumber > 1+strings.Count(source, "\n") {
		// The parser would name a bracket of the wrapper, which the user never wrote.
		return errors.New("it ends too early")
	}
	return errors.New(syntax.Message)
}

// unescape returns the value of a string literal in an expression that has been checked.
func (p *parser) unescape(literal string) (string, bool) {
	value, err := p.js.Eval("("+literal+")", quickjs.EvalGlobal)
	s, ok := value.(string)
	return s, ok && err == nil
}
