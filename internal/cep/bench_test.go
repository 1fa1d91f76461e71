package cep_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

func floorAverage(window time.Duration) string {
	return fmt.Sprintf(`insert into Floor select floor as id, avg(temperature) as temperature
		from Room.win:time(%d msec) group by floor output last every 10 sec`, window.Milliseconds())
}

// rooms sends one JSON event each virtual millisecond.
type rooms struct {
	tb      testing.TB
	machine *cep.Machine
	events  [][]byte
	sent    int
}

func newRooms(tb testing.TB, floors int, texts ...string) *rooms {
	definition := cep.Definition{StateBytes: 1 << 30, Streams: []cep.Stream{{Name: "Room", Fields: []cep.Field{
		{Name: "id", Type: scalar.String}, {Name: "floor", Type: scalar.String}, {Name: "temperature", Type: scalar.Double},
	}}}}
	for _, text := range texts {
		definition.Statements = append(definition.Statements, cep.Statement{Text: text})
	}
	program, err := cep.Compile(definition, eplparse.Parse)
	if err != nil {
		tb.Fatal(err)
	}
	r, random := &rooms{tb: tb, machine: program.NewMachine().(*cep.Machine)}, rand.New(rand.NewPCG(1, 2))
	for range 1 << 17 {
		floor := random.IntN(floors)
		r.events = append(r.events, fmt.Appendf(nil, `{"id":"room-%d-%d","floor":"floor-%d","temperature":%.1f}`, floor, random.IntN(10), floor, 15+15*random.Float64()))
	}
	return r
}

func (r *rooms) send() {
	if err := r.machine.Apply(time.UnixMilli(int64(r.sent)), "Room", r.events[r.sent%len(r.events)], func(string, []byte) {}); err != nil {
		r.tb.Fatal(err)
	}
	r.sent++
}

// fill sends events, and returns by how many bytes the heap grew for each.
func (r *rooms) fill(events int64) float64 {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	for range events {
		r.send()
	}
	grown := heap() - before
	runtime.KeepAlive(r)
	return grown / float64(events)
}

func (r *rooms) measure(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		r.send()
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
}

func TestAnEventInTheFloorAverageTakesUnder100Bytes(t *testing.T) {
	if each := newRooms(t, 1000, floorAverage(time.Minute)).fill(60_000); each >= 100 {
		t.Errorf("an event takes %.0f bytes", each)
	}
}

// The window is full before the clock starts, so one event leaves for each that comes.
func BenchmarkFloorAverage(b *testing.B) {
	for _, c := range []struct {
		floors int
		window time.Duration
	}{{1000, 10 * time.Minute}, {10_000, 10 * time.Minute}, {1000, 100 * time.Minute}} {
		b.Run(fmt.Sprintf("floors=%d/window=%v", c.floors, c.window), func(b *testing.B) {
			r := newRooms(b, c.floors, floorAverage(c.window))
			each := r.fill(c.window.Milliseconds())
			r.measure(b)
			b.ReportMetric(each, "B/held-event")
		})
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"extremes", "select floor, min(temperature), max(temperature) from Room#time(1 min) group by floor"},
		{"unique", "select floor, max(temperature) from Room#unique(id) group by floor"},
		{"join", "select a.id from Room a unidirectional, Room#unique(id) b where a.id = b.id and a.temperature > b.temperature"},
		{"subquery", "select id from Room a where temperature > 5 + (select avg(temperature) from Room#time(1 min) b where b.floor = a.floor)"},
	} {
		for _, floors := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/floors=%d", c.name, floors), func(b *testing.B) {
				r := newRooms(b, floors, c.text)
				r.fill(1 << 17)
				r.measure(b)
			})
		}
	}
}

func BenchmarkAFilterForEachFloor(b *testing.B) {
	for _, floors := range []int{100, 1000} {
		b.Run(fmt.Sprint("statements=", floors), func(b *testing.B) {
			texts := make([]string, floors)
			for i := range texts {
				texts[i] = fmt.Sprintf("select id from Room(floor = 'floor-%d', temperature > 29)", i)
			}
			newRooms(b, floors, texts...).measure(b)
		})
	}
}
