package api_test

import (
	"context"
	"testing"
)

func ack(taken reply) string { return `{"receipt": "` + taken.at("receipt") + `"}` }

func TestElementReturnsUnlessAcknowledged(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.api(200, "PUT /queues/q", "")
		s.api(204, "POST /queues/q/take", `{"timeout": 0}`)
		s.api(204, "POST /queues/q/elements", `{"elements": ["a", "b"]}`)
		lapsed := s.api(200, "POST /queues/q/take", `{"lease": "1m"}`)
		s.advance("1m")
		s.api(409, "POST /queues/q/ack", ack(lapsed))
		for _, want := range []string{"a", "b"} {
			taken := s.api(200, "POST /queues/q/take", "")
			s.has(taken, "element", want)
			s.api(204, "POST /queues/q/ack", ack(taken))
			s.api(409, "POST /queues/q/ack", ack(taken))
		}
		s.advance("1h")
		s.api(204, "POST /queues/q/take", `{"timeout": "10ms"}`)
		s.has(s.api(200, "GET /queues/q", ""), "length", "0", "waiters", "0")
	})
}

func TestClientThatHangsUpLosesNoElement(t *testing.T) {
	onEachStore(t, func(s *server) {
		s.api(200, "PUT /queues/q", "")
		ctx, hangUp := context.WithCancel(s.Context())
		defer hangUp()
		s.take(ctx, "")
		s.untilWaiters("1")
		second := s.take(s.Context(), "")
		s.untilWaiters("2")
		third := s.take(s.Context(), "")
		s.untilWaiters("3")
		hangUp()
		s.untilWaiters("2")
		s.api(204, "POST /queues/q/elements", `{"elements": ["a", "b"]}`)
		s.has(<-second, "element", "a")
		s.has(<-third, "element", "b")
	})
}

func TestHeldTakeEndsWithItsQueueOrServer(t *testing.T) {
	for want, end := range map[int]func(*server){
		204: func(s *server) { s.api(204, "POST /queues/q/close", "") },
		404: func(s *server) { s.api(204, "DELETE /queues/q", "") },
		503: func(s *server) { s.engine.Drain() },
	} {
		s := newServer(t)
		s.api(200, "PUT /queues/q", "")
		taken := s.take(t.Context(), `{"timeout": "1h"}`)
		s.untilWaiters("1")
		end(s)
		if r := <-taken; r.status != want {
			t.Errorf("got %d %s, want %d", r.status, r.body, want)
		}
	}
}
