package nodes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bide/bide/internal/egress"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

var (
	headerToken = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	// notInHeader are the control characters but the tab.
	notInHeader = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f]`)
	// notInQuery are what people type in a query and net/url would send unescaped.
	notInQuery = regexp.MustCompile(`[^!-~]|["<>]`)
)

// request builds the request that the fields describe.
func (f *httpFields) request(ctx context.Context, idempotencyKey string) (*http.Request, error) {
	target, err := egress.ParseURL(f.URL, "http")
	if err != nil {
		return nil, fmt.Errorf("url: %q cannot be used: %w", f.URL, err)
	}
	query := []string{notInQuery.ReplaceAllStringFunc(target.RawQuery, url.PathEscape), textValues(f.Query).Encode()}
	target.RawQuery = strings.Join(slices.DeleteFunc(query, func(part string) bool { return part == "" }), "&")

	header, err := requestHeaders(f.Headers)
	if err != nil {
		return nil, fmt.Errorf("headers: %w", err)
	}
	method := cmp.Or(f.Method, http.MethodGet)
	if f.Method == "" && (f.Body != nil || f.Form != nil) {
		method = http.MethodPost
	}
	body, contentType := f.payload()
	defaults := map[string]string{"Content-Type": contentType, "User-Agent": "Bide"}
	if method == http.MethodPost || method == http.MethodPatch {
		defaults["Idempotency-Key"] = idempotencyKey
	}
	for name, value := range defaults {
		if value != "" && header.Get(name) == "" {
			header.Set(name, value)
		}
	}
	// The transport decompresses only what it has asked for itself.
	header.Del("Accept-Encoding")

	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("url: %q cannot be used", f.URL)
	}
	request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
	return request, nil
}

func (f *httpFields) payload() (body []byte, contentType string) {
	switch {
	case f.Form != nil:
		return []byte(textValues(f.Form).Encode()), "application/x-www-form-urlencoded"
	case rawjson.IsNull(f.Body):
		return nil, ""
	case rawjson.IsString(f.Body):
		return []byte(rawjson.Text(f.Body)), "text/plain; charset=utf-8"
	}
	return f.Body, "application/json"
}

// textValues repeats a name for each element of a list, and leaves out nulls.
func textValues(fields map[string]node.Item) url.Values {
	values := url.Values{}
	for name, field := range fields {
		for _, value := range oneOrMany(field) {
			if !rawjson.IsNull(value) {
				values.Add(name, rawjson.Text(value))
			}
		}
	}
	return values
}

func requestHeaders(fields map[string]node.Item) (http.Header, error) {
	header, values := http.Header{}, textValues(fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !headerToken.MatchString(name) {
			return nil, fmt.Errorf("%q is no header name; use letters, digits and dashes", name)
		}
		for _, value := range values[name] {
			if notInHeader.MatchString(value) {
				return nil, fmt.Errorf("the value of %s holds a line break or another control character", name)
			}
			header.Add(name, value)
		}
	}
	return header, nil
}
