package egress

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// redirects answers each URL in it with a redirect, and any other with 200, without a network.
type redirects struct {
	status int
	to     map[string]string
	last   *http.Request
}

func (r *redirects) RoundTrip(request *http.Request) (*http.Response, error) {
	r.last = request
	reply := httptest.NewRecorder()
	if to, ok := r.to[request.URL.String()]; ok {
		http.Redirect(reply, request, to, r.status)
	}
	return reply.Result(), nil
}

func newRequest(t *testing.T, method, target, body string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	for chain, kept := range map[string]bool{
		"https://a.example/?key=1 https://A.example:443/b":               true,
		"http://a.example/ https://a.example/":                           true,
		"https://a.example/?key=1 https://b.example/":                    false,
		"https://a.example/ https://sub.a.example/":                      false,
		"https://a.example/ https://a.example:8443/":                     false,
		"https://a.example/ http://a.example/":                           false,
		"https://a.example/ https://b.example/ https://a.example/back":   false,
		"https://a.example/ https://b.example/ https://b.example/onward": false,
	} {
		hops := strings.Fields(chain)
		transport := &redirects{status: http.StatusFound, to: map[string]string{}}
		for i, hop := range hops[1:] {
			transport.to[hops[i]] = hop
		}
		request := newRequest(t, http.MethodGet, hops[0], "")
		request.Header = http.Header{"X-Key": {"k"}, "Accept": {"text/csv"}}
		if _, err := Fetch(transport, request, 1<<20); err != nil {
			t.Fatal(err)
		}
		got := transport.last.Header
		if transport.last.URL.String() != hops[len(hops)-1] || got.Get("Accept") == "" || (got.Get("X-Key") != "") != kept || !kept && len(got) != 1 {
			t.Errorf("%s: %s got %v", chain, transport.last.URL, got)
		}
	}
}

func TestABodyFollowsARedirectOnlyOnItsHost(t *testing.T) {
	const start = "https://a.example/"
	for _, c := range []struct {
		status         int
		to, last, fail string
	}{
		{http.StatusTemporaryRedirect, start + "b", "POST " + start + "b", ""},
		{http.StatusSeeOther, "https://b.example/", "GET https://b.example/", ""},
		{http.StatusPermanentRedirect, "https://b.example/", "POST " + start, "another host"},
		{http.StatusTemporaryRedirect, start, "POST " + start, "10 redirects"},
	} {
		transport := &redirects{status: c.status, to: map[string]string{start: c.to}}
		_, err := Fetch(transport, newRequest(t, http.MethodPost, start, "password"), 1<<20)
		last := transport.last.Method + " " + transport.last.URL.String()
		if last != c.last || (err == nil) != (c.fail == "") || err != nil && !strings.Contains(err.Error(), c.fail) {
			t.Errorf("%d to %s: ended at %s with %v", c.status, c.to, last, err)
		}
	}
}

func TestRepliesAreBounded(t *testing.T) {
	const limit = 1 << 20
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/announced":
			w.Header().Set("Content-Length", "99999999")
		case "/compressed":
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			_, _ = zipped.Write(make([]byte, limit+1))
			_ = zipped.Close()
		default:
			_, _ = w.Write(make([]byte, limit))
		}
	}))
	defer server.Close()
	for call, refused := range map[string]bool{"GET /announced": true, "GET /compressed": true, "GET /full": false, "HEAD /announced": false} {
		method, path, _ := strings.Cut(call, " ")
		_, err := Fetch(NewTransport(), newRequest(t, method, server.URL+path, ""), limit)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "limit of 1 MiB") {
			t.Errorf("%s: %v", call, err)
		}
	}
}

func TestAProxyCarriesTheRequest(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host)
	}))
	defer proxy.Close()
	transport := NewTransport()
	transport.Proxy = guardProxy(func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) })
	reply, err := Fetch(transport, newRequest(t, http.MethodGet, "http://api.example/", ""), 1<<20)
	if err != nil || string(reply.Body) != "api.example" {
		t.Errorf("got %q, %v", reply.Body, err)
	}
}
