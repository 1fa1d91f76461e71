package scalar

import (
	"cmp"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// Compare orders two values of type t, with null first and NaN last among
// numbers. Dynamic values that are or spell numbers come before the rest.
func Compare(t Type, a, b event.Value) int {
	switch {
	case a.IsNull() || b.IsNull():
		return compareBools(!a.IsNull(), !b.IsNull())
	case t.IsInteger(), t == Date:
		return cmp.Compare(IntOf(a), IntOf(b))
	case t.IsNumber():
		return cmp.Compare(-FloatOf(b), -FloatOf(a)) // cmp puts NaN first
	case t == Dynamic:
		return compareDynamic(a, b)
	default:
		return strings.Compare(a.Text(), b.Text())
	}
}

func compareDynamic(a, b event.Value) int {
	if order, ok := event.CompareNumbers(a, b); ok {
		return order
	}
	_, numberA := a.Float()
	_, numberB := b.Float()
	if numberA && numberB {
		return Compare(Double, a, b)
	}
	if numberA || numberB {
		return compareBools(numberB, numberA)
	}
	return Compare(String, a, b)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}
