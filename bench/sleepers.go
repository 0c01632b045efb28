package main

import (
	"fmt"
	"os"
	"time"
)

const (
	fewSleepers = 10_000
	idleTime    = 20 * time.Second
)

var pages = []string{"/api/v1/runs", "/api/v1/runs?status=waiting", "/api/v1/waits", "/api/v1/stats", "/metrics"}

// sleeping measures what waiting costs, with few runs and with many.
func (s *session) sleeping() error {
	return s.withServer(func(srv *server) error {
		parked := 0
		for _, total := range []int{10, fewSleepers, s.sleepers / 10, s.sleepers} {
			if total <= parked {
				continue
			}
			rate, err := park([]*server{srv}, total-parked, time.Now().Add(24*time.Hour), "")
			if err != nil {
				return err
			}
			parked = total
			if err := srv.describe(total, rate); err != nil {
				return err
			}
		}
		if err := srv.idle(); err != nil {
			return err
		}
		srv.kill()
		began := time.Now()
		if err := srv.start(); err != nil {
			return err
		}
		id, err := srv.startRun("pause", item{ID: "first"})
		if err == nil {
			err = srv.await(id)
		}
		report("From a restart after a kill to a finished run", "%v", time.Since(began).Round(time.Millisecond))
		return err
	})
}

func (s *server) describe(total int, rate float64) error {
	client.CloseIdleConnections()
	time.Sleep(time.Second)
	memory, err := s.metric("process_resident_memory_bytes")
	if err != nil {
		return err
	}
	goroutines, err := s.metric("go_goroutines")
	if err != nil {
		return err
	}
	files, _ := os.ReadDir(s.place.Dir) // on PostgreSQL there are none
	var disk int64
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			disk += info.Size()
		}
	}
	report(fmt.Sprintf("With %d sleeping runs", total), "%.0f MiB resident, %.0f goroutines, %d bytes of files a run, parked at %.0f a second",
		memory/(1<<20), goroutines, disk/int64(total), rate)
	for _, page := range pages {
		times := make([]time.Duration, 51)
		for i := range times {
			began := time.Now()
			if _, err := s.request("GET", page, ""); err != nil {
				return err
			}
			times[i] = time.Since(began)
		}
		report("  "+page+", median", "%v", quantile(times, 0.5))
	}
	return nil
}

func (s *server) idle() error {
	progress("idling")
	before, err := s.metric("process_cpu_seconds_total")
	if err != nil {
		return err
	}
	time.Sleep(idleTime)
	after, err := s.metric("process_cpu_seconds_total")
	report("Idle", "%.2f%% of a core", 100*(after-before)/idleTime.Seconds())
	return err
}
