package canal

import (
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/timetext"
)

// appendTime appends RFC 3339 in UTC, with no trailing zeros in the fraction.
func appendTime(dst []byte, v event.Value) []byte {
	at, finer, ok := timetext.Epoch(v.Text())
	if finer = strings.TrimRight(finer, "0"); finer != "" && v.Text()[0] != '-' { // a DECIMAL may have more places than a Time
		dst = at.UTC().AppendFormat(append(dst, '"'), "2006-01-02T15:04:05.000000000")
		return append(append(dst, finer...), `Z"`...)
	}
	if !ok {
		at, ok = v.Time()
	}
	if !ok && v.Kind() == event.String {
		at, ok = timetext.Instant(v.Text() + "Z") // with no zone it is in UTC, as a DATETIME is
	}
	if !ok {
		return v.AppendJSON(dst)
	}
	return append(at.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}
