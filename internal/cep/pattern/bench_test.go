package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
)

// BenchmarkFollowedBy sends one JSON event each virtual millisecond.
func BenchmarkFollowedBy(b *testing.B) {
	for _, c := range []struct{ name, pattern string }{
		{"matches", "every a=Room(temperature > 25) -> b=Room(id = a.id, temperature < 20) where timer:within(1 min)"},
		{"expires", "every a=Room(temperature > 25) -> b=Room(id = a.id, temperature < a.temperature - 50) where timer:within(5 sec)"},
	} {
		for _, keys := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/keys=%d", c.name, keys), func(b *testing.B) {
				benchmark(b, c.pattern, keys)
			})
		}
	}
}

func benchmark(b *testing.B, pattern string, keys int) {
	program, err := epl.New(epl.Config{
		Streams: []epl.Stream{{Name: "Room", Fields: []epl.Field{
			{Name: "id", Type: "string"}, {Name: "floor", Type: "string"}, {Name: "temperature", Type: "double"},
		}}},
		Statements: []epl.Statement{{Text: "insert into Drop " + query("a.id as id, a.temperature as high, b.temperature as low", pattern)}},
	})
	if err != nil {
		b.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	events := make([][]byte, 1<<17)
	for i := range events {
		events[i] = fmt.Appendf(nil, `{"id":"room-%d","floor":"floor-1","temperature":%.1f}`, random.IntN(keys), 15+15*random.Float64())
	}
	machine, now, sent, rows := program.NewMachine(), time.Unix(0, 0), 0, 0
	emit := func(string, []byte) { rows++ }
	if err := machine.Upgrade(now, emit); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for ; b.Loop(); sent++ {
		now = now.Add(time.Millisecond)
		if err := machine.Apply(now, "Room", events[sent%len(events)], emit); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(sent)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(float64(rows)/float64(sent), "rows/event")
}
