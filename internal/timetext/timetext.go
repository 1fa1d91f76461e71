// Package timetext reads the instants and durations that people and other systems write.
package timetext

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// Instant reads ISO 8601 with a zone. Beyond RFC 3339, it takes a zone written
// +0100 or +01, as Java often writes it, and a time with no seconds.
func Instant(text string) (time.Time, bool) {
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700",
	} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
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
