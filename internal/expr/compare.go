package expr

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
)

func comparisonFuncs() []*Func {
	ordering := func(name string, lowest, highest int) *Func {
		return Binary(name, event.Bool, func(_ *event.Event, a, b event.Value) event.Value {
			order, ok := Compare(a, b)
			return event.OfBool(ok && lowest <= order && order <= highest)
		})
	}
	return []*Func{
		Binary("==", event.Bool, func(e *event.Event, a, b event.Value) event.Value { return event.OfBool(Equal(e, a, b)) }).as(Equals),
		ordering("<", -1, -1).as(Less),
		ordering("<=", -1, 0).as(AtMost),
		ordering(">", 1, 1).as(Greater),
		ordering(">=", 0, 1).as(AtLeast),
	}
}

// Compare orders two strings as text, and otherwise two numbers, one of which
// may be spelled as text. It reports false for any other pair.
func Compare(a, b event.Value) (order int, ok bool) {
	if a.Kind() == event.String && b.Kind() == event.String {
		return strings.Compare(a.Text(), b.Text()), true
	}
	return event.CompareNumbers(a, b)
}

// Equal reports whether a and b are the same value. Null equals only null, which
// a missing value is. A number or boolean equals text that spells it.
func Equal(e *event.Event, a, b event.Value) bool {
	switch {
	case a.Kind() == event.String && b.Kind() == event.String:
		return a.Text() == b.Text()
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case a.Kind() == event.Bool || b.Kind() == event.Bool:
		x, okX := BoolOf(a)
		y, okY := BoolOf(b)
		return okX && okY && x == y
	case a.Kind() >= event.Array:
		return a.Kind() == b.Kind() && equalChildren(e, a, b)
	default:
		order, ok := event.CompareNumbers(a, b)
		return ok && order == 0
	}
}

// A Child is a member of an object or, with no key, an element of an array.
type Child struct {
	Key   string
	Value event.Value
}

func equalChildren(e *event.Event, a, b event.Value) bool {
	var roomA, roomB [32]Child
	return slices.EqualFunc(SortedChildren(roomA[:0], e, a), SortedChildren(roomB[:0], e, b), func(x, y Child) bool {
		return x.Key == y.Key && Equal(e, x.Value, y.Value)
	})
}

// SortedChildren fills the empty dst with an array's elements, or with an object's
// members in order of key, keeping the last of a repeated key.
func SortedChildren(dst []Child, e *event.Event, v event.Value) []Child {
	for key, value := range e.Children(v) {
		dst = append(dst, Child{key, value})
	}
	if v.Kind() == event.Array {
		return dst
	}
	slices.Reverse(dst)
	slices.SortStableFunc(dst, func(x, y Child) int { return strings.Compare(x.Key, y.Key) })
	return slices.CompactFunc(dst, func(x, y Child) bool { return x.Key == y.Key })
}
