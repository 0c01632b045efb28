package nodes

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/bide/bide/internal/content"
	"github.com/bide/bide/internal/hookauth"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/node"
)

type webhookFields struct {
	Path   string    `json:"path" required:"true" literal:"true" doc:"What follows /hooks/ in the URL. A part such as {id} matches anything and lands in params."`
	Method string    `json:"method" default:"POST" enum:"GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS" literal:"true" doc:"The HTTP method to accept."`
	Auth   node.Item `json:"auth" required:"true" literal:"true" doc:"How senders prove themselves: none, or bearer, hmac, stripe, slack or standard with the name of a secret, as in {bearer: SHOP}."`
	Reply  string    `json:"reply" default:"started" enum:"started,answer" literal:"true" doc:"Reply as soon as the run has started, or with the value of its first answer node."`
}

func webhookNode() *node.Type {
	return node.Define(node.Def[webhookFields]{
		Type: "webhook", Version: 1, Group: "Triggers",
		Summary: "Starts a run for each HTTP request to a path under /hooks/.",
		Details: "The run's item is `{body, headers, query, params, method}`. JSON and forms are parsed, and other bodies are text. " +
			"A name that a query or form repeats gives a list. Headers that carry credentials are left out.\n\n" +
			"`auth` names a secret, never its value: `{bearer: SHOP}` reads `BIDE_SECRET_SHOP`. " +
			"`{hmac: NAME, header: X-Signature}` expects the body's HMAC-SHA256 in hex. `{stripe: NAME}`, `{slack: NAME}` and " +
			"`{standard: NAME}` (Standard Webhooks) check those senders' signatures, which must be dated within five minutes of now. " +
			"`none` lets anybody in. A request that fails the check gets 401 and starts nothing.\n\n" +
			"The sender gets 202 and the run's `id`. With `reply: answer` it is kept waiting for up to 30 seconds, " +
			"to get 200 and the value of the first `answer` node instead. Requests with the same `Idempotency-Key` start one run.",
		Example: `path: orders/{id}
auth: {bearer: SHOP}`,
		Check: func(f *webhookFields, c *node.Checker) {
			if _, err := hookPath(f.Path); err != nil && c.Literal("path") {
				c.Problem("path", "%v", err)
			}
			if _, err := hookauth.Parse(f.Auth); err != nil && c.Literal("auth") {
				c.Problem("auth", "%v", err)
			}
		},
		Trigger: func(_ *node.Context, f *webhookFields) (node.Trigger, error) {
			path, badPath := hookPath(f.Path)
			auth, badAuth := hookauth.Parse(f.Auth)
			if err := errors.Join(badPath, badAuth); err != nil {
				return node.Trigger{}, node.Errorf(node.ErrInvalidArg, "%v", err)
			}
			accept := func(r node.HookRequest) (node.Item, error) { return acceptHook(auth, r) }
			return node.Trigger{Hook: &node.Hook{Method: f.Method, Path: path, Answer: f.Reply == "answer", Accept: accept}}, nil
		},
	})
}

var (
	hookSegment = regexp.MustCompile(`^[\pL\pN_.~:@+=,-]+$`)
	hookParam   = regexp.MustCompile(`^\{[\pL_][\pL\pN_-]*\}$`)
)

// hookPath checks a path and returns it without slashes at its ends.
func hookPath(text string) (string, error) {
	if len(text) > node.MaxKeyBytes {
		return "", errors.New("the path is longer than the limit of 1 KiB")
	}
	path := strings.Trim(strings.TrimSpace(text), "/")
	params := map[string]bool{}
	for part := range strings.SplitSeq(path, "/") {
		switch {
		case params[part]:
			return "", fmt.Errorf("%q has %s twice; give each part a name of its own", text, part)
		case hookParam.MatchString(part):
			params[part] = true
		case strings.HasPrefix(part, ":"):
			return "", fmt.Errorf("%q has the part %s; write {%s} to match any value", text, part, part[1:])
		case !hookSegment.MatchString(part) || part == "." || part == "..":
			return "", fmt.Errorf("%q is no path; write names or {parameters} with one slash between them, such as orders/{id}", text)
		}
	}
	return path, nil
}

func acceptHook(auth hookauth.Auth, r node.HookRequest) (node.Item, error) {
	header := r.Request.Header
	if err := auth.Verify(hookauth.Request{Header: header, Body: r.Body, Now: r.Now}, r.Secret); err != nil {
		return nil, node.Errorf(node.ErrUnauthorized, "%v", err)
	}
	body, badBody := content.RequestBody(header.Get("Content-Type"), r.Body)
	query, badQuery := content.Query(r.Request.URL.RawQuery)
	if err := errors.Join(badBody, badQuery); err != nil {
		return nil, node.Errorf(node.ErrInvalidArg, "%v", err)
	}
	headers := content.Headers(auth.Strip(header))
	headers["host"] = r.Request.Host
	params := r.Params
	if params == nil {
		params = map[string]string{}
	}
	return fmt.Appendf(nil, `{"body":%s,"headers":%s,"query":%s,"params":%s,"method":%s}`,
		body, rawjson.Marshal(headers), query, rawjson.Marshal(params), rawjson.String(r.Request.Method)), nil
}
