package scalar

import (
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// mathFunctions are those of java.lang.Math, less random, which a replay could not repeat.
func mathFunctions() library {
	all := library{
		"abs": {1, 1, func(args []Expr) (Expr, error) {
			return mapNumber(args[0], func(n int64) int64 { return max(n, -n) }, math.Abs)
		}},
		"min":   {2, 2, extreme(false)},
		"max":   {2, 2, extreme(true)},
		"round": {1, 1, round},
	}
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "rint": math.RoundToEven, "signum": signum,
		"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "expm1": math.Expm1,
		"log": math.Log, "log10": log10, "log1p": math.Log1p,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan,
		"asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"toRadians": func(f float64) float64 { return f / 180 * math.Pi },
		"toDegrees": func(f float64) float64 { return f * 180 / math.Pi },
	} {
		all[name] = fixed(Double, []Type{Double}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			return event.OfFloat(f(FloatOf(args[0]))), nil
		})
	}
	for name, f := range map[string]func(a, b float64) float64{"pow": math.Pow, "atan2": math.Atan2, "hypot": math.Hypot} {
		all[name] = fixed(Double, []Type{Double, Double}, func(_ *event.Event, args expr.Args) (event.Value, error) {
			return event.OfFloat(f(FloatOf(args[0]), FloatOf(args[1]))), nil
		})
	}
	return all
}

// round takes a half upwards, where the built-in takes it away from zero. Java has
// one for floats, which gives an int and is the one that an int picks.
func round(args []Expr) (Expr, error) {
	t := Long
	if args[0].Type == Float || args[0].Type == Int {
		t = Int
	}
	return fixed(t, []Type{Double}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		f := FloatOf(args[0])
		whole := math.Floor(f)
		if f-whole >= 0.5 {
			whole++
		}
		return event.OfInt(truncate(whole, t)), nil
	}).build(args)
}

func signum(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return f
	}
	return math.Copysign(1, f)
}

// log10 is exact for powers of ten, as Java's is and Go's is not.
func log10(f float64) float64 {
	log := math.Log10(f)
	if whole := math.Round(log); math.Pow10(int(whole)) == f && f > 0 {
		return whole
	}
	return log
}

func testNaN() function {
	return fixed(Bool, []Type{Double}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		return event.OfBool(isNaN(args[0])), nil
	})
}
