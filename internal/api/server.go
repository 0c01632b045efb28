// Package api serves an engine over HTTP.
//
// There are two sides. The private one is the JSON API under /api/v1 and
// /metrics, which need a token or a session, and the web app. The public one is /hooks/,
// /resume/, /oauth/callback and /healthz, where a request carries its own credential or needs
// none. Each side has its own [gate], so that a flood on one leaves the other
// working.
//
// huma routes the API, reads its parameters (but see [routeDirect]) and derives the OpenAPI document.
// Bodies are decoded here instead, in one pass that leaves items as raw JSON.
// Those of webhooks and links are streamed, since they may be large files.
// Every error is a [Problem].
//
// Each operation declares its permission in [op]. What a role may not see within
// an operation is kept from it in visible.go.
package api

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/bide/bide/internal/access"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/signin"
	"github.com/bide/bide/internal/vault"
	"github.com/bide/bide/internal/view"
)

const (
	apiPrefix    = "/api/v1"
	hookPrefix   = "/hooks/"
	resumePrefix = "/resume/"

	healthTimeout = 5 * time.Second
)

// Config is what a [Server] serves.
type Config struct {
	Engine *engine.Engine
	Log    *slog.Logger
	// Token may do anything, and ReadToken may only read. An empty one matches no request.
	Token, ReadToken   string
	Version, PublicURL string
	// SignIn is nil unless people can sign in, at the origin AppURL.
	SignIn  *signin.Client
	AppURL  string
	Metrics http.Handler
	// App is the web app's build, and Examples holds workflow files.
	App, Examples fs.FS
}

// Server holds the handlers of one engine.
type Server struct {
	Config
	mux             *http.ServeMux
	api             huma.API
	app             http.Handler
	tokens          tokens
	sameOrigin      *http.CrossOriginProtection
	private, public *gate
	// reads and takes hold a slot for each such request that is being served.
	reads, takes  chan struct{}
	health        singleflight.Group
	storeFailures rate.Sometimes
}

// New makes a server.
func New(c Config) *Server {
	s := &Server{
		Config: c, mux: http.NewServeMux(), app: newApp(c.App), tokens: newTokens(c.Token, c.ReadToken),
		sameOrigin: http.NewCrossOriginProtection(), private: newGate(), public: newGate(),
		reads: make(chan struct{}, maxReads), takes: make(chan struct{}, maxTakes), storeFailures: rate.Sometimes{Interval: 5 * time.Second},
	}
	if c.SignIn != nil {
		_ = s.sameOrigin.AddTrustedOrigin(c.AppURL) // it has been checked; a proxy may change the Host
	}
	s.addRoutes()
	return s
}

// Handler serves both sides.
func (s *Server) Handler() http.Handler {
	return front(func(x *exchange, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/api/"), path == "/api":
			s.serveAPI(x, r)
		case path == "/metrics":
			if allow(x, r, http.MethodGet, http.MethodHead) && s.authenticate(x, r) && x.require(access.Read) {
				s.private.serve(x, r, s.serveMetrics)
			}
		case path == signInPath && s.SignIn != nil:
			s.public.serve(x, r, s.serveSignIn)
		case path == CallbackPath && s.SignIn != nil:
			s.public.serve(x, r, s.finishSignIn)
		case !s.servePublic(x, r):
			s.app.ServeHTTP(x, r)
		}
	})
}

// PublicHandler serves the public side alone.
func (s *Server) PublicHandler() http.Handler {
	return front(func(x *exchange, r *http.Request) {
		if !s.servePublic(x, r) {
			refuse(http.StatusNotFound, "this address serves only webhooks, resume links and /healthz").write(x)
		}
	})
}

// servePublic reports whether the request belonged to the public side.
func (s *Server) servePublic(x *exchange, r *http.Request) bool {
	switch path := r.URL.EscapedPath(); {
	case path == "/healthz":
		s.serveHealth(x, r)
	case strings.HasPrefix(path, hookPrefix):
		s.public.serve(x, r, s.serveHook)
	case strings.HasPrefix(path, resumePrefix):
		s.public.serve(x, r, s.serveLink)
	case path == vault.CallbackPath:
		s.public.serve(x, r, s.serveCallback)
	default:
		return false
	}
	return true
}

func (s *Server) serveAPI(x *exchange, r *http.Request) {
	x.Header()["Cache-Control"] = noStore
	if s.authenticate(x, r) {
		s.private.serve(x, r, s.dispatch)
	}
}

func (s *Server) dispatch(x *exchange, r *http.Request) {
	if p := checkText(r); p != nil {
		x.refuse(p)
		return
	}
	if !s.readBody(x, r) {
		return
	}
	if isRead(r) && !isDownload(r) {
		if !queueFor(r.Context(), s.reads) {
			overloaded("reads").write(x)
			return
		}
		defer func() { <-s.reads }()
	}
	ctx := view.WithActor(context.WithValue(r.Context(), exchangeKey{}, x), x.caller.Name)
	s.mux.ServeHTTP(s.showingFiles(x, r), r.WithContext(ctx))
}

func (s *Server) serveMetrics(x *exchange, r *http.Request) { s.Metrics.ServeHTTP(x, r) }

// serveHealth passes no gate, since a busy server is not a sick one. Requests
// that overlap share one look at the store.
func (s *Server) serveHealth(x *exchange, r *http.Request) {
	if !allow(x, r, http.MethodGet, http.MethodHead) {
		return
	}
	x.Header()["Cache-Control"] = noStore
	_, err, _ := s.health.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), healthTimeout)
		defer cancel()
		err := s.Engine.Health(ctx)
		if err != nil {
			s.Log.Warn("the health check failed", "error", refusal.Explain(err))
		}
		return nil, err
	})
	if err != nil {
		refuse(http.StatusServiceUnavailable, "%s", healthReason(err)).write(x)
		return
	}
	writeJSON(x, http.StatusOK, map[string]string{"status": "ok"})
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// healthReason is fit for anyone to read, which only the messages of unavailability are.
func healthReason(err error) string {
	if errors.Is(err, refusal.ErrUnavailable) {
		return err.Error()
	}
	return "the store cannot be read; the server's log says why"
}
