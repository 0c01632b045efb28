package hookauth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	stripeSignature   = "Stripe-Signature"
	slackSignature    = "X-Slack-Signature"
	standardSignature = "Webhook-Signature"

	// tolerance is how far a signed timestamp may lie from now, either way.
	tolerance = 5 * time.Minute
)

func verifyBearer(_ Auth, secret string, r Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes have one length, so the comparison does not tell the secret's.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(secret))
	if !hmac.Equal(got[:], want[:]) || !strings.EqualFold(scheme, "Bearer") {
		return errors.New("the bearer token is missing or wrong")
	}
	return nil
}

// verifyHMAC takes a signature of the body alone, as GitHub sends it.
func verifyHMAC(a Auth, secret string, r Request) error {
	var signatures []string
	for _, entry := range entries(r.Header, a.header) {
		signatures = append(signatures, strings.TrimPrefix(strings.ToLower(entry), "sha256="))
	}
	return match(a.header, signatures, hex.DecodeString, sign([]byte(secret), "", r.Body))
}

// verifyStripe takes "t=TIME,v1=HEX,v1=HEX". Other schemes, such as v0, prove nothing.
func verifyStripe(_ Auth, secret string, r Request) error {
	all := entries(r.Header, stripeSignature)
	stamp := strings.Join(tagged(all, "t="), ",")
	if err := match(stripeSignature, tagged(all, "v1="), hex.DecodeString, sign([]byte(secret), stamp+".", r.Body)); err != nil {
		return err
	}
	return fresh(stamp, r.Now)
}

// verifySlack takes "v0=HEX".
func verifySlack(_ Auth, secret string, r Request) error {
	stamp := r.Header.Get("X-Slack-Request-Timestamp")
	signatures := tagged(entries(r.Header, slackSignature), "v0=")
	if err := match(slackSignature, signatures, hex.DecodeString, sign([]byte(secret), "v0:"+stamp+":", r.Body)); err != nil {
		return err
	}
	return fresh(stamp, r.Now)
}

// verifyStandard takes the "v1,BASE64 v1,BASE64" of Standard Webhooks.
func verifyStandard(_ Auth, secret string, r Request) error {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	if err != nil || len(key) == 0 {
		return errors.New("the webhook's secret on the server is not whsec_ followed by base64")
	}
	id, stamp := r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp")
	if id == "" {
		return errors.New("the Webhook-Id header is missing")
	}
	signatures := tagged(strings.Fields(strings.Join(r.Header.Values(standardSignature), " ")), "v1,")
	if err := match(standardSignature, signatures, base64.StdEncoding.DecodeString, sign(key, id+"."+stamp+".", r.Body)); err != nil {
		return err
	}
	return fresh(stamp, r.Now)
}

// entries splits a header at commas and spaces.
func entries(header http.Header, name string) []string {
	return strings.FieldsFunc(strings.Join(header.Values(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// tagged returns what follows tag in each entry that has it.
func tagged(entries []string, tag string) []string {
	var values []string
	for _, entry := range entries {
		if value, ok := strings.CutPrefix(entry, tag); ok {
			values = append(values, value)
		}
	}
	return values
}

func sign(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// match accepts any one right signature: a sender that is changing its secret signs with both.
func match(header string, signatures []string, decode func(string) ([]byte, error), want []byte) error {
	for _, signature := range signatures {
		if got, err := decode(signature); err == nil && hmac.Equal(got, want) {
			return nil
		}
	}
	return fmt.Errorf("the signature in %s is missing or wrong", header)
}

func fresh(stamp string, now time.Time) error {
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if slack := int64(tolerance / time.Second); err != nil || seconds < now.Unix()-slack || seconds > now.Unix()+slack {
		return fmt.Errorf("the signed timestamp is not within %.0f minutes of the server's time", tolerance.Minutes())
	}
	return nil
}
