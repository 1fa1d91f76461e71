package canal

import (
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
)

// appendTime appends RFC 3339 in UTC, with no trailing zeros in the fraction.
func appendTime(dst []byte, v event.Value) []byte {
	if seconds, finer, finest, ok := splitEpoch(v.Text()); ok {
		dst = time.Unix(seconds, 0).UTC().AppendFormat(append(dst, '"'), time.RFC3339)
		dst[len(dst)-1] = '.'
		dst = append(append(dst, finer...), finest...)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
		if dst[len(dst)-1] == '.' {
			dst = dst[:len(dst)-1]
		}
		return append(dst, `Z"`...)
	}
	t, ok := v.Time()
	if !ok && v.Kind() == event.String {
		t, ok = event.OfString(v.Text() + "Z").Time() // with no zone it is in UTC, as a DATETIME is
	}
	if !ok {
		return v.AppendJSON(dst)
	}
	return append(t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

// splitEpoch takes the time since 1970 apart as text, since a float would round it.
// Finer and finest are the digits of the fraction from before and after the point.
// As in [event.Value.Time], the number's size gives its unit.
func splitEpoch(text string) (seconds int64, finer, finest string, ok bool) {
	const secondsDigits, nanosDigits = 11, 20
	whole, finest, _ := strings.Cut(text, ".")
	if whole == "" || !isDigits(whole) || !isDigits(finest) {
		return 0, "", "", false
	}
	if whole = strings.TrimLeft(whole, "0"); len(whole) > nanosDigits {
		return 0, "", "", false
	}
	end := len(whole)
	for end > secondsDigits {
		end -= 3
	}
	if end > 0 {
		seconds, _ = strconv.ParseInt(whole[:end], 10, 64) // at most 11 digits
	}
	return seconds, whole[end:], finest, true
}

func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
