package when_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bide/bide/internal/seeded"
	"github.com/bide/bide/internal/when"
)

func TestCronTicks(t *testing.T) {
	for name, c := range map[string]struct{ cron, after, ticks string }{
		"strictly after": {"0 12 * * *", "2027-01-04T12:00:00+01:00", "2027-01-05T12:00:00+01:00"},
		"seconds":        {"*/20 * * * * *", "2027-01-04T12:00:19.5+01:00", "2027-01-04T12:00:20+01:00 2027-01-04T12:00:40+01:00"},
		"a name":         {" @Daily\n", "2027-01-04T12:00:00Z", "2027-01-05T00:00:00+01:00"},
		"7 is Sunday":    {"0 9 * * 7", "2027-01-04T12:00:00Z", "2027-01-10T09:00:00+01:00 2027-01-17T09:00:00+01:00"},
		"up to Sunday":   {"0 9 * * SAT-SUN", "2027-01-04T12:00:00Z", "2027-01-09T09:00:00+01:00 2027-01-10T09:00:00+01:00 2027-01-16T09:00:00+01:00"},
		"in steps to 7":  {"0 9 * * 1,3-7/4", "2027-01-04T12:00:00Z", "2027-01-06T09:00:00+01:00 2027-01-10T09:00:00+01:00 2027-01-11T09:00:00+01:00"},
		"day or weekday": {"0 0 13 * fri", "2027-01-04T12:00:00Z", "2027-01-08T00:00:00+01:00 2027-01-13T00:00:00+01:00"},
		"last day":       {"0 9 L * *", "2028-01-04T12:00:00Z", "2028-01-31T09:00:00+01:00 2028-02-29T09:00:00+01:00"},
		"L in a list":    {"0 9 15,l feb *", "2027-01-04T12:00:00Z", "2027-02-15T09:00:00+01:00 2027-02-28T09:00:00+01:00"},
		"first Monday":   {"0 9 * * MON#1", "2027-01-04T12:00:00Z", "2027-02-01T09:00:00+01:00 2027-03-01T09:00:00+01:00"},
		"nth in a list":  {"0 9 ? * 7#2,fri#5", "2027-01-04T12:00:00Z", "2027-01-10T09:00:00+01:00 2027-01-29T09:00:00+01:00 2027-02-14T09:00:00+01:00"},
		"rare":           {"0 0 * 2 sun#5", "2077-01-01T00:00:00Z", "2088-02-29T00:00:00+01:00 2128-02-29T00:00:00+01:00"},
		"full names":     {"0 9 * March friday-sunday", "2027-01-04T12:00:00Z", "2027-03-05T09:00:00+01:00 2027-03-06T09:00:00+01:00"},
		"stored, */10":   {"0 14 */10 * 1-5", "2027-01-29T00:00:00Z", "2027-01-29T14:00:00+01:00 2027-01-31T14:00:00+01:00 2027-02-01T14:00:00+01:00"},
		"stored, */90":   {"*/90 * * * *", "2027-01-04T12:00:00Z", "2027-01-04T14:00:00+01:00 2027-01-04T15:00:00+01:00"},
		"leap day":       {"0 0 29 2 *", "2093-01-01T00:00:00Z", "2096-02-29T00:00:00+01:00 2104-02-29T00:00:00+01:00"},
		"skipped":        {"15,30 2 * * *", "2027-03-27T12:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-29T02:15:00+02:00"},
		"repeated":       {"30 2 * * *", "2027-10-30T12:00:00Z", "2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		"in the repeat":  {"30 2 * * *", "2027-10-31T02:10:00+01:00", "2027-11-01T02:30:00+01:00"},
		"hourly, spring": {"30 * * * *", "2027-03-28T01:00:00+01:00", "2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
		"hourly, autumn": {"@hourly", "2027-10-31T01:00:00+02:00", "2027-10-31T02:00:00+02:00 2027-10-31T02:00:00+01:00 2027-10-31T03:00:00+01:00"},
	} {
		schedule, err := when.NewSchedule(c.cron, 0, zone(t, "Europe/Berlin"))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		tick := instant(t, c.after)
		for want := range strings.FieldsSeq(c.ticks) {
			if tick = schedule.Next(tick); tick.Format(time.RFC3339Nano) != want {
				t.Errorf("%s: got %v; want %s", name, tick, want)
			}
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for advice, lines := range map[string][]string{
		"either":      {""},
		"never fires": {"0 0 30 2 *", "0 0 31 apr *"},
		"five fields": {" ", "* * *", "0 0 0 * * * 2027"},
		"@hourly":     {"@sometimes"},
		`the minute is "61": 61 is out of range; write 0 to 59`: {"61 * * * *"},
		`the minute is "o": unknown value "o"; write 0 to 59`:   {"O 9 * * *"},
		"the minute is":           {", * * * *", "*/x * * * *", "*/ * * * *", "1/2/3 * * * *", "-5 * * * *", "99999999999999999999 * * * *"},
		"the second is":           {"60 * * * * *"},
		"the hour is":             {"0 24 * * *", "0 22-6 * * *", "0 9:30 * * *", "0 L * * *"},
		"the day of the month is": {"0 9 0 * *", "0 9 L-2 * *", "0 9 1#1 * *", "0 9 15W * *"},
		"the month is":            {"0 9 * mon *", "0 9 * 13 *"},
		"the day of the week is":  {"0 9 * * 8", "0 9 * * 1-7/0", "0 9 * * mno", "0 9 * * mon#6", "0 9 * * mon#", "0 9 * * fri-mon", "0 9 * * L"},
		`"every"`:                 {"@every 5m"},
		`"timezone"`:              {"TZ=Asia/Tokyo 0 9 * * *", "CRON_TZ=UTC"},
	} {
		for _, line := range lines {
			if _, err := when.NewSchedule(line, 0, time.UTC); err == nil || !strings.Contains(err.Error(), advice) {
				t.Errorf("%q: got %v; want %q", line, err, advice)
			}
		}
	}
	if _, err := when.NewSchedule("@daily", time.Hour, time.UTC); err == nil {
		t.Error("a schedule with both a cron line and a period was accepted")
	}
}

func TestMisleadingLinesTickButCannotBeSaved(t *testing.T) {
	for line, advice := range map[string]string{
		"0 14 */10 * 1-5": `when either matches, write "1-31/10"; to tick only when both match, write * for the day of the week`,
		"0 14 1-7 * */2":  `when either matches, write "0-6/2"; to tick only when both match, write * for the day of the month`,
		"*/90 * * * *":    `the step of the minute in "*/90" is larger than that field`,
		"0 1-23/25 * * *": "the step of the hour",
		"0 0 */45 * *":    "the step of the day of the month",
		"0 0 * * */14":    "the step of the day of the week",
		"*-5 * * * *":     "a range cannot start with *",
	} {
		if _, err := when.NewSchedule(line, 0, time.UTC); err != nil {
			t.Errorf("%q: %v", line, err)
		}
		if err := when.CheckCron(line); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%q: got %v; want %q", line, err, advice)
		}
	}
	for _, line := range []string{"0 14 1-31/10 * 1-5", "0 14 */10 * *", "0 14 */10 * ?", "0 14 */1 * mon", "0 0 * * */2", "*/60 */24 * */12 *", "@daily"} {
		if err := when.CheckCron(line); err != nil {
			t.Error(err)
		}
	}
}

func TestLastTickAfterAYearAway(t *testing.T) {
	tick, now := instant(t, "2027-01-04T00:00:00Z"), instant(t, "2028-01-04T00:20:30.5Z")
	for _, c := range []struct {
		cron  string
		every time.Duration
		want  string
	}{
		{"* * * * * *", 0, "2028-01-04T00:20:30Z"},
		{"0 0 4 1 *", 0, "2028-01-04T00:00:00Z"},
		{"", 15 * time.Minute, "2028-01-04T00:15:00Z"},
		{"", 400 * day, "2027-01-04T00:00:00Z"},
	} {
		schedule, err := when.NewSchedule(c.cron, c.every, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		if got := schedule.Last(tick, now); !got.Equal(instant(t, c.want)) || !schedule.Next(got).After(now) {
			t.Errorf("%+v: got %v, and then %v", c, got, schedule.Next(got))
		}
	}
}

func TestLastAgreesWithSteppingThroughTicks(t *testing.T) {
	seeded.Check(t, func(rt *rapid.T) {
		start := nearClockChange(t, rt)
		line := rapid.SampledFrom([]string{"*/20 * * * *", "@hourly", "@daily", "*/15 1-3 * * *", "30 2,23 * * *"}).Draw(rt, "cron")
		schedule, err := when.NewSchedule(line, 0, start.Location())
		if err != nil {
			rt.Fatal(err)
		}
		first := schedule.Next(start)
		now := first.Add(time.Duration(rapid.IntRange(0, 4*24*60).Draw(rt, "minutes away")) * time.Minute)
		want := first
		for next := schedule.Next(want); !next.After(now); next = schedule.Next(want) {
			if !next.After(want) {
				rt.Fatalf("the tick after %v is %v", want, next)
			}
			want = next
		}
		if got := schedule.Last(first, now); !got.Equal(want) || !schedule.Next(now).Equal(schedule.Next(want)) {
			rt.Fatalf("got %v, and then %v; want %v", got, schedule.Next(now), want)
		}
	})
}
