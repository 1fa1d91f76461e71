package aggregate

import (
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

type count struct{ n int64 }

func (s *count) Add(uint64, event.Value)    { s.n++ }
func (s *count) Remove(uint64, event.Value) { s.n = max(s.n-1, 0) }
func (s *count) Value() event.Value         { return event.OfInt(s.n) }
func (s *count) Size() int                  { return 8 }
func (s *count) Save(e *flow.Encoder)       { e.Int(s.n) }
func (s *count) Load(d *flow.Decoder)       { s.n = d.Int() }

// An intSum wraps around as Java's does, at 32 bits if it is narrow.
type intSum struct {
	n, sum int64
	narrow bool
}

func (s *intSum) Add(_ uint64, v event.Value) { s.n, s.sum = s.n+1, s.sum+scalar.IntOf(v) }

func (s *intSum) Remove(_ uint64, v event.Value) {
	if s.n, s.sum = s.n-1, s.sum-scalar.IntOf(v); s.n <= 0 {
		s.n, s.sum = 0, 0
	}
}

func (s *intSum) Value() event.Value {
	switch {
	case s.n == 0:
		return event.OfNull()
	case s.narrow:
		return event.OfInt(int64(int32(s.sum))) //nolint:gosec // it is meant to wrap
	default:
		return event.OfInt(s.sum)
	}
}

func (s *intSum) Size() int            { return 24 }
func (s *intSum) Save(e *flow.Encoder) { e.Int(s.n); e.Int(s.sum) }
func (s *intSum) Load(d *flow.Decoder) { s.n, s.sum = d.Int(), d.Int() }

type floatSum struct {
	n      int64
	sum    exactSum
	single bool
}

func (s *floatSum) Add(_ uint64, v event.Value) {
	s.n++
	s.sum.add(scalar.FloatOf(v), 1)
}

func (s *floatSum) Remove(_ uint64, v event.Value) {
	s.sum.add(scalar.FloatOf(v), -1)
	if s.n--; s.n <= 0 {
		s.n, s.sum = 0, exactSum{}
	}
}

func (s *floatSum) Value() event.Value {
	switch {
	case s.n == 0:
		return event.OfNull()
	case s.single:
		return event.OfFloat(float64(float32(s.sum.value())))
	default:
		return event.OfFloat(s.sum.value())
	}
}

func (s *floatSum) Size() int            { return 16 + s.sum.size() }
func (s *floatSum) Save(e *flow.Encoder) { e.Int(s.n); s.sum.save(e) }
func (s *floatSum) Load(d *flow.Decoder) { s.n = d.Int(); s.sum.load(d) }

// A dynamicSum is a long while its values are whole and it fits in one, and otherwise a double.
type dynamicSum struct {
	floatSum
	doubles int64
}

func (s *dynamicSum) Add(_ uint64, v event.Value)    { s.change(v, 1) }
func (s *dynamicSum) Remove(_ uint64, v event.Value) { s.change(v, -1) }

func (s *dynamicSum) change(v event.Value, sign int64) {
	if n, whole := v.Int(); whole { // not by its spelling: under distinct, 5 may leave as 5.0
		s.sum.addInt(n, sign)
	} else {
		s.doubles += sign
		s.sum.add(scalar.FloatOf(v), sign)
	}
	if s.n += sign; s.n <= 0 {
		*s = dynamicSum{}
	}
}

func (s *dynamicSum) Value() event.Value {
	if s.n > 0 && s.doubles == 0 {
		if sum, fits := s.sum.ordinary.whole(); fits {
			return event.OfInt(sum)
		}
	}
	return s.floatSum.Value()
}

func (s *dynamicSum) Size() int            { return s.floatSum.Size() + 8 }
func (s *dynamicSum) Save(e *flow.Encoder) { s.floatSum.Save(e); e.Int(s.doubles) }
func (s *dynamicSum) Load(d *flow.Decoder) { s.floatSum.Load(d); s.doubles = d.Int() }

type mean struct{ floatSum }

func (s *mean) Value() event.Value {
	if s.n == 0 {
		return event.OfNull()
	}
	return event.OfFloat(s.sum.value() / float64(s.n))
}

// A deviation is the standard deviation of a sample. The textbook formula is safe
// here because its subtraction is exact.
type deviation struct {
	floatSum
	squares exactSum
}

func (s *deviation) Add(id uint64, v event.Value) {
	s.floatSum.Add(id, v)
	x := scalar.FloatOf(v)
	s.squares.addProduct(x, x, 1)
}

func (s *deviation) Remove(id uint64, v event.Value) {
	x := scalar.FloatOf(v)
	s.squares.addProduct(x, x, -1)
	if s.floatSum.Remove(id, v); s.n == 0 {
		s.squares = exactSum{}
	}
}

func (s *deviation) Value() event.Value {
	if s.n < 2 {
		return event.OfNull()
	}
	if !s.squares.isOrdinary() {
		return event.OfFloat(math.NaN())
	}
	n := float64(s.n)
	var spread exactSum
	for _, part := range s.squares.ordinary {
		spread.addProduct(n, part, 1)
	}
	for _, a := range s.sum.ordinary {
		for _, b := range s.sum.ordinary {
			spread.addProduct(a, b, -1)
		}
	}
	return event.OfFloat(math.Sqrt(max(spread.value(), 0) / (n * (n - 1))))
}

func (s *deviation) Size() int            { return s.floatSum.Size() + s.squares.size() }
func (s *deviation) Save(e *flow.Encoder) { s.floatSum.Save(e); s.squares.save(e) }
func (s *deviation) Load(d *flow.Decoder) { s.floatSum.Load(d); s.squares.load(d) }
