package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	tooLarge = "the file is larger than the limit of 1 MiB"
	tooDeep  = "lists and maps nest deeper than the limit of 128"
	quoteIt  = `a value with {{ }} needs quotes around it, as in "{{ x }}"`
)

var (
	start = Position{1, 1}

	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// The parser keeps two rules of YAML 1.1: it refuses a later version's
	// directive, and it ends lines at three more characters. Those pass through
	// it as noncharacters, which Unicode sets aside for such use.
	version12  = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n)*%YAML[ \t]+1\.)2`)
	hideBreaks = strings.NewReplacer("\u0085", "\ufdd0", "\u2028", "\ufdd1", "\u2029", "\ufdd2")
	showBreaks = strings.NewReplacer("\ufdd0", "\u0085", "\ufdd1", "\u2028", "\ufdd2", "\u2029")

	tabIndent        = regexp.MustCompile(`^[ -]*\t`)
	slashComment     = regexp.MustCompile(`\A\s*(\{\s*)?//`)
	unquotedTemplate = regexp.MustCompile(`(^\s*-|:)\s+[^"']*\{\{`)
)

func refusal(at Position, message string) Problems {
	return Problems{{Line: at.Line, Column: at.Column, Message: message}}
}

// clean gives a file as UTF-8 in which every line ends with a line feed.
func clean(source []byte) (string, Problems) {
	// A line end in UTF-16 on Windows takes four bytes, and nothing shrinks more.
	if len(source) > 4*MaxBytes+2 {
		return "", refusal(start, tooLarge)
	}
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), source)
	text := lineEnds.Replace(string(decoded))
	switch {
	case err != nil:
		return "", refusal(start.after(text), "this is not UTF-8 text; save the file as UTF-8")
	case len(text) > MaxBytes:
		return "", refusal(start, tooLarge)
	case !strings.HasSuffix(text, "\n"):
		text += "\n"
	}
	return text, nil
}

// after is where text ends if it starts at p.
func (p Position) after(text string) Position {
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		p, text = Position{p.Line + strings.Count(text, "\n"), 1}, text[end+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

func parseYAML(text string) (*yaml.Node, Problems) {
	decoder := yaml.NewDecoder(strings.NewReader(version12.ReplaceAllString(hideBreaks.Replace(text), "${1}1")))
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxProblem(text, err)
		}
		switch content := document.Content[0]; {
		case content.Kind == yaml.ScalarNode && content.Value == "" && content.Style == 0:
			// A stray --- starts a document with nothing in it.
		case root != nil:
			return nil, refusal(Position{document.Line, document.Column}, "a second document starts here, but a file may hold only one")
		default:
			root = content
		}
	}
	if root == nil {
		return nil, refusal(start, "the file is empty")
	}
	return root, nil
}

func syntaxProblem(text string, err error) Problems {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return refusal(start, err.Error())
	}
	at := Position{fault.Mark.Line, max(fault.Mark.Column, 1)}
	if at.Line == 0 {
		at = start.after(text[:min(fault.Mark.Index, len(text))])
	}
	lines := strings.Split(text, "\n")
	last := min(at.Line, len(lines))
	line, before := lines[last-1], strings.Join(lines[max(last-2, 0):last], "\n")
	message := "invalid YAML: " + fault.Message
	if began := fault.ContextMark.Line; began > 0 && began != at.Line {
		message += fmt.Sprintf(" (%s that starts on line %d)", fault.ContextMsg, began)
	}
	switch {
	case strings.Contains(fault.Message, "max depth"):
		message = tooDeep
	case tabIndent.MatchString(line) && !strings.HasPrefix(strings.TrimSpace(text), "{"):
		message = "this line is indented with a tab, but YAML takes only spaces"
	case strings.HasPrefix(line, "```"):
		message = "this line is a Markdown code fence; remove it"
	case strings.Contains(before, "\u00a0"):
		message += "; a no-break space (U+00A0) here or on the line above does not count as a space"
	case slashComment.MatchString(text):
		message += "; a comment starts with #, not with //"
	case unquotedTemplate.MatchString(line):
		message += "; " + quoteIt
	case strings.Contains(fault.Message, "mapping values are not allowed"):
		message += `; check the indentation, and put quotes around text that holds ": "`
	}
	return refusal(at, message)
}

// jsonParser reads valid JSON into the same tree as YAML. A YAML parser would
// refuse some of it, such as surrogate escapes and long keys.
type jsonParser struct {
	text    []byte
	decoder *json.Decoder
	offset  int
	at      Position
}

func parseJSON(text []byte) *yaml.Node {
	p := jsonParser{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), at: start}
	p.decoder.UseNumber()
	return p.value()
}

// value returns nil at the end of an array or object.
func (p *jsonParser) value() *yaml.Node {
	next := len(p.text) - len(bytes.TrimLeft(p.text[p.decoder.InputOffset():], " \t\n,:"))
	p.at, p.offset = p.at.after(string(p.text[p.offset:next])), next
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.at.Line, Column: p.at.Column}
	token, _ := p.decoder.Token() // the text is valid
	switch token := token.(type) {
	case json.Delim:
		if token == ']' || token == '}' {
			return nil
		}
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
		for child := p.value(); child != nil; child = p.value() {
			n.Content = append(n.Content, child)
		}
	case string:
		n.Value, n.Style = token, yaml.DoubleQuotedStyle
	case nil:
		n.Value = "null"
	default:
		n.Value = fmt.Sprint(token)
	}
	return n
}
