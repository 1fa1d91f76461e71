package scalar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/shape"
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

// AppendJSON appends a value of type t as JSON. A date is RFC 3339 text, and the
// infinities and NaN are the strings that Java writes.
func AppendJSON(dst []byte, t Type, v event.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t == Date:
		return append(appendDate(append(dst, '"'), v), '"')
	case t != Float && t != Double && (t != Dynamic || v != event.OfFloat(FloatOf(v))):
		return v.AppendJSON(dst)
	}
	f := FloatOf(v)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(appendJavaFloat(append(dst, '"'), f, 64), '"')
	case t == Float:
		return strconv.AppendFloat(dst, f, 'f', -1, 32)
	default:
		return event.OfFloat(f).AppendText(dst)
	}
}

func appendDate(dst []byte, v event.Value) []byte {
	return timeOf(v).AppendFormat(dst, time.RFC3339Nano)
}

func timeOf(date event.Value) time.Time { return time.UnixMilli(IntOf(date)).UTC() }

// The first byte of a key.
const (
	keyNull = iota
	keyInteger
	keyFraction
	keyText
)

// AppendKey appends bytes that two values of type t share only if they are the
// same, as group by and distinct see it: null is the same as null. Keys may
// follow one another. To look up one side of an equality by the other, pass both
// through [Comparable] first.
func AppendKey(dst []byte, t Type, v event.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, keyNull)
	case t == String:
		return appendTextKey(dst, v.Text())
	case t.IsInteger(), t == Date:
		return binary.AppendVarint(append(dst, keyInteger), IntOf(v))
	case t.IsNumber():
		return binary.LittleEndian.AppendUint64(append(dst, keyFraction), floatKey(FloatOf(v)))
	case t == Geometry:
		if s, ok := shape.ParsePoint(v.Text()); ok {
			p, _ := s.Point()
			return AppendKey(AppendKey(dst, Double, event.OfFloat(p.X())), Double, event.OfFloat(p.Y()))
		}
	}
	if v.Kind() >= event.String {
		return appendTextKey(dst, v.Text())
	}
	var room [40]byte
	return appendTextKey(dst, appendPlain(room[:0], v))
}

func appendTextKey[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(append(dst, keyText), uint64(len(text))), text...)
}

// floatKey makes one of the two zeros, and one of the many NaNs.
func floatKey(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.Float64bits(math.NaN())
	default:
		return math.Float64bits(f)
	}
}

// appendPlain writes a dynamic value so that 5, 5.0 and "5" are alike, since
// some sources deliver every value as text.
func appendPlain(dst []byte, v event.Value) []byte {
	if v.Kind() != event.Number {
		return v.AppendText(dst)
	}
	if n, ok := v.Int(); ok {
		return strconv.AppendInt(dst, n, 10)
	}
	return number(v).AppendText(dst)
}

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

// appendJavaFloat writes f as Double.toString and Float.toString do.
func appendJavaFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0, 1e-3 <= size && size < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var room [32]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(room[:0], f, 'e', -1, bits), []byte("e"))
	dst = append(dst, digits...)
	if !bytes.Contains(digits, []byte(".")) {
		dst = append(dst, ".0"...)
	}
	dst = append(dst, 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent, "+-0")...)
}
