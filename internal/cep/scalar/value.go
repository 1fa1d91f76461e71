package scalar

import (
	"math"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// FloatOf returns the value of any type of number.
func FloatOf(v event.Value) float64 {
	f, _ := v.Float()
	return f
}

// IntOf returns the value of an int, a long or a date.
func IntOf(v event.Value) int64 {
	n, _ := v.Int()
	return n
}

// TypeOf returns the type that a dynamic value has: a number is a long, or a
// double if it has a point or an exponent. Arrays and objects stay dynamic.
func TypeOf(v event.Value) Type {
	switch v.Kind() {
	case event.Missing, event.Null:
		return Null
	case event.Bool:
		return Bool
	case event.String:
		return String
	case event.Number:
		if n := number(v); n == event.OfInt(IntOf(n)) {
			return Long
		}
		return Double
	default:
		return Dynamic
	}
}

// Detach returns v in memory of its own, so that keeping it does not keep the
// event that it was read from.
func Detach(v event.Value) event.Value {
	switch v.Kind() {
	case event.String:
		return event.OfString(strings.Clone(v.Text()))
	case event.Number:
		if isComputed(v) {
			return v
		}
		var room [32]byte
		if n := number(v); isComputed(n) && string(n.AppendText(room[:0])) == v.Text() {
			return n
		}
		fallthrough // its digits would not come back as they are
	case event.Array, event.Object:
		copied, _ := event.OfJSON(strings.Clone(v.Text())) // it was JSON before
		return copied
	default:
		return v
	}
}

// isComputed reports whether a number is held in binary, and not as an event's digits.
func isComputed(v event.Value) bool {
	return v == event.OfFloat(FloatOf(v)) || v == event.OfInt(IntOf(v))
}

// number returns the long or double that v is or spells, or null. A whole
// number too large for a long keeps its digits.
func number(v event.Value) event.Value {
	f, ok := v.Float()
	switch {
	case !ok:
		return event.OfNull()
	case v == event.OfFloat(f), f == math.Trunc(f) && v == event.OfInt(IntOf(v)):
		return v
	case strings.ContainsAny(v.Text(), ".eE"):
		return event.OfFloat(f)
	default:
		if n, ok := v.Int(); ok {
			return event.OfInt(n)
		}
		return expr.NumberOf(v)
	}
}

func timeOf(date event.Value) time.Time { return time.UnixMilli(IntOf(date)).UTC() }
