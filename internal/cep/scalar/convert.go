package scalar

import (
	"fmt"
	"math"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/prose"
)

// Convert returns a value from JSON as one of type t. Text that spells a number
// or a boolean is taken for it, and a number or boolean is taken for its text;
// nothing is cut off. The result may point into v's memory: see [Detach].
func Convert(v event.Value, t Type) (event.Value, error) {
	if v.IsNull() {
		return event.OfNull(), nil
	}
	switch t {
	case Dynamic:
		return v, nil
	case String:
		if v.Kind() == event.String {
			return v, nil
		} else if v.Kind() < event.Array {
			return event.OfString(v.Text()), nil
		}
	case Double, Float:
		if f, ok := parseFloat(v); ok {
			return ofFloat(t, f), nil
		}
	case Int, Long:
		if n, ok := v.Int(); ok && (t == Long || math.MinInt32 <= n && n <= math.MaxInt32) {
			return event.OfInt(n), nil
		}
	case Bool:
		if b, ok := expr.BoolOf(v); ok {
			return event.OfBool(b), nil
		}
	case Date:
		if at, ok := v.Time(); ok {
			return event.OfInt(at.UnixMilli()), nil
		}
	case Geometry:
		if _, err := parseShape(v); err != nil {
			return event.Value{}, err
		}
		return v, nil
	case Null:
	}
	return event.Value{}, mismatch(v, t)
}

func mismatch(v event.Value, want Type) error {
	return fmt.Errorf("%s is not %s", excerpt(v), want.withArticle())
}

func excerpt(v event.Value) string {
	const most = 40
	return prose.Shorten(string(AppendJSON(nil, Dynamic, v)), most)
}

func (t Type) withArticle() string {
	switch t {
	case Null:
		return "null"
	case Int:
		return "an int"
	case Dynamic:
		return "a dynamic value"
	default:
		return "a " + t.String()
	}
}

// parseFloat also reads back what AppendJSON writes for a number that is not finite.
func parseFloat(v event.Value) (float64, bool) {
	if f, ok := v.Float(); ok {
		return f, true
	}
	switch v.Text() {
	case "Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	case "NaN":
		return math.NaN(), true
	}
	return 0, false
}

// widen returns a value of one type as one of another that it is assignable
// to. Only a dynamic value can fail.
func widen(v event.Value, from, to Type) (event.Value, error) {
	switch {
	case from == to, v.IsNull():
		return v, nil
	case from == Dynamic:
		return Convert(v, to)
	case from == Date && to == Dynamic:
		return event.OfString(timeOf(v).Format(time.RFC3339Nano)), nil
	case to == Float, to == Double:
		return ofFloat(to, FloatOf(v)), nil
	default:
		return v, nil
	}
}

func ofFloat(t Type, f float64) event.Value {
	if t == Float {
		f = float64(float32(f))
	}
	return event.OfFloat(f)
}

func ofInt(t Type, n int64) event.Value {
	if t == Int {
		n = int64(int32(n)) //nolint:gosec // Java's ints wrap
	}
	return event.OfInt(n)
}
