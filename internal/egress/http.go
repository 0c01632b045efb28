package egress

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	maxRedirects = 10
	// idlePerHost lets all the calls that a server makes to a host at once keep their connections.
	idlePerHost = 64
)

// NewTransport returns a guarded transport that obeys HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
//
// It sends a request again by itself only if a kept connection turns out to be
// dead, and the request is safe to repeat or carries an Idempotency-Key.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  guardProxy(http.ProxyFromEnvironment),
		DialContext:            dialer().DialContext,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           16 * idlePerHost,
		MaxIdleConnsPerHost:    idlePerHost,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		// A connection outlives the request that began it, so no request's timeout bounds these.
		TLSHandshakeTimeout: time.Minute,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

type proxyFunc = func(*http.Request) (*url.URL, error)

func guardProxy(choose proxyFunc) proxyFunc {
	return func(r *http.Request) (*url.URL, error) {
		proxy, err := choose(r)
		if proxy == nil || err != nil {
			return nil, err
		}
		if err := checkProxied(r.URL.Hostname()); err != nil {
			return nil, err
		}
		return proxy, nil
	}
}

// Reply is an HTTP response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Fetch sends a request, follows redirects and reads a reply of up to limit bytes, once decompressed.
func Fetch(transport http.RoundTripper, r *http.Request, limit int64) (Reply, error) {
	client := http.Client{Transport: transport, CheckRedirect: redirect}
	response, err := client.Do(r) //nolint:gosec // calling a workflow's URL is the job; the transport guards it
	if err != nil {
		return Reply{}, withoutHost(err)
	}
	defer func() { _ = response.Body.Close() }()

	if response.ContentLength > limit && r.Method != http.MethodHead {
		return Reply{}, tooLarge(limit)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return Reply{}, fmt.Errorf("the reply broke off: %w", withoutHost(err))
	}
	if int64(len(body)) > limit {
		return Reply{}, tooLarge(limit)
	}
	return Reply{response.StatusCode, response.Header, body}, nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the reply is larger than the limit of %d MiB", limit>>20)
}

// portable are the headers that follow a redirect to another host. Any other may be a credential.
var portable = []string{"Accept", "Accept-Language", "Idempotency-Key", "Range", "User-Agent"}

func redirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	// Once another host has had a say, it could aim the credentials at any path of the first.
	trusted := sameParty(via[len(via)-1].URL, next.URL)
	for i := 1; i < len(via); i++ {
		trusted = trusted && sameParty(via[i-1].URL, via[i].URL)
	}
	if trusted {
		return nil
	}
	if next.Body != nil && next.Body != http.NoBody {
		return fmt.Errorf("the server redirects (%d) to another host, which is not sent the body; if you trust that host, call it directly",
			next.Response.StatusCode)
	}
	maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !slices.Contains(portable, name) })
	return nil
}

// sameParty reports whether to is the same server as from, and no less encrypted.
func sameParty(from, to *url.URL) bool {
	if from.Scheme == to.Scheme {
		return Endpoint(from) == Endpoint(to)
	}
	return to.Scheme == "https" && port(from) == "80" && port(to) == "443" && strings.EqualFold(from.Hostname(), to.Hostname())
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "smtp": "587", "smtps": "465"}

func port(u *url.URL) string { return cmp.Or(u.Port(), defaultPorts[u.Scheme]) }

// Endpoint returns a URL's host:port, spelled one way. It is no text for messages: its case is changed.
func Endpoint(u *url.URL) string { return net.JoinHostPort(strings.ToLower(u.Hostname()), port(u)) }

// ParseURL reads an absolute URL that has the given scheme, or its twin over TLS.
func ParseURL(text, scheme string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		// The parser's own message quotes a part of the text.
		return nil, errors.New("it is not a well-formed URL; percent-encode signs such as %, / and # where they are data")
	}
	if u.Scheme != scheme && u.Scheme != scheme+"s" || u.Hostname() == "" {
		return nil, fmt.Errorf("it has to start with %[1]s:// or %[1]ss:// and a host", scheme)
	}
	return u, nil
}
