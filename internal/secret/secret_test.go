package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bide/bide/internal/secret"
	"github.com/bide/bide/internal/seeded"
)

func having(value string) *secret.Use {
	use := secret.Set{"KEY": value}.Use()
	use.Get("KEY")
	return use
}

func TestFromEnv(t *testing.T) {
	got := secret.FromEnv([]string{"BIDE_SECRET_A=x=y", "BIDE_SECRET_EMPTY=", "BIDE_SECRET_=z", "BIDE_TOKEN=t"})
	if want := (secret.Set{"A": "x=y"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, ok := (secret.Set{"EMPTY": ""}).Use().Get("EMPTY"); ok {
		t.Error("an empty secret counts as set")
	}
}

func TestMask(t *testing.T) {
	for _, c := range []struct{ name, secret, text, want string }{
		{"plain", "abc", "abc, abcabc", "***, ******"},
		{"query", "a b/c+d", "k=a+b%2Fc%2Bd&", "k=***&"},
		{"path", "a b/c+d", "/a%20b%2fc+d/", "/***/"},
		{"slash left alone", "a b/c", "a%20b/c", "***"},
		{"percent", "50%25", "50%25 50%2525", "*** ***"},
		{"JSON", `a"b/<ü😀`, `"a\"b\/\u003c\u00FC\ud83d\ude00"`, `"***"`},
		{"space around", " token\n", "Bearer token", "Bearer ***"},
		{"password", "smtp://me:p%40ssword@mail.example", "smtp://me:p%40ssword@mail.example refused p@ssword", "*** refused ***"},
		{"short parts", "https://me:pass@a.example/v1?k=1", "pass /v1 k=1 a.example", "pass /v1 k=1 a.example"},
		{"Basic", "https://user:pass@a.example", "Basic dXNlcjpwYXNz", "Basic ***"},
		{"path", "https://a.example/services/T0/Xq7token", "no /services/T0/Xq7token, Xq7token among our services", "no ***, *** among our services"},
		{"query", "https://a.example/?v=1&key=abc%2Fdefgh", "/?v=1&amp;key=abc%2Fdefgh is abc/defgh", "/?*** is ***"},
		{"database", "postgres://me:p%40ssword@db/shop2027?search_path=customers&sslmode=required", "customers of /shop2027 required p@ssword", "customers of /shop2027 required ***"},
		{"database's password as an option", "MySQL://db/shop?user=me&Password=abcd1234", "abcd1234", "***"},
		{"database's default login", "postgres://postgres:postgres@db", "postgres, postgres:postgres", "postgres, ***"},
		{"token of a header", "Bearer abc12345", "abc12345 is no Bearer", "*** is no Bearer"},
		{"word of a phrase", "Film production", "production", "production"},
		{"encoded again", "a b/c", "a%2520b%25252Fc a%2Bb%252Fc", "*** ***"},
		{"HTML", `a&b/"ü`, "a&amp;b&#x2F;&quot;&uuml; a&amp;amp;b&#47;&amp;#34;ü", "*** ***"},
		{"near miss", "a b", `a%2 a%21b a\`, `a%2 a%21b a\`},
	} {
		if got := having(c.secret).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestOnlySecretsThatWereReadAreMasked(t *testing.T) {
	use := secret.Set{"STAGE": "production", "LONG": "x12345678y", "OVERLAPS": "5678y-and-more"}.Use()
	use.Get("LONG")
	use.Get("OVERLAPS")
	if got, want := use.Mask("production x12345678y x12345678y-and-more"), "production *** ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesStayWhole(t *testing.T) {
	const value = "s3cret-token"
	file := func(name, data string) string {
		return fmt.Sprintf(`{"filename":%q,"contentType":"a/b","size":%d,"base64":%q}`, name, len(data), base64.StdEncoding.EncodeToString([]byte(data)))
	}
	const stored = `[{"filename":"a","contentType":"a/b","size":12,"url":"/api/v1/files/bidefile121212121212121212121212121212121212121212121212"}]`
	for _, c := range []struct{ secret, in, want string }{
		{value, `{"body":` + file(value, "\xff"+value) + `}`, `{"body":` + file("***", "\xff"+value) + `}`},
		{value, file("error", "\xff"+value), file("error", "\xff***")},
		{"12", stored, stored},
		{"https://shop.example/api/v1/files", stored, stored},
		{value, strings.Replace(stored, "bidefile", value, 1), strings.Replace(stored, "bidefile", "***", 1)},
	} {
		if got := having(c.secret).MaskJSON(json.RawMessage(c.in)); string(got) != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestMaskJSON(t *testing.T) {
	for _, c := range []struct{ secret, in, want string }{
		{"key", `{"key" :["a \u006bey",12345678901234567890]}`, `{"key" :["a ***",12345678901234567890]}`},
		{"4711", `[4711,147110,"\"4711",true]`, `["***",147110,"\"***",true]`},
		{"12345678", `{"n":-912345678.5}`, `{"n":"***"}`},
		{`","`, `["a","b"]`, `["a","b"]`},
		{"null", `null`, `null`},
	} {
		if got := having(c.secret).MaskJSON(json.RawMessage(c.in)); string(got) != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.secret, c.in, got, c.want)
		}
	}
}

func TestEverySpellingIsMasked(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := "S" + rapid.String().Draw(t, "secret") + "E"
		unquote := func(s string) string { return s[1 : len(s)-1] }
		inJSON := func(s string) string {
			quoted, _ := json.Marshal(s)
			return unquote(string(quoted))
		}
		inURL, inHTML := url.QueryEscape, html.EscapeString
		for _, spelling := range []string{
			value, inURL(value), url.PathEscape(value), inURL(inURL(inURL(value))),
			inJSON(value), unquote(strconv.Quote(value)), unquote(strconv.QuoteToASCII(value)),
			inHTML(value), inHTML(inHTML(value)), inHTML(url.PathEscape(value)), inURL(inHTML(value)), inJSON(inHTML(value)),
		} {
			if got := having(value).Mask("(" + spelling + ")"); strings.Trim(got, "(*)") != "" {
				t.Fatalf("%q became %q", spelling, got)
			}
		}
	})
}

func TestBase64IsMaskedAtEveryAlignment(t *testing.T) {
	const value = "s3cret?>~token"
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		for _, user := range []string{"", "a:", "ab:", "abc:"} {
			got := having(value).Mask(encoding.EncodeToString([]byte(user + value)))
			before, after, masked := strings.Cut(got, "***")
			if !masked || len(before) > encoding.EncodedLen(len(user)) || len(strings.TrimRight(after, "=")) > 1 {
				t.Errorf("after %q: got %s", user, got)
			}
		}
	}
}

func TestMaskPieces(t *testing.T) {
	got := secret.Set{"KEY": "sk_live 12345", "PIN": "42"}.MaskPieces("bad token 'sk_live' in sk_live%2012345 at 42")
	if want := "bad token '***' in *** at ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
