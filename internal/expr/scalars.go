package expr

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/bide/bide/internal/rawjson"
)

// asSeen writes v's numbers and strings as they would come back from JavaScript. It reports false
// for a number that is too large for that.
func asSeen(v json.RawMessage) (json.RawMessage, bool) {
	finite := true
	seen := mapScalars(strings.TrimSpace(string(v)), func(literal string) string {
		switch {
		case literal[0] == '"':
			return withoutNeedlessEscapes(literal)
		case isBigInteger(literal):
			return `"` + literal + `"`
		case literal != "-0" && !strings.ContainsAny(literal, ".eE"):
			return literal
		}
		n, err := strconv.ParseFloat(literal, 64)
		finite = finite && err == nil
		if err != nil || n == 0 { // -0 too
			return "0"
		}
		return string(rawjson.Marshal(n))
	})
	return json.RawMessage(seen), finite
}

// withoutNeedlessEscapes matters where an object is joined into text, which would show them.
func withoutNeedlessEscapes(literal string) string {
	if !strings.Contains(literal, `\u`) && !strings.Contains(literal, `\/`) {
		return literal
	}
	text := rawjson.Text(json.RawMessage(literal))
	if strings.Contains(text, "\ufffd") { // perhaps half of a surrogate pair, which only an escape can hold
		return literal
	}
	return string(rawjson.String(text))
}

// isBigInteger reports whether a JSON number is written as an integer beyond 2^53.
func isBigInteger(number string) bool {
	const limit = "9007199254740992"
	digits := strings.TrimPrefix(number, "-")
	return (len(digits) > len(limit) || len(digits) == len(limit) && digits > limit) && !strings.ContainsAny(digits, ".eE")
}

// quoteBigIntegers returns v with every integer beyond 2^53 as a string.
func quoteBigIntegers(v json.RawMessage) string {
	return mapScalars(string(v), func(literal string) string {
		if literal[0] != '"' && isBigInteger(literal) {
			return `"` + literal + `"`
		}
		return literal
	})
}

// mapScalars rewrites each string and number literal of a JSON text, in one pass.
func mapScalars(s string, rewrite func(literal string) string) string {
	var out strings.Builder
	copied := 0
	for i, size := 0, 0; i < len(s); i += size {
		switch c := s[i]; {
		case c == '"':
			_, size = quoted(s[i:])
		case c == '-' || c >= '0' && c <= '9':
			size = len(s[i:]) - len(strings.TrimLeft(s[i:], "0123456789+-.eE"))
		default:
			size = 1
			continue
		}
		if after := rewrite(s[i : i+size]); after != s[i:i+size] {
			out.WriteString(s[copied:i])
			out.WriteString(after)
			copied = i + size
		}
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}
