package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// rates are runs a second.
type rates struct{ park, burst, parkEvents, signal float64 }

func (s *session) rates() error {
	measured, err := s.measureRates(1)
	if err != nil {
		return err
	}
	progress("measuring the ceiling")
	most, err := s.ceiling(groupSize)
	if err != nil {
		return err
	}
	report("Runs parked a second", "%.0f (ceiling %.0f)", measured.park, most.park)
	report("Runs finished a second, all due at once", "%.0f (ceiling %.0f: %.0f%%)", measured.burst, most.burst, 100*measured.burst/most.burst)
	report("Event waits parked a second", "%.0f", measured.parkEvents)
	report("Signals a second, each finishing a run", "%.0f", measured.signal)
	if s.chart == "" {
		return nil
	}
	return drawChart(s.chart, measured, most)
}

func (s *session) servers() error {
	if s.database == "" {
		return errors.New("several servers need a PostgreSQL database: give one with -db")
	}
	for _, count := range []int{1, 3} {
		r, err := s.measureRates(count)
		if err != nil {
			return err
		}
		report(fmt.Sprintf("Servers: %d. Event waits, signals, timers, finished a second", count), "%.0f, %.0f, %.0f, %.0f", r.parkEvents, r.signal, r.park, r.burst)
	}
	return nil
}

func (s *session) measureRates(count int) (r rates, err error) {
	err = s.withServers(count, func(servers ...*server) error { return r.measureSignals(servers, s.runs) })
	if err == nil {
		err = s.withServers(count, func(servers ...*server) error { return r.measureTimers(servers, s.runs) })
	}
	return r, err
}

func (r *rates) measureSignals(servers []*server, runs int) (err error) {
	if r.parkEvents, err = park(servers, runs, time.Time{}, ""); err != nil {
		return err
	}
	began := time.Now()
	_, err = floodServers(len(servers), "signalling", runs, func(i int) error {
		return servers[i%len(servers)].signal(strconv.Itoa(i), item{ID: strconv.Itoa(i)})
	})
	if err == nil {
		err = servers[0].awaitAll(runs)
	}
	r.signal = perSecond(runs, began)
	return err
}

// measureTimers follows measureSignals: parking is quicker than signalling, which so tells how long to allow for it.
func (r *rates) measureTimers(servers []*server, runs int) (err error) {
	due := time.Now().Add(time.Second + time.Duration(1.5*float64(runs)/r.signal*float64(time.Second)))
	if r.park, err = park(servers, runs, due, ""); err != nil {
		return err
	}
	if err := sleepUntil(due); err != nil {
		return err
	}
	err = servers[0].awaitAll(runs)
	r.burst = perSecond(runs, due)
	return err
}

func sleepUntil(due time.Time) error {
	if time.Now().After(due) {
		return errors.New("the runs fell due before all were parked: is the machine busy?")
	}
	progress("waiting until they fall due")
	time.Sleep(time.Until(due))
	return nil
}
