package survey_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
)

// An eventShape fills an event up to its size.
type eventShape struct {
	name string
	// payload appends a JSON value of about size bytes.
	payload func(dst []byte, r *rand.Rand, size int) []byte
}

var (
	proseEvents   = eventShape{"prose", textPayload(" ")}
	escapedEvents = eventShape{"escapes", textPayload(`\n`, `\"`, `\\`, `\u00e9`, `\u4e16\u754c`, `\ud83d\udd14`)}
	wideEvents    = eventShape{"wide", widePayload}
	deepEvents    = eventShape{"deep", deepPayload}
	listEvents    = eventShape{"list", listPayload}

	eventShapes = []eventShape{proseEvents, escapedEvents, wideEvents, deepEvents, listEvents}
	eventSizes  = []struct {
		name  string
		bytes int
	}{{"100B", 100}, {"10KB", 10_000}, {"1MB", 1_000_000}}
)

// event returns the same JSON for the same arguments, of about size bytes:
//
//	{"id":"e7","action":"DELETE","severity":3,"model":"M7","payload":...}
func (s eventShape) event(i, size int) []byte {
	r := rand.New(rand.NewPCG(uint64(i), uint64(size)))
	data := fmt.Appendf(nil, `{"id":"e%d","action":%q,"severity":%d,"model":"M%d","payload":`,
		i, []string{"CREATE", "DELETE"}[i%2], 1+i%5, i%1000)
	return append(s.payload(data, r, size-len(data)), '}')
}

var payloadWords = strings.Fields("the link on port seven went down after a loss of signal and has not recovered")

func textPayload(separators ...string) func([]byte, *rand.Rand, int) []byte {
	return func(dst []byte, r *rand.Rand, size int) []byte {
		end := len(dst) + size
		for dst = append(dst, '"'); len(dst) < end; {
			dst = append(append(dst, payloadWords[r.IntN(len(payloadWords))]...), separators[r.IntN(len(separators))]...)
		}
		return append(dst, '"')
	}
}

// widePayload is {"f0":12,"f1":907,...}.
func widePayload(dst []byte, r *rand.Rand, size int) []byte {
	end := len(dst) + size
	dst = append(dst, `{"f0":0`...)
	for i := 1; len(dst) < end; i++ {
		dst = fmt.Appendf(dst, `,"f%d":%d`, i, r.IntN(1000))
	}
	return append(dst, '}')
}

// deepPayload is {"pad":"...","next":{...}}, up to 200 levels deep.
func deepPayload(dst []byte, r *rand.Rand, size int) []byte {
	const level = len(`{"pad":"","next":}`)
	depth := min(200, max(1, size/level))
	for range depth {
		dst = append(textPayload(" ")(append(dst, `{"pad":`...), r, size/depth-level), `,"next":`...)
	}
	return append(append(dst, '0'), strings.Repeat("}", depth)...)
}

// listPayload is [{"n":0,"state":"down"},...].
func listPayload(dst []byte, r *rand.Rand, size int) []byte {
	end := len(dst) + size
	dst = append(dst, `[{"n":0,"state":"up"}`...)
	for i := 1; len(dst) < end; i++ {
		dst = fmt.Appendf(dst, `,{"n":%d,"state":%q}`, i, payloadWords[r.IntN(len(payloadWords))])
	}
	return append(dst, ']')
}

// eachEvent measures reading an event and then use, for every size of the given shapes.
func eachEvent(b *testing.B, shapes []eventShape, use func(*event.Event) error) {
	for _, shape := range shapes {
		for _, size := range eventSizes {
			b.Run(shape.name+"/"+size.name, func(b *testing.B) {
				data := shape.event(1, size.bytes)
				b.SetBytes(int64(len(data)))
				readEvents(b, [][]byte{data}, use)
			})
		}
	}
}

// readEvents reads the events in turn into one Event, as the engine does.
func readEvents(b *testing.B, events [][]byte, use func(*event.Event) error) {
	var e event.Event
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if err := e.Reset(events[i%len(events)]); err != nil {
			b.Fatal(err)
		}
		if err := use(&e); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkReadEvent is the floor of the other benchmarks that use eachEvent.
//
//	go test -run '^$' -bench ReadEvent -benchtime 100ms ./internal/survey
func BenchmarkReadEvent(b *testing.B) {
	eachEvent(b, eventShapes, func(*event.Event) error { return nil })
}
