package timetext

import (
	"cmp"
	"math"
	"strings"
	"time"
)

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
