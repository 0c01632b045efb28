package when_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bide/bide/internal/seeded"
	"github.com/bide/bide/internal/when"
)

var office = when.Hours{Days: []string{"Mon-Fri"}, From: "9:00", To: "17:00", Holidays: []string{"2027-01-06"}}

func window(t testing.TB, hours when.Hours) *when.Window {
	t.Helper()
	w, err := when.NewWindow(hours, zone(t, "Europe/Berlin"))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// nearClockChange draws a zone and a whole minute shortly before or after its clocks change.
func nearClockChange(t *testing.T, rt *rapid.T) time.Time {
	change := rapid.SampledFrom([][2]string{
		{"Europe/Berlin", "2027-03-28T01:00:00Z"}, {"Europe/Berlin", "2027-10-31T01:00:00Z"},
		{"America/New_York", "2027-03-14T07:00:00Z"}, {"America/New_York", "2027-11-07T06:00:00Z"},
		{"Australia/Lord_Howe", "2027-04-03T15:00:00Z"}, {"Australia/Lord_Howe", "2027-10-02T15:30:00Z"},
		{"America/Santiago", "2024-04-07T03:00:00Z"}, {"America/Santiago", "2024-09-08T04:00:00Z"},
		{"Pacific/Apia", "2011-12-30T10:00:00Z"},
		{"Europe/Berlin", "2088-12-31T00:00:00Z"}, // no change, but Go's zone bounds stumble here
	}).Draw(rt, "change")
	minutes := rapid.IntRange(-2*24*60, 120).Draw(rt, "minutes")
	return instant(t, change[1]).Add(time.Duration(minutes) * time.Minute).In(zone(t, change[0]))
}

func TestWindow(t *testing.T) {
	nights := when.Hours{Days: []string{"friday"}, From: "22:00", To: "06:00", Holidays: []string{"15 Jan 2027"}}
	for name, c := range map[string]struct {
		hours when.Hours
		start string
		open  time.Duration
		want  string
	}{
		"from is open":                   {office, "2027-01-04T09:00:00+01:00", 0, "2027-01-04T09:00:00+01:00"},
		"to is not":                      {office, "2027-01-04T17:00:00+01:00", 0, "2027-01-05T09:00:00+01:00"},
		"weekend":                        {office, "2027-01-09T10:00:00+01:00", 0, "2027-01-11T09:00:00+01:00"},
		"holiday":                        {office, "2027-01-04T10:00:00+01:00", 16 * time.Hour, "2027-01-07T10:00:00+01:00"},
		"used up at closing":             {office, "2027-01-04T10:00:00+01:00", 7 * time.Hour, "2027-01-05T09:00:00+01:00"},
		"a night belongs to its evening": {nights, "2027-01-09T05:00:00+01:00", 0, "2027-01-09T05:00:00+01:00"},
		"and so does its holiday":        {nights, "2027-01-16T05:00:00+01:00", 0, "2027-01-22T22:00:00+01:00"},
		"whole days":                     {when.Hours{Days: []string{"sat-sun"}}, "2027-01-04T10:00:00+01:00", 47 * time.Hour, "2027-01-10T23:00:00+01:00"},
		"a century":                      {when.Hours{To: "24:00"}, "2027-01-04T00:00:00Z", when.Longest, "2127-01-05T00:00:00Z"},
	} {
		if got, err := window(t, c.hours).Add(instant(t, c.start), c.open); err != nil || !got.Equal(instant(t, c.want)) {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestBusinessTimeEndsWithinACentury(t *testing.T) {
	if got, err := window(t, office).Add(instant(t, "2027-01-04T00:00:00Z"), when.Longest/2); err == nil {
		t.Errorf("got %v; want an error", got)
	}
}

func TestBadWindows(t *testing.T) {
	for advice, hours := range map[string]when.Hours{
		"no days":           {Days: []string{}},
		`"s" is not a day`:  {Days: []string{"mon", "s"}},
		"never opens":       {From: "09:00", To: "9:00"},
		`"5pm" is not a ti`: {To: "5pm"},
		"cannot open":       {From: "24:00"},
		"is not a date":     {Holidays: []string{"2027-02-30"}},
	} {
		if _, err := when.NewWindow(hours, time.UTC); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%+v: got %v; want %q", hours, err, advice)
		}
	}
}

func TestWindowsAgreeWithCountingMinutes(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		start := nearClockChange(t, rt)
		names := []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
		closed := rapid.SliceOfN(rapid.SampledFrom(names), 0, 4).Draw(rt, "closed")
		from := rapid.IntRange(0, 95).Draw(rt, "from") * 15
		to := (from + rapid.IntRange(2, 95).Draw(rt, "length")*15) % (24 * 60)
		hours := when.Hours{
			Days: slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(closed, name) }),
			From: fmt.Sprintf("%02d:%02d", from/60, from%60), To: fmt.Sprintf("%02d:%02d", to/60, to%60),
			Holidays: []string{start.AddDate(0, 0, rapid.IntRange(-3, 3).Draw(rt, "holiday")).Format(time.DateOnly)},
		}
		isOpen := func(at time.Time) bool {
			minute := at.Hour()*60 + at.Minute()
			opened := time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC)
			if to < from && minute < to {
				opened = opened.AddDate(0, 0, -1)
			} else if minute < from || from < to && minute >= to {
				return false
			}
			return slices.Contains(hours.Days, names[opened.Weekday()]) && opened.Format(time.DateOnly) != hours.Holidays[0]
		}
		count := func(minutes int) time.Time {
			for at := start; ; at = at.Add(time.Minute) {
				if !isOpen(at) {
					continue
				}
				if minutes--; minutes < 0 {
					return at
				}
			}
		}

		w, err := when.NewWindow(hours, start.Location())
		if err != nil {
			rt.Fatal(err)
		}
		opens := count(0)
		if got := w.Next(start); !got.Equal(opens) {
			rt.Fatalf("Next = %v; want %v", got, opens)
		}
		closes := opens
		for isOpen(closes) {
			closes = closes.Add(time.Minute)
		}
		if got := w.Closes(opens, opens.Add(7*day)); !got.Equal(closes) {
			rt.Fatalf("Closes = %v; want %v", got, closes)
		}
		minutes := rapid.IntRange(0, 3*((to-from+24*60)%(24*60))).Draw(rt, "open minutes")
		if got, err := w.Add(start, time.Duration(minutes)*time.Minute); err != nil || !got.Equal(count(minutes)) {
			rt.Fatalf("Add = %v, %v; want %v", got, err, count(minutes))
		}
	})
}

func BenchmarkBusinessTimeOverACentury(b *testing.B) {
	w, start := window(b, office), instant(b, "2027-01-04T00:00:00Z")
	for b.Loop() {
		if _, err := w.Add(start, 200_000*time.Hour); err != nil {
			b.Fatal(err)
		}
	}
}
