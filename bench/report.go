package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/term"
)

// progress says what is going on: on a terminal in one line that is rewritten.
func progress(format string, args ...any) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprintf(os.Stderr, "\r\033[K"+format, args...)
	} else if format != "" {
		fmt.Fprintf(os.Stderr, "… "+format+"\n", args...)
	}
}

func report(what, format string, args ...any) {
	progress("")
	fmt.Printf("%-58s %s\n", what, fmt.Sprintf(format, args...))
}

func perSecond(n int, since time.Time) float64 { return float64(n) / time.Since(since).Seconds() }

// quantile sorts times, and returns the one that the share q of them lie below.
func quantile(times []time.Duration, q float64) time.Duration {
	slices.Sort(times)
	return times[min(int(q*float64(len(times))), len(times)-1)].Round(10 * time.Microsecond)
}
