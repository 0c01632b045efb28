package secret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/bide/bide/internal/rawjson"
)

const stars = "***"

// Mask replaces each secret in text with ***, whether it is plain, URL-encoded, quoted or in base64.
func (u *Use) Mask(text string) string { return mask(text, u.hidden()) }

// MaskPieces masks all of s, however short, and also any run of four bytes from a secret. It is for
// messages from code that has taken secrets apart, as a parser does when it quotes a bad token.
func (s Set) MaskPieces(text string) string {
	const size = 4
	if len(s) == 0 {
		return text
	}
	use, pieces := s.Use(), map[string]bool{}
	for name, value := range s {
		use.Get(name)
		for i := 0; i+size <= len(value); i++ {
			pieces[value[i:i+size]] = true
		}
	}
	text = use.Mask(text)
	var spans []span
	for i := 0; i+size <= len(text); i++ {
		if pieces[text[i:i+size]] {
			spans = append(spans, span{i, i + size})
		}
	}
	return strings.ToValidUTF8(blot(text, spans), "")
}

// MaskJSON masks the strings, keys and numbers of v. A number that spells a secret becomes a string.
func (u *Use) MaskJSON(v json.RawMessage) json.RawMessage {
	values := u.hidden()
	if len(values) == 0 {
		return v
	}
	v = rawjson.MapStrings(v, func(text string) string { return mask(text, values) })
	return maskNumbers(v, values)
}

// span is where a secret stands in a text.
type span struct{ start, end int }

func mask(text string, values []string) string {
	var spans []span
	for _, value := range values {
		for at := 0; ; at += len(value) {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i
			spans = append(spans, span{at, at + len(value)})
		}
	}
	for _, e := range encodings {
		if strings.ContainsAny(text, e.marks) {
			for _, value := range values {
				spans = e.find(spans, text, value)
			}
		}
	}
	return blot(text, spans)
}

// blot replaces the spans. Those that overlap become one, so that no part of any is left.
func blot(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start])
			out.WriteString(stars)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// An encoding is a way to escape characters. Encoders disagree on which ones
// they escape, so a text is decoded as it is compared, which covers them all.
type encoding struct {
	// marks are the bytes with which an escape begins.
	marks string
	// unescape reads the escape that opens text, which may stand for want. A size of 0 means that there is none.
	unescape func(text string, want byte) (decoded string, size int)
}

var encodings = []encoding{{"%+", unescapeURL}, {`\`, unescapeQuoted}}

func (e encoding) find(spans []span, text, value string) []span {
	first, last := e.marks[0], e.marks[len(e.marks)-1]
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != value[0] && c != first && c != last {
			continue
		}
		if size := e.match(text[i:], value); size > 0 {
			spans = append(spans, span{i, i + size})
			i += size - 1
		}
	}
	return spans
}

// match returns the length of the spelling of value that opens text, or 0.
func (e encoding) match(text, value string) int {
	at := 0
	for value != "" {
		if at == len(text) {
			return 0
		}
		decoded, size := e.unescape(text[at:], value[0])
		if size == 0 || !strings.HasPrefix(value, decoded) {
			if text[at] != value[0] {
				return 0
			}
			decoded, size = value[:1], 1
		}
		at, value = at+size, value[len(decoded):]
	}
	return at
}

func unescapeURL(text string, want byte) (string, int) {
	if text[0] == '+' && want == ' ' {
		return " ", 1
	}
	if text[0] == '%' && len(text) >= 3 {
		if b, err := strconv.ParseUint(text[1:3], 16, 8); err == nil && byte(b) == want {
			return string([]byte{want}), 3
		}
	}
	return "", 0
}

// unescapeQuoted reads the escapes of JSON and of Go's %q.
func unescapeQuoted(text string, _ byte) (string, int) {
	if text[0] != '\\' || len(text) < 2 {
		return "", 0
	}
	if text[1] == '/' || text[1] == '\'' {
		return text[1:2], 2
	}
	if r, multibyte, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
		if multibyte {
			return string(r), len(text) - len(rest)
		}
		return string([]byte{byte(r)}), len(text) - len(rest)
	}
	const pair = len(`\ud83d\ude00`)
	if len(text) >= pair && text[1] == 'u' && text[6:8] == `\u` {
		if units, err := strconv.ParseUint(text[2:6]+text[8:pair], 16, 32); err == nil {
			return string(utf16.DecodeRune(rune(units>>16), rune(units&0xffff))), pair
		}
	}
	return "", 0
}

const numberBytes = "0123456789+-.eE"

func maskNumbers(v json.RawMessage, values []string) json.RawMessage {
	values = slices.DeleteFunc(values, func(value string) bool { return strings.Trim(value, numberBytes) != "" })
	if len(values) == 0 {
		return v
	}
	out := make(json.RawMessage, 0, len(v))
	for i := 0; i < len(v); {
		end := tokenEnd(v, i)
		token := v[i:end]
		if opensNumber(v[i]) && spells(string(token), values) {
			token = rawjson.String(stars)
		}
		out, i = append(out, token...), end
	}
	return out
}

// spells spares the numbers that hold a short secret among their digits, as many do by chance.
func spells(number string, values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool {
		return number == value || len(value) >= distinctBytes && strings.Contains(number, value)
	})
}

func opensNumber(c byte) bool { return c == '-' || '0' <= c && c <= '9' }

// tokenEnd returns the index after the string, number or other byte at start.
func tokenEnd(v json.RawMessage, start int) int {
	end := start + 1
	switch {
	case v[start] == '"':
		for ; end < len(v) && v[end] != '"'; end++ {
			if v[end] == '\\' {
				end++
			}
		}
		return min(end+1, len(v))
	case opensNumber(v[start]):
		for end < len(v) && strings.IndexByte(numberBytes, v[end]) >= 0 {
			end++
		}
	}
	return end
}
