package scalar

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/shape"
)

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
