package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// site is an address that is bound first and served later, since the engine
// has to know its URL before there is a handler.
type site struct {
	listener net.Listener
	server   *http.Server
	// url reaches the site from this machine.
	url string
	// everywhere is set for a host such as 0.0.0.0, which no URL can name.
	everywhere bool
}

// bind listens on HOST:PORT, or on a bare port of the loopback interface.
func bind(ctx context.Context, address string, secure *tls.Config, log *slog.Logger) (*site, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = net.JoinHostPort("127.0.0.1", address)
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil || strings.Contains(address, "/") {
		return nil, usagef("cannot listen on %q: write it as HOST:PORT, like %s", address, defaultListen)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another 'bide serve'; stop that, or choose another address", address)
	} else if err != nil {
		return nil, err
	}
	s := &site{listener: listener, everywhere: host == "" || net.ParseIP(host).IsUnspecified()}
	if s.everywhere {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	base := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	if secure != nil {
		base.Scheme = "https"
	}
	s.url = base.String()
	// There is no write timeout, since a take is held for as long as it asks.
	s.server = &http.Server{
		TLSConfig:         secure.Clone(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	return s, nil
}

// serve answers requests in the background, and calls failed if it cannot go on.
func (s *site) serve(handler http.Handler, failed func(error)) {
	s.server.Handler = handler
	go func() {
		var err error
		if s.server.TLSConfig != nil {
			err = s.server.ServeTLS(s.listener, "", "")
		} else {
			err = s.server.Serve(s.listener)
		}
		if !errors.Is(err, http.ErrServerClosed) {
			failed(fmt.Errorf("serving %s: %w", s.url, err))
		}
	}()
}

// close drops the address and its connections.
func (s *site) close() {
	_ = s.server.Close()
	_ = s.listener.Close()
}
