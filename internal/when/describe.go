package when

import (
	"strconv"
	"strings"
	"time"
)

var spokenUnits = []struct {
	size        time.Duration
	short, long string
}{
	{Day, "d", "day"},
	{time.Hour, "h", "hour"},
	{time.Minute, "m", "minute"},
	{time.Second, "s", "second"},
	{time.Millisecond, "ms", "millisecond"},
	{time.Microsecond, "µs", "microsecond"},
	{time.Nanosecond, "ns", "nanosecond"},
}

// Describe spells d out exactly: "1 hour 30 minutes". A negative d counts as 0.
func Describe(d time.Duration) string {
	if d <= 0 {
		return "0 seconds"
	}
	var parts []string
	for _, unit := range spokenUnits {
		switch n := int64(d / unit.size); {
		case n == 1:
			parts = append(parts, "1 "+unit.long)
		case n > 1:
			parts = append(parts, strconv.FormatInt(n, 10)+" "+unit.long+"s")
		}
		d %= unit.size
	}
	return strings.Join(parts, " ")
}

// Short gives d's largest unit and, from a minute up, the next one: "1h30m",
// "45s", "250ms". The rest is cut off, and a negative d counts as 0.
func Short(d time.Duration) string {
	for i, unit := range spokenUnits {
		if d < unit.size {
			continue
		}
		text := strconv.FormatInt(int64(d/unit.size), 10) + unit.short
		if d >= time.Minute {
			next := spokenUnits[i+1]
			if n := int64(d % unit.size / next.size); n > 0 {
				text += strconv.FormatInt(n, 10) + next.short
			}
		}
		return text
	}
	return "0s"
}
