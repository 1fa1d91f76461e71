package scalar

import (
	"errors"
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
)

// An operator has no form for integers if its result is always a double.
type operator struct {
	integers func(a, b int64) int64
	floats   func(a, b float64) float64
	byZero   error // of whole numbers, if it divides
}

var operators = map[ast.Op]operator{
	ast.Add:      {integers: func(a, b int64) int64 { return a + b }, floats: func(a, b float64) float64 { return a + b }},
	ast.Sub:      {integers: func(a, b int64) int64 { return a - b }, floats: func(a, b float64) float64 { return a - b }},
	ast.Mul:      {integers: func(a, b int64) int64 { return a * b }, floats: func(a, b float64) float64 { return a * b }},
	ast.Mod:      {integers: func(a, b int64) int64 { return a % b }, floats: math.Mod, byZero: errModuloZero},
	ast.Quotient: {integers: func(a, b int64) int64 { return a / b }, floats: func(a, b float64) float64 { return a / b }, byZero: errDivideZero},
	ast.Div:      {floats: func(a, b float64) float64 { return a / b }},
}

var (
	errModuloZero = errors.New("a whole number has no remainder when divided by zero")
	errDivideZero = errors.New("a whole number cannot be divided by zero")
)

// Numeric returns x as a number, which stays dynamic if it is.
func Numeric(x Expr) (Expr, error) {
	switch x.Type {
	case Dynamic:
		return dynamicNumber(x)
	case Null:
		return x.As(Int)
	default:
		return x.Number()
	}
}

func arithmetic(op operator, x, y Expr) (_ Expr, err error) {
	if x.Type == String || y.Type == String {
		if y.Type == String && x.Type != String {
			x = y
		}
		return Expr{}, x.errorf("this is a string, where a number is wanted; join text with ||, or write cast(..., double)")
	}
	if x, err = Numeric(x); err != nil {
		return Expr{}, err
	}
	if y, err = Numeric(y); err != nil {
		return Expr{}, err
	}
	t, _ := Common(x.Type, y.Type)
	if lesser := min(x.Type, y.Type); op.integers == nil || t == Dynamic && (lesser == Float || lesser == Double) {
		t = Double
	}
	return dyadic(t, x, y, func(_ *event.Event, a, b event.Value) (event.Value, error) {
		t := t
		if t == Dynamic {
			t = max(TypeOf(a), TypeOf(b))
		}
		switch {
		case !t.IsInteger():
			return ofFloat(t, op.floats(FloatOf(a), FloatOf(b))), nil
		case op.byZero != nil && IntOf(b) == 0:
			return event.Value{}, op.byZero
		default:
			return ofInt(t, op.integers(IntOf(a), IntOf(b))), nil
		}
	})
}

// mapNumber returns a function whose result has the type of its argument.
func mapNumber(x Expr, integer func(int64) int64, float func(float64) float64) (Expr, error) {
	x, err := Numeric(x)
	if err != nil {
		return Expr{}, err
	}
	return monadic(x.Type, x, func(_ *event.Event, v event.Value) (event.Value, error) {
		if x.Type.IsInteger() || x.Type == Dynamic && TypeOf(v) == Long {
			return ofInt(x.Type, integer(IntOf(v))), nil
		}
		return event.OfFloat(float(FloatOf(v))), nil
	})
}

func negate(x Expr) (Expr, error) {
	return mapNumber(x, func(n int64) int64 { return -n }, func(f float64) float64 { return -f })
}

func bitwise(op ast.Op, x, y Expr) (Expr, error) {
	t := Long
	if x.Type == Bool || y.Type == Bool {
		t = Bool
	} else if x.Type == Int && y.Type == Int {
		t = Int
	}
	both := []Expr{x, y}
	if err := allAs(t, both); err != nil {
		return Expr{}, err
	}
	return dyadic(t, both[0], both[1], func(_ *event.Event, a, b event.Value) (event.Value, error) {
		if t == Bool {
			return event.OfBool(combineBits(op, int64(compareBools(a.Bool(), false)), int64(compareBools(b.Bool(), false))) != 0), nil
		}
		return event.OfInt(combineBits(op, IntOf(a), IntOf(b))), nil
	})
}

func combineBits(op ast.Op, a, b int64) int64 {
	switch op {
	case ast.BitAnd:
		return a & b
	case ast.BitOr:
		return a | b
	default:
		return a ^ b
	}
}
