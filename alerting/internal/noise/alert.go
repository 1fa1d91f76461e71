package noise

import (
	"bytes"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/event"
)

// An alert is what templates see as @alert.
type alert struct {
	key             string
	count, heldBack int
	first, last     time.Time
	samples         [][]byte
	resolvedBy      []byte
}

var statusPath, keyPath = event.MustPath("@alert.status"), event.MustPath("@alert.key")

// IsResolved reports whether an event that a machine made ends its key's trouble.
func IsResolved(e *event.Event) bool { return e.Get(statusPath).Text() == "resolved" }

// KeyOf returns the key of an event that a machine made.
func KeyOf(e *event.Event) string { return e.Get(keyPath).Text() }

// canNest reports whether an event stays within the limit on depth when it is put under @alert.
func canNest(data []byte) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= event.MaxDepth-3 {
		return true
	}
	_, err := event.OfJSON("[[[" + string(data) + "]]]")
	return err == nil
}

// Specimen returns an event as it might be notified, to try templates on.
func Specimen(data []byte, key string) []byte { return alert{key: key, count: 1}.attachTo(data, nil) }

// attachTo returns the event with a last member "@alert", which hides any of the
// event's own. An event that is not an object goes under "value". See also [CutHeaders].
func (a alert) attachTo(data []byte, headers event.Fields) []byte {
	const space = " \t\r\n"
	b := appendHeaders(make([]byte, 0, len(data)+len(a.resolvedBy)+totalLength(a.samples)+256), headers)
	if members, ok := bytes.CutPrefix(bytes.Trim(data, space), []byte("{")); !ok {
		b = append(append(append(b, `{"value":`...), data...), ',')
	} else if members = bytes.Trim(bytes.TrimSuffix(members, []byte("}")), space); len(members) > 0 {
		b = append(append(append(b, '{'), members...), ',')
	} else {
		b = append(b, '{')
	}
	status := "firing"
	if a.resolvedBy != nil {
		status = "resolved"
	}
	b = event.AppendQuoted(append(b, `"@alert":{"status":`...), status)
	b = event.AppendQuoted(append(b, `,"key":`...), a.key)
	b = strconv.AppendInt(append(b, `,"count":`...), int64(a.count), 10)
	b = strconv.AppendInt(append(b, `,"held_back":`...), int64(a.heldBack), 10)
	b = a.first.UTC().AppendFormat(append(b, `,"first_at":"`...), time.RFC3339Nano)
	b = a.last.UTC().AppendFormat(append(b, `","last_at":"`...), time.RFC3339Nano)
	b = append(b, '"')
	if a.samples != nil {
		b = append(append(append(b, `,"samples":[`...), bytes.Join(a.samples, []byte(","))...), ']')
	}
	if a.resolvedBy != nil {
		b = append(append(b, `,"resolved_by":`...), a.resolvedBy...)
	}
	return append(b, "}}"...)
}
