// Package timetext reads the instants, zones and durations that people and other systems write.
package timetext

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
)

// RFC3339 reads that one form, for a language that must refuse the others.
func RFC3339(text string) (time.Time, bool) { return ByLayout(time.RFC3339, text) }

// Date reads a date alone, as its midnight in UTC.
func Date(text string) (time.Time, bool) {
	if len(text) != len(time.DateOnly) { // a failed parse allocates
		return time.Time{}, false
	}
	return ByLayout(time.DateOnly, text)
}

// ByLayout is [time.Parse], with no regard to the machine's own zone.
func ByLayout(layout, text string) (time.Time, bool) {
	at, err := time.ParseInLocation(layout, text, time.UTC)
	return at, err == nil
}

// Instant reads ISO 8601 with a zone. That is RFC 3339 in either letter case, with
// a T or a space, and also a time with no seconds and a zone written +0100 or +01.
func Instant(text string) (time.Time, bool) {
	const date = len(time.DateOnly)
	if len(text) <= date || text[len("2006")] != '-' {
		return time.Time{}, false
	}
	text = strings.ToUpper(text)
	zone := strings.LastIndexAny(text, "Z+-")
	if zone <= date {
		return time.Time{}, false
	}
	for _, l := range layouts {
		if l.separator == text[date] && l.colons == strings.Count(text[date:zone], ":") && l.zoneLength == len(text[zone:]) {
			return ByLayout(l.text, text)
		}
	}
	return time.Time{}, false
}

// A layout is picked by the shape of a text, since each one that fails allocates an error.
type layout struct {
	text               string
	separator          byte
	colons, zoneLength int
}

var layouts = func() (all []layout) {
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		with := func(zone, example string) layout {
			return layout{time.DateOnly + clock + zone, clock[0], strings.Count(clock, ":"), len(example)}
		}
		all = append(all, with("Z07:00", "Z"), with("Z07:00", "+01:00"), with("Z0700", "+0100"), with("Z07", "+01"))
	}
	return all
}()

// Epoch reads the time since 1970 in plain decimal, exactly. Its size gives its unit:
// seconds below 1e11 (the year 5138), then milliseconds, microseconds and nanoseconds.
// Finer is the digits that come after the nanoseconds.
func Epoch(text string) (at time.Time, finer string, ok bool) {
	const secondsDigits, nanosDigits = 11, 9
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || !isDigits(whole) || !isDigits(fraction) {
		return at, "", false
	}
	if whole = strings.TrimLeft(whole, "0"); len(whole) > secondsDigits+nanosDigits {
		return at, "", false
	}
	point := len(whole)
	for point > secondsDigits {
		point -= 3
	}
	room := nanosDigits - len(whole[point:])
	used := min(room, len(fraction))
	seconds := extend(0, whole[:point])
	nanos := extend(extend(extend(0, whole[point:]), fraction[:used]), "000000000"[:room-used])
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	return time.Unix(seconds, nanos), fraction[used:], true
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' > 9 {
			return false
		}
	}
	return true
}

// extend returns n with more digits written after it.
func extend(n int64, digits string) int64 {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}

// Zone finds a time zone by name.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.60q; write a name such as 'Europe/Paris', and see that tzdata is installed", name)
	}
	return zone, nil
}

// Duration is [time.ParseDuration] with days in front, as in 7d, 1.5d or 1d12h.
func Duration(text string) (time.Duration, bool) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	if strings.Trim(count, "0123456789.") != "" || strings.Count(count, ".") > 1 || strings.ContainsAny(rest, "+-") {
		return 0, false
	}
	hours, err := time.ParseDuration(count + "h")
	d, restErr := time.ParseDuration(cmp.Or(rest, "0"))
	if err != nil || restErr != nil || hours > (math.MaxInt64-d)/24 {
		return 0, false
	}
	return 24*hours + d, true
}
