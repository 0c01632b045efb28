package content_test

import (
	"strings"
	"testing"

	"github.com/bide/bide/internal/content"
)

const (
	urlencoded = "application/x-www-form-urlencoded"
	multipart  = "multipart/form-data; boundary=B"
	textPart   = "--B\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\nü\r\n"
	filePart   = "--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x.bin\"\r\nContent-Type: image/png\r\n\r\n\xff\x00\r\n"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestBodies(t *testing.T) {
	padding := strings.Repeat("a", 2000)
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\ufeff{ \"n\": 12345678901234567890 }\r\n", `{"n":12345678901234567890}`},
		{"Application/Problem+JSON; charset=UTF8", `"ü"`, `"ü"`},
		{"application/json", "\xff\xfe[\x001\x00]\x00", `[1]`},
		{"application/json", nested(128), nested(128)},
		{"application/json", " \n", `null`},
		{"text/plain", "", `null`},
		{"text/plain", `{"a":1}`, `"{\"a\":1}"`},
		{"text/plain; charset=ISO-8859-1", "gr\xfc\xdf", `"grüß"`},
		{"", padding + "ü\xff", `"` + padding + "ü\ufffd\""},
		{urlencoded, "a=1&a=2&b=x+y;z&c\n", `{"a":["1","2"],"b":"x y;z","c":""}`},
		{urlencoded + "; charset=windows-1252", "%FC=%DF", `{"ü":"ß"}`},
		{multipart, textPart + textPart + filePart + "--B--\r\n", `{"a":["ü","ü"],"f":{"filename":"x.bin","contentType":"image/png","size":2,"base64":"/wA="}}`},
	} {
		if got, err := content.RequestBody(c.contentType, []byte(c.body)); err != nil || string(got) != c.want {
			t.Errorf("%s %q: got %s, %v", c.contentType, c.body, got, err)
		}
	}
}

func TestBadBodies(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"a":}`, "at byte 6"},
		{"application/json", `{} {}`, "malformed"},
		{"application/json", nested(129), "limit of 128"},
		{"text/plain; charset=klingon", "a", "klingon"},
		{urlencoded, "a=%zz", "form cannot be read"},
		{multipart, textPart, "form cannot be read"},
		{multipart, strings.Repeat(textPart, 10_001) + "--B--", "limit of 10000"},
	} {
		if _, err := content.RequestBody(c.contentType, []byte(c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.20q: got %v, want %q", c.contentType, c.body, err, c.want)
		}
	}
}
