// Package timetext reads the instants, zones and durations that people and other systems write.
package timetext

import (
	"fmt"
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
	const date, minutes = len(time.DateOnly), len("2006-01-02T15:04")
	switch end := len(text); {
	case end <= date || text[len("2006")] != '-':
		return time.Time{}, false
	case end > minutes && text[date] == 'T' && text[minutes] == ':' && (text[end-1] == 'Z' || text[end-3] == ':'): // the usual one
		return RFC3339(text)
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

// Zone finds a time zone by name.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.60q; write a name such as 'Europe/Paris', and see that tzdata is installed", name)
	}
	return zone, nil
}
