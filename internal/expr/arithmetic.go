package expr

import (
	"math"
	"math/bits"

	"github.com/tocsin/tocsin/event"
)

// An Arithmetic is an operator on two numbers. What null, text, overflow and a
// divisor of zero come to is for each language to say.
type Arithmetic struct {
	// Integers wraps around and drops a fraction, and reports whether it did neither.
	// With a divisor of zero it gives 0 and false.
	Integers func(x, y int64) (n int64, exact bool)
	Floats   func(x, y float64) float64
	Divides  bool
}

// The operators. A remainder has the sign of what is divided.
var (
	Sum = Arithmetic{
		Integers: func(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) },
		Floats:   func(x, y float64) float64 { return x + y },
	}
	Difference = Arithmetic{
		Integers: func(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) },
		Floats:   func(x, y float64) float64 { return x - y },
	}
	Product   = Arithmetic{Integers: product, Floats: func(x, y float64) float64 { return x * y }}
	Quotient  = Arithmetic{Integers: quotient, Floats: func(x, y float64) float64 { return x / y }, Divides: true}
	Remainder = Arithmetic{Integers: remainder, Floats: math.Mod, Divides: true}
)

// product is exact if the upper half of all 128 bits only repeats the sign.
func product(x, y int64) (int64, bool) {
	unsigned, _ := bits.Mul64(uint64(x), uint64(y)) //nolint:gosec // the signs are put back below
	upper := int64(unsigned) - x>>63&y - y>>63&x    //nolint:gosec // see above
	return x * y, upper == x*y>>63
}

func quotient(x, y int64) (int64, bool) {
	if y == 0 {
		return 0, false
	}
	return x / y, x%y == 0 && (x != math.MinInt64 || y != -1)
}

func remainder(x, y int64) (int64, bool) {
	if y == 0 {
		return 0, false
	}
	return x % y, true
}

// Truncate drops f's fraction, and stops at the ends of the range. NaN gives 0.
func Truncate(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= math.MaxInt64:
		return math.MaxInt64
	default:
		return int64(max(f, math.MinInt64))
	}
}

// The built-ins.
var (
	// Add is the operator +.
	Add      = Sum.builtin()
	subtract = Difference.builtin()
	modulo   = Arithmetic{
		Integers: func(x, y int64) (int64, bool) {
			n, exact := remainder(x, y)
			return signedLike(n, y), exact
		},
		Floats: func(x, y float64) float64 { return signedLike(math.Mod(x, y), y) },
	}.builtin()
)

// builtin uses integers while they are exact, and otherwise floats. An operand that
// neither is nor spells a number, or a result that is not finite, gives null.
func (op Arithmetic) builtin() Operator {
	integers, floats := op.Integers, op.Floats
	return func(_ *event.Event, a, b event.Value) event.Value {
		if x, ok := a.Int(); ok {
			if y, ok := b.Int(); ok {
				if n, exact := integers(x, y); exact {
					return event.OfInt(n)
				}
			}
		}
		x, okX := a.Float()
		y, okY := b.Float()
		if !okX || !okY {
			return event.OfNull()
		}
		return finite(floats(x, y))
	}
}

// signedLike gives a remainder the sign of its divisor, as Python does.
func signedLike[T int64 | float64](remainder, divisor T) T {
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		return remainder + divisor
	}
	return remainder
}
