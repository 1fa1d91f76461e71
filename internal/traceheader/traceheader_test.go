package traceheader_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/traceheader"
)

func TestOnlyAndWithout(t *testing.T) {
	parent, state, other := event.Field{Name: "traceparent", Value: "p"}, event.Field{Name: "tracestate", Value: "s"}, event.Field{Name: "a"}
	long := strings.Repeat("x", traceheader.MaxLength+1)
	for name, c := range map[string]struct{ given, only event.Fields }{
		"both":          {event.Fields{state, other, {Name: "TraceParent", Value: "p"}}, event.Fields{parent, state}},
		"a state alone": {event.Fields{other, state}, nil},
		"a long parent": {event.Fields{{Name: parent.Name, Value: long}, state, other}, nil},
		"a long state":  {event.Fields{parent, {Name: state.Name, Value: long}, other}, event.Fields{parent}},
	} {
		given := slices.Clone(c.given)
		only, without := traceheader.Only(given), traceheader.Without(given)
		if !slices.Equal(only, c.only) || !slices.Equal(without, event.Fields{other}) || !slices.Equal(given, c.given) {
			t.Errorf("%s: got %v and %v, and left %v", name, only, without, given)
		}
	}
}

func TestNoContextCostsNoMemory(t *testing.T) {
	fields := event.Fields{{Name: "a", Value: "1"}, {Name: "b", Value: "2"}}
	if n := testing.AllocsPerRun(10, func() { _, _ = traceheader.Only(fields), traceheader.Without(fields) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkOnlyWithNoContext(b *testing.B) {
	fields := event.Fields{{Name: "type", Value: "1"}, {Name: "dbservice_data", Value: "2"}, {Name: "timestamp", Value: "3"}}
	for b.Loop() {
		traceheader.Only(fields)
	}
}
