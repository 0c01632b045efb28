package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bide/bide/internal/secret"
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
		{"URL", "smtp://me:p%40ss@mail.example", "smtp://me:p%40ss@mail.example refused p@ss", "*** refused ***"},
		{"near miss", "a b", `a%2 a%21b a\`, `a%2 a%21b a\`},
	} {
		if got := having(c.secret).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestUnreadSecretsAreMaskedOnlyIfLong(t *testing.T) {
	use := secret.Set{"SHORT": "prod", "LONG": "12345678", "LONGER": "x12345678y", "OVERLAPS": "5678y-and-more"}.Use()
	if got, want := use.Mask("prod 12345678 x12345678y x12345678y-and-more"), "prod *** *** ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMaskJSON(t *testing.T) {
	for _, c := range []struct{ secret, in, want string }{
		{"key", `{"key":["a \u006bey",12345678901234567890]}`, `{"***":["a ***",12345678901234567890]}`},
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
	rapid.Check(t, func(t *rapid.T) {
		value := "S" + rapid.String().Draw(t, "secret") + "E"
		asJSON, _ := json.Marshal(value)
		unquote := func(s string) string { return s[1 : len(s)-1] }
		for _, spelling := range []string{
			value, url.QueryEscape(value), url.PathEscape(value),
			unquote(string(asJSON)), unquote(strconv.Quote(value)), unquote(strconv.QuoteToASCII(value)),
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
