package hookauth

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"
)

func header(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Add(pairs[i], pairs[i+1])
	}
	return h
}

func verify(t *testing.T, auth, secret string, r Request) error {
	t.Helper()
	a, err := Parse(json.RawMessage(auth))
	if err != nil {
		t.Fatal(err)
	}
	return a.Verify(r, func(name string) (string, bool) { return secret, name == "KEY" })
}

// The signatures of GitHub, Slack and Standard Webhooks are their published examples.
const (
	gitHubSum = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	gitHubKey = "It's a Secret to Everybody"
	slackBody = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
		"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands" +
		"%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
	// printf '1800000000.{}' | openssl dgst -sha256 -hmac whsec_test
	stripeSum = "482e6337ac5272392d375c6fdc4d52a7e615dc2facedab0ffe155ddfd6a56e66"
)

func TestSignatures(t *testing.T) {
	const byHMAC = `{"hmac":"KEY","header":"x-sig"}`
	for _, c := range []struct {
		name, auth, secret, body string
		header                   http.Header
		signedAt                 int64
	}{
		{"hmac", byHMAC, gitHubKey, "Hello, World!", header("X-Sig", "sha256="+gitHubSum), 0},
		{"hmac, bare and upper case", byHMAC, gitHubKey + "\n", "Hello, World!", header("X-Sig", strings.ToUpper(gitHubSum)), 0},
		{"hmac, several", byHMAC, gitHubKey, "Hello, World!", header("X-Sig", "sha256=00, sha256="+gitHubSum), 0},
		{"stripe", `{"stripe":"KEY"}`, "whsec_test", "{}", header("Stripe-Signature", "t=1800000000,v1=zz,v1="+stripeSum+",v0=00"), 1800000000},
		{"slack", `{"slack":"KEY"}`, "8f742231b10e8888abcd99yyyzzz85a5", slackBody, header("X-Slack-Request-Timestamp", "1531420618",
			"X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503"), 1531420618},
		{"standard", `{"standard":"KEY"}`, "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `{"test": 2432232314}`,
			header("Webhook-Id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "Webhook-Timestamp", "1614265330",
				"Webhook-Signature", "v1a,AAAA v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="), 1614265330},
	} {
		t.Run(c.name, func(t *testing.T) {
			for offset, inTime := range map[int64]bool{0: true, 300: true, -300: true, 301: false, -301: false} {
				err := verify(t, c.auth, c.secret, Request{c.header, []byte(c.body), time.Unix(c.signedAt+offset, 0)})
				if (err == nil) != (inTime || c.signedAt == 0) {
					t.Errorf("%d s after signing: %v", offset, err)
				}
			}
			now := time.Unix(c.signedAt, 0)
			for fault, err := range map[string]error{
				"another body":   verify(t, c.auth, c.secret, Request{c.header, []byte(c.body + " "), now}),
				"another secret": verify(t, c.auth, c.secret+"BBBB", Request{c.header, []byte(c.body), now}),
				"no headers":     verify(t, c.auth, c.secret, Request{nil, []byte(c.body), now}),
			} {
				if err == nil {
					t.Errorf("accepted with %s", fault)
				}
			}
		})
	}
}

func TestStripeTakesOnlyV1(t *testing.T) {
	r := Request{header("Stripe-Signature", "t=1800000000,v0="+stripeSum), []byte("{}"), time.Unix(1800000000, 0)}
	if verify(t, `{"stripe":"KEY"}`, "whsec_test", r) == nil {
		t.Error("a v0 signature is accepted")
	}
}

func TestBearer(t *testing.T) {
	for value, ok := range map[string]bool{"Bearer abc": true, "bearer  abc": true, "Bearer ABC": false, "Bearer ab": false, "Basic abc": false, "abc": false, "": false} {
		if err := verify(t, `{"bearer":"KEY"}`, "abc", Request{Header: header("Authorization", value)}); (err == nil) != ok {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestAnEmptySecretAdmitsNobody(t *testing.T) {
	r := Request{Header: header("Authorization", "Bearer ", "X-Sig", hex.EncodeToString(sign(nil, "", nil)))}
	for auth, secret := range map[string]string{`{"bearer":"KEY"}`: " ", `{"hmac":"KEY","header":"X-Sig"}`: "", `{"standard":"KEY"}`: "whsec_"} {
		if err := verify(t, auth, secret, r); err == nil || !strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", auth, err)
		}
	}
}

func TestParseExplainsMistakes(t *testing.T) {
	for auth, want := range map[string]string{
		`"bearer"`:                       "{bearer: NAME}",
		`null`:                           "no kind",
		`{}`:                             "no kind",
		`{"basic":"A"}`:                  `"basic" is no kind`,
		`{"bearer":"A","slack":"B"}`:     "not both",
		`{"bearer":"sk-123"}`:            "not its value",
		`{"bearer":"BIDE_SECRET_A"}`:     "{bearer: A}",
		`{"hmac":"A"}`:                   "header: X-Signature",
		`{"stripe":"A","header":"X-Sg"}`: "belongs to hmac",
	} {
		if _, err := Parse(json.RawMessage(auth)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", auth, err, want)
		}
	}
}
