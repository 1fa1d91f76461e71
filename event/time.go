package event

import (
	"strconv"
	"time"

	"github.com/tocsin/tocsin/internal/timetext"
)

// Time reads v as an instant: ISO 8601 text such as RFC 3339's, or the time since 1970
// as a number or as text. A number's size gives its unit: seconds below 1e11 (the year
// 5138), then milliseconds, microseconds and nanoseconds. Text with no zone is not a time.
func (v Value) Time() (time.Time, bool) {
	if at, _, ok := timetext.Epoch(v.text); ok {
		return at, true
	}
	f, ok := v.Float()
	if !ok {
		return timetext.Instant(v.text)
	}
	// It was computed, or is spelled with an exponent or the like.
	var room [32]byte
	if n, whole := v.Int(); whole {
		at, _, ok := timetext.Epoch(view(strconv.AppendInt(room[:0], n, 10)))
		return at, ok
	}
	at, _, ok := timetext.Epoch(view(strconv.AppendFloat(room[:0], f, 'f', -1, 64)))
	return at.Round(time.Microsecond), ok // a float of today's seconds is good to that and no further
}
