// Package content turns the parts of an HTTP message into JSON values, for
// the replies that workflows fetch and the requests that start them.
//
// A body is read as what its Content-Type says.
package content

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bide/bide/internal/rawjson"
)

// Headers maps names in lower case to values. Those of a repeated header are joined by commas.
func Headers(header http.Header) map[string]string {
	out := make(map[string]string, len(header))
	for name, values := range header {
		out[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return out
}

// Body returns a JSON body as its value, an empty one as null and any other as text.
func Body(contentType string, body []byte) (json.RawMessage, error) {
	if len(body) == 0 {
		return json.RawMessage("null"), nil
	}
	kind, params, _ := mime.ParseMediaType(contentType)
	text, err := decode(params["charset"], body)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json") {
		return parseJSON(text)
	}
	return rawjson.String(string(text)), nil
}

// decode returns UTF-8 without a byte order mark.
func decode(charset string, body []byte) ([]byte, error) {
	encoding, err := htmlindex.Get(cmp.Or(charset, "utf-8"))
	if err != nil {
		return nil, fmt.Errorf("the body's charset %q is unknown", charset)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body)
	return text, err
}

func parseJSON(text []byte) (json.RawMessage, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return json.RawMessage("null"), nil
	}
	if rawjson.TooDeep(text) {
		return nil, fmt.Errorf("the body's JSON is nested deeper than the limit of %d", rawjson.MaxDepth)
	}
	var out bytes.Buffer
	if json.Compact(&out, text) == nil {
		return out.Bytes(), nil
	}
	// Compact does not say where it stopped.
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w at byte %d", syntax, syntax.Offset)
	}
	return nil, fmt.Errorf("the body is labelled as JSON but is malformed: %w", err)
}
