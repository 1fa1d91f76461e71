package aggregate

import (
	"container/list"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

func newExtreme(t scalar.Type, highest bool, leaving Leaving) State {
	if leaving == AnyOrder {
		return &sortedExtreme{sorted{t: t}, highest}
	}
	return &contenders{t: t, highest: highest, lasting: leaving == Never}
}

type sortedExtreme struct {
	sorted
	highest bool
}

func (s *sortedExtreme) Value() event.Value {
	if s.highest {
		return s.at(s.root.count() - 1)
	}
	return s.at(0)
}

// contenders is the minimum or maximum of values that leave in order. It keeps only
// those that no later one beats, so the best is in front and each costs constant time.
type contenders struct {
	t                scalar.Type
	highest, lasting bool
	values           []event.Value
	bytes            int
}

func (s *contenders) beats(a, b event.Value) bool {
	if s.highest {
		a, b = b, a
	}
	return scalar.Compare(s.t, a, b) < 0
}

func (s *contenders) Add(_ uint64, v event.Value) {
	for last := len(s.values) - 1; last >= 0 && s.beats(v, s.values[last]); last-- {
		s.bytes -= sizeOf(s.values[last])
		s.values = s.values[:last]
	}
	if !s.lasting || len(s.values) == 0 {
		s.values = append(s.values, scalar.Detach(v))
		s.bytes += sizeOf(v)
	}
}

func (s *contenders) Remove(_ uint64, v event.Value) {
	if len(s.values) > 0 && scalar.Compare(s.t, v, s.values[0]) == 0 {
		s.bytes -= sizeOf(s.values[0])
		s.values = s.values[1:]
	}
}

func (s *contenders) Value() event.Value {
	if len(s.values) == 0 {
		return event.OfNull()
	}
	return s.values[0]
}

func (s *contenders) Size() int { return 48 + s.bytes }

func (s *contenders) Save(e *flow.Encoder) { e.Row(append(flow.Row(nil), s.values...)) } // nil when empty, as it loads

func (s *contenders) Load(d *flow.Decoder) {
	for _, v := range d.Row() {
		s.Add(0, v)
	}
}

func newEnd(last bool, leaving Leaving) State {
	if leaving == Never || last && leaving == OldestFirst {
		return &end{last: last, value: event.OfNull()}
	}
	return &arrivals{last: last, byID: map[uint64]*list.Element{}}
}

// An end is the first or last value, where that cannot leave before the others.
type end struct {
	count
	last  bool
	value event.Value
}

func (s *end) Add(_ uint64, v event.Value) {
	if s.n++; s.last || s.n == 1 {
		s.value = scalar.Detach(v)
	}
}

func (s *end) Value() event.Value {
	if s.n == 0 {
		return event.OfNull()
	}
	return s.value
}

func (s *end) Size() int            { return sizeOf(s.value) }
func (s *end) Save(e *flow.Encoder) { e.Int(s.n); e.Value(s.value) }
func (s *end) Load(d *flow.Decoder) { s.n, s.value = d.Int(), d.Value() }

// arrivals is the first or last of values, any of which may come to be it.
type arrivals struct {
	last  bool
	order list.List
	byID  map[uint64]*list.Element
	bytes int
}

type arrival struct {
	id    uint64
	value event.Value
}

func (a arrival) size() int { return 2*mapEntryBytes + sizeOf(a.value) }

func (s *arrivals) Add(id uint64, v event.Value) {
	s.Remove(id, v)
	a := arrival{id, scalar.Detach(v)}
	s.byID[id] = s.order.PushBack(a)
	s.bytes += a.size()
}

func (s *arrivals) Remove(id uint64, _ event.Value) {
	if element := s.byID[id]; element != nil {
		delete(s.byID, id)
		s.bytes -= s.order.Remove(element).(arrival).size()
	}
}

func (s *arrivals) Value() event.Value {
	switch {
	case s.order.Len() == 0:
		return event.OfNull()
	case s.last:
		return s.order.Back().Value.(arrival).value
	default:
		return s.order.Front().Value.(arrival).value
	}
}

func (s *arrivals) Size() int { return 128 + s.bytes }

func (s *arrivals) Save(e *flow.Encoder) {
	e.Len(s.order.Len())
	for element := s.order.Front(); element != nil; element = element.Next() {
		a := element.Value.(arrival)
		e.Uint(a.id)
		e.Value(a.value)
	}
}

func (s *arrivals) Load(d *flow.Decoder) {
	for range d.Len() {
		s.Add(d.Uint(), d.Value())
	}
}
