package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"
)

// The gaps let the server fall idle between samples.
const (
	signals, signalGap = 40, 430 * time.Millisecond
	timers, timerGap   = 200, 50 * time.Millisecond
)

// latency is timed up to the arrival of the HTTP call that follows the wait.
func (s *session) latency() error {
	called := make(chan time.Time, signals+timers)
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { called <- time.Now() }))
	defer listener.Close()
	sample := func(what string, samples int, begin func(id string) (time.Time, error)) error {
		progress("%s", what)
		times := make([]time.Duration, samples)
		for i := range times {
			from, err := begin(strconv.Itoa(i))
			if err != nil {
				return err
			}
			select {
			case at := <-called:
				times[i] = at.Sub(from)
			case <-time.After(10 * time.Second):
				return errors.New("the call after the wait has not come")
			case <-s.ctx.Done():
				return s.ctx.Err()
			}
		}
		report(what+", median and 99th percentile", "%v, %v", quantile(times, 0.5), quantile(times, 0.99))
		return nil
	}
	return s.withServer(func(srv *server) error {
		if err := sample("From a signal to the call", signals, func(id string) (time.Time, error) {
			if _, err := srv.startRun("event-call", item{Key: id}); err != nil {
				return time.Time{}, err
			}
			time.Sleep(signalGap)
			return time.Now(), srv.signal(id, item{URL: listener.URL})
		}); err != nil {
			return err
		}
		return sample("From a deadline to the call", timers, func(string) (time.Time, error) {
			due := time.Now().Add(timerGap)
			_, err := srv.startRun("timer-call", item{Due: due, URL: listener.URL})
			return due, err
		})
	})
}
