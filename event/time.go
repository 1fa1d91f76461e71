package event

import (
	"math"
	"strings"
	"time"
)

// Time reads v as an instant: RFC 3339 text, or the time since 1970 as a number
// or as text. A number's size gives its unit: seconds below 1e11 (the year 5138),
// then milliseconds, microseconds and nanoseconds. Text with no zone is not a time.
func (v Value) Time() (time.Time, bool) {
	f, ok := v.Float()
	if !ok {
		return parseRFC3339(v)
	}
	if !(math.Abs(f) < math.MaxInt64) { // so written as to refuse NaN
		return time.Time{}, false
	}
	perSecond := int64(1)
	for limit := 1e11; math.Abs(f) >= limit && perSecond < 1e9; limit *= 1000 {
		perSecond *= 1000
	}
	units, whole := v.Int()
	var fraction float64
	if !whole {
		units, fraction = int64(f), f-math.Trunc(f)
	}
	nanosPerUnit := 1e9 / perSecond
	// A float of today's seconds is good to the microsecond and no further.
	rest := int64(math.Round(fraction*float64(nanosPerUnit)/1e3)) * 1e3
	return time.Unix(units/perSecond, units%perSecond*nanosPerUnit+rest), true
}

func parseRFC3339(v Value) (time.Time, bool) {
	const date = len(time.DateOnly)
	if v.kind != String || len(v.text) <= len(time.DateTime) || v.text[len("2006")] != '-' {
		return time.Time{}, false
	}
	layout := time.RFC3339
	if v.text[date] == ' ' { // which the RFC allows, as it does "t" and "z"
		layout = time.DateTime + "Z07:00"
	}
	t, err := time.Parse(layout, strings.ToUpper(v.text))
	return t, err == nil
}
