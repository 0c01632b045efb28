package main

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/bide/bide"
	"github.com/bide/bide/internal/store/storetest"
)

// BenchmarkServe serves the command's workloads within this process, on both stores, so that they can be profiled.
func BenchmarkServe(b *testing.B) {
	for name, newPlace := range map[string]func(storetest.TB) storetest.Place{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			with := func(work func(*server) error) { serveInProcess(b, newPlace(b), work) }
			var r rates
			with(func(s *server) error { return r.measureSignals([]*server{s}, b.N) })
			with(func(s *server) error { return r.measureTimers([]*server{s}, b.N) })
			for _, way := range scripts {
				with(func(s *server) error {
					_, err := s.totalOrders(way, 1+b.N/8)
					return err
				})
			}
		})
	}
}

func serveInProcess(b *testing.B, place storetest.Place, work func(*server) error) {
	b.Helper()
	engine, err := bide.Open(b.Context(), bide.Options{Dir: place.Dir, DatabaseURL: place.URL, Token: token, Logger: slog.New(slog.DiscardHandler)})
	r := rig{engine, b}
	r.check(err)
	defer func() { r.check(engine.Close(b.Context())) }()
	site := httptest.NewServer(engine.Handler())
	defer site.Close()
	s := &server{session: &session{ctx: b.Context()}, url: site.URL}
	r.check(s.saveWorkflows())
	r.check(work(s))
}
