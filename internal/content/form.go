package content

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"

	"github.com/bide/bide/internal/rawjson"
)

// maxParts bounds a multipart form as net/url bounds a query.
const maxParts = 10_000

// RequestBody is [Body], and also reads both kinds of form, as [Query] reads a query.
// An uploaded file is {filename, contentType, size, base64}.
func RequestBody(contentType string, body []byte) (json.RawMessage, error) {
	switch kind, params, _ := mime.ParseMediaType(contentType); {
	case len(body) > 0 && kind == "application/x-www-form-urlencoded":
		return urlencoded("form", strings.TrimRight(string(body), "\r\n"), params["charset"])
	case len(body) > 0 && kind == "multipart/form-data":
		fields, err := parts(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
		if err != nil {
			return nil, fmt.Errorf("the multipart form cannot be read: %w", err)
		}
		return fields.object(), nil
	}
	return Body(contentType, body)
}

// Query returns an object of strings, with an array for a name that is repeated.
func Query(query string) (json.RawMessage, error) { return urlencoded("query", query, "") }

type form map[string][]json.RawMessage

func (f form) object() json.RawMessage {
	out := make(map[string]json.RawMessage, len(f))
	for name, values := range f {
		out[name] = values[0]
		if len(values) > 1 {
			out[name] = rawjson.Array(values)
		}
	}
	return rawjson.Marshal(out)
}

func urlencoded(what, text, charset string) (json.RawMessage, error) {
	// To senders a semicolon is data; net/url would drop its pair.
	pairs, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	if err != nil {
		return nil, fmt.Errorf("the %s cannot be read: %w", what, err)
	}
	fields := form{}
	for name, values := range pairs {
		key, err := decode(charset, []byte(name))
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			if err := fields.addText(string(key), charset, []byte(value)); err != nil {
				return nil, err
			}
		}
	}
	return fields.object(), nil
}

func (f form) addText(name, charset string, value []byte) error {
	text, err := decode(charset, value)
	f[name] = append(f[name], rawjson.String(string(text)))
	return err
}

type upload struct {
	Filename    string `json:"filename"`
	ContentType string `json:"contentType"`
	Size        int    `json:"size"`
	Base64      []byte `json:"base64"`
}

func parts(reader *multipart.Reader) (form, error) {
	fields := form{}
	for range maxParts + 1 {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short gives a wrapped EOF
			return fields, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		name, contentType := part.FormName(), part.Header.Get("Content-Type")
		if filename := part.FileName(); filename != "" {
			fields[name] = append(fields[name], rawjson.Marshal(upload{filename, contentType, len(data), data}))
			continue
		}
		_, params, _ := mime.ParseMediaType(contentType)
		if err := fields.addText(name, params["charset"], data); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it has more than the limit of %d parts", maxParts)
}
