// Package when reads durations and times as people write them, and does the
// calendar work of windows and schedules.
//
// Time and zone are always arguments: nothing here reads the wall clock or the
// process's zone. Text that could be read two ways is refused, with the way to
// write it.
package when

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bide/bide/internal/clip"
	"github.com/bide/bide/internal/rawjson"
)

const (
	// Day is 24 hours, whatever the clocks do.
	Day = 24 * time.Hour
	// Longest is the longest duration: a hundred years with their leap days.
	Longest = 36525 * Day

	// maxText keeps the exact arithmetic cheap on hostile input.
	maxText = 256
)

var (
	errDuration = errors.New(`write a number and a unit, such as "90s", "1h30m" or "2 days"`)
	errNegative = errors.New("it cannot be negative; write 0 for no pause")
	errTooLong  = errors.New("the longest is 100 years (36525 days)")
	errCalendar = errors.New(`months and years vary in length; write days, such as "30 days", or give a time with "until"`)
)

const decimal = `(?:\d+(?:[.,]\d+)?|[.,]\d+)`

var (
	termPattern    = regexp.MustCompile(`^(` + decimal + `(?:[eE][+-]?\d{1,3})?) ?(\pL*)(?:\.\B)?(?: ?,)? ?(?i:and )?`)
	groupedPattern = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	clockPattern   = regexp.MustCompile(`^(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)$`)
	pairPattern    = regexp.MustCompile(`^(\d+):(\d+)$`)
	isoPattern     = regexp.MustCompile(strings.ReplaceAll(
		`(?i)^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", "("+decimal+")"))
)

// Duration reads a JSON number or text. A bare number counts in unit.
func Duration(v json.RawMessage, unit time.Duration) (time.Duration, error) {
	text, isText := jsonText(v)
	if isText {
		return parseDuration(text, unit)
	}
	d, err := bareNumber(text, unit)
	if err != nil {
		return 0, fmt.Errorf("%s is not a valid duration: %w", clip.Value(text), err)
	}
	return d, nil
}

// ParseDuration reads text in which a bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	return parseDuration(text, time.Second)
}

func parseDuration(text string, unit time.Duration) (time.Duration, error) {
	d, err := readDuration(singleSpaced(text), unit)
	if err != nil {
		return 0, fmt.Errorf("%q is not a valid duration: %w", clip.Value(text), err)
	}
	return d, nil
}

func bareNumber(text string, unit time.Duration) (time.Duration, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 && n <= int64(Longest/unit) {
		return time.Duration(n) * unit, nil
	}
	if text == "-0" {
		return 0, nil
	}
	return readDuration(text, unit)
}

func readDuration(text string, unit time.Duration) (time.Duration, error) {
	switch {
	case text == "" || len(text) > maxText:
		return 0, errDuration
	case strings.HasPrefix(text, "-") || strings.HasPrefix(text, "−"):
		return 0, errNegative
	case text[0] == 'P' || text[0] == 'p':
		return readISO(text)
	case strings.Contains(text, ":"):
		return readClock(text)
	}
	return readTerms(strings.TrimPrefix(text, "+"), unit)
}

func readISO(text string) (time.Duration, error) {
	parts := isoPattern.FindStringSubmatch(text)
	if parts == nil || strings.ContainsAny(text[len(text)-1:], "PpTt") {
		return 0, errors.New(`in ISO 8601 hours, minutes and seconds follow a T, as in "PT5M" or "P1DT2H"`)
	}
	if strings.ContainsAny(parts[1]+parts[2], "123456789") {
		return 0, errCalendar
	}
	return sum(parts[3:], []time.Duration{7 * Day, Day, time.Hour, time.Minute, time.Second})
}

func readClock(text string) (time.Duration, error) {
	if parts := clockPattern.FindStringSubmatch(text); parts != nil {
		return sum(parts[1:], []time.Duration{time.Hour, time.Minute, time.Second})
	}
	if parts := pairPattern.FindStringSubmatch(text); parts != nil {
		return 0, fmt.Errorf(`it could start with hours or with minutes; write "%[1]sh%[2]sm" or "%[1]sm%[2]ss"`, parts[1], parts[2])
	}
	return 0, errors.New(`with colons, write HH:MM:SS, such as "01:30:00"`)
}

// readTerms reads numbers with units, or one number alone.
func readTerms(text string, bare time.Duration) (time.Duration, error) {
	var (
		numbers  []string
		units    []time.Duration
		capitalM string // the number before an M that may yet turn out to mean months
	)
	for rest := text; rest != "" || numbers == nil; {
		term := termPattern.FindStringSubmatch(rest)
		if term == nil {
			return 0, errDuration
		}
		number, word := term[1], term[2]
		rest = rest[len(term[0]):]
		unit, err := bare, error(nil)
		switch {
		case word != "":
			unit, err = unitNamed(word)
		case numbers != nil && rest == "":
			err = fmt.Errorf(`%s has no unit; give each number one, as in "2m30s"`, number)
		case number != text:
			err = errDuration
		}
		if err != nil {
			return 0, err
		}
		if groupedPattern.MatchString(number) {
			return 0, fmt.Errorf("the comma in %s could mark thousands or a fraction; write %s or %s",
				number, strings.Replace(number, ",", "", 1), strings.Replace(number, ",", ".", 1))
		}
		switch {
		case word == "M" && (numbers == nil || capitalM != ""):
			capitalM = number
		case unit < time.Minute:
			capitalM = ""
		}
		numbers, units = append(numbers, number), append(units, unit)
	}
	if capitalM != "" {
		return 0, fmt.Errorf(`a capital M could be minutes or months; write "%sm" for minutes, or give a time with "until"`, capitalM)
	}
	return sum(numbers, units)
}

func unitNamed(word string) (time.Duration, error) {
	switch strings.ToLower(word) {
	case "ns", "nanosecond", "nanoseconds":
		return time.Nanosecond, nil
	case "us", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond, nil
	case "ms", "msec", "msecs", "milli", "millis", "millisec", "millisecs", "millisecond", "milliseconds":
		return time.Millisecond, nil
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, nil
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, nil
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, nil
	case "d", "day", "days":
		return Day, nil
	case "w", "wk", "wks", "week", "weeks":
		return 7 * Day, nil
	case "mo", "mos", "mon", "mons", "mth", "mths", "month", "months", "y", "yr", "yrs", "year", "years":
		return 0, errCalendar
	}
	return 0, fmt.Errorf("unknown unit %q; use ms, s, m, h, d or w, or their full names", word)
}

// sum adds up decimal numbers, each in its unit, and rounds only the total.
func sum(numbers []string, units []time.Duration) (time.Duration, error) {
	total := new(big.Rat)
	for i, number := range numbers {
		if number == "" {
			continue
		}
		n, ok := new(big.Rat).SetString(strings.Replace(number, ",", ".", 1))
		if !ok {
			return 0, errDuration
		}
		total.Add(total, n.Mul(n, big.NewRat(int64(units[i]), 1)))
	}
	if total.Sign() == 0 {
		return 0, nil
	}
	if total.Cmp(big.NewRat(int64(Longest), 1)) > 0 {
		return 0, errTooLong
	}
	total.Add(total, big.NewRat(1, 2))
	return max(1, time.Duration(new(big.Int).Quo(total.Num(), total.Denom()).Int64())), nil
}

// jsonText returns the text of a JSON string, or else the value as it is written.
func jsonText(v json.RawMessage) (text string, isText bool) {
	v = bytes.TrimSpace(v)
	if len(v) == 0 {
		return "null", false
	}
	if rawjson.IsString(v) {
		return rawjson.Text(v), true
	}
	return string(v), false
}

// singleSpaced also tames the no-break spaces that come with pasted text.
func singleSpaced(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
