package scalar

import (
	"math"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// Cast converts x as Java does, where that may lose something or fail.
func Cast(x Expr, to Type) (Expr, error) {
	from := x.Type
	if from != Dynamic && assignable(from, to) || to == Dynamic {
		return x.As(to)
	}
	if from != Dynamic && !castable(from, to) {
		return Expr{}, x.errorf("%s cannot be cast to %s", from.withArticle(), to)
	}
	return monadic(to, x, func(e *event.Event, v event.Value) (event.Value, error) { return castValue(e, v, from, to) })
}

func castable(from, to Type) bool {
	return from == String || to == String || from.IsNumber() && to.IsNumber() ||
		from == Date && to == Long || from.IsInteger() && to == Date
}

func castValue(e *event.Event, v event.Value, from, to Type) (event.Value, error) {
	if from == Dynamic {
		from = TypeOf(v)
	}
	switch {
	case to == String:
		return event.OfString(javaText(e, v, from)), nil
	case to == Date && isWhole(v): // milliseconds, where an event's field has its unit told by size
		return event.OfInt(IntOf(v)), nil
	case from == String:
		return Convert(event.OfString(strings.TrimSpace(v.Text())), to)
	case (from.IsInteger() || from == Date) && to.IsInteger():
		return ofInt(to, IntOf(v)), nil
	case from.IsNumber() && to.IsInteger():
		return event.OfInt(truncate(FloatOf(v), to)), nil
	default:
		return Convert(v, to)
	}
}

func isWhole(v event.Value) bool {
	_, whole := v.Int()
	return whole
}

// truncate drops the fraction and stops at the ends of t's range. NaN gives 0.
func truncate(f float64, t Type) int64 {
	if t == Int {
		return max(math.MinInt32, min(expr.Truncate(f), math.MaxInt32))
	}
	return expr.Truncate(f)
}

// javaText is what toString gives.
func javaText(e *event.Event, v event.Value, t Type) string {
	var room [40]byte
	switch t {
	case Double:
		return e.Keep(appendJavaFloat(room[:0], FloatOf(v), 64))
	case Float:
		return e.Keep(appendJavaFloat(room[:0], FloatOf(v), 32))
	case Date:
		return e.Keep(appendDate(room[:0], v))
	default:
		return e.Text(v)
	}
}
