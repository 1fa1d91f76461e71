package timetext

import (
	"strings"
	"time"
)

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
