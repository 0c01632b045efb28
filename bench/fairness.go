package main

import (
	"errors"
	"fmt"
	"time"
)

// fairness times runs that have nothing to do with a burst, while it lasts.
func (s *session) fairness() error {
	n, parking := 2*s.runs, 0.0
	err := s.withServer(func(srv *server) (err error) {
		if parking, err = park([]*server{srv}, n, time.Time{}, "all"); err != nil {
			return err
		}
		sent := make(chan error, 1)
		go func() { sent <- srv.signal("all", item{ID: "all"}) }()
		return errors.Join(srv.bystanders("one signal wakes", n), <-sent)
	})
	if err != nil {
		return err
	}
	return s.withServer(func(srv *server) error {
		due := time.Now().Add(time.Second + time.Duration(1.5*float64(n)/parking*float64(time.Second)))
		if _, err := park([]*server{srv}, n, due, ""); err != nil {
			return err
		}
		if err := sleepUntil(due); err != nil {
			return err
		}
		return srv.bystanders("timers fall due for", n)
	})
}

// bystanders runs one small run after another until n others have succeeded. Each waits a millisecond, and so needs a second turn.
func (s *server) bystanders(what string, n int) error {
	var times []time.Duration
	for done := 0; done < n+len(times); {
		began := time.Now()
		id, err := s.startRun("pause", item{ID: "bystander"})
		if err == nil {
			err = s.await(id)
		}
		if times = append(times, time.Since(began)); err == nil {
			done, err = s.succeeded()
		}
		if err != nil {
			return err
		}
	}
	report(fmt.Sprintf("Another run, while %s %d: median, slowest", what, n), "%v, %v", quantile(times, 0.5), quantile(times, 1))
	return nil
}
