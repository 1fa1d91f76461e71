package scalar

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/event"
)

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
