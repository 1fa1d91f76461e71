package scalar

import (
	"errors"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/expr"
)

var operators = map[ast.Op]expr.Arithmetic{
	ast.Add: expr.Sum, ast.Sub: expr.Difference, ast.Mul: expr.Product, ast.Div: expr.Quotient, ast.Mod: expr.Remainder,
}

var errModuloZero = errors.New("a whole number has no remainder when divided by zero")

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

// arithmetic adds Java's rules to the shared operators: operands widen to one type,
// and whole numbers wrap around within it. For Siddhi's own, see [ast.Binary].
func arithmetic(name ast.Op, siddhi bool, x, y Expr) (_ Expr, err error) {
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
	both, op := []Expr{x, y}, operators[name]
	t, _ := commonType(x.Type, y.Type)
	switch lesser := min(x.Type, y.Type); {
	case siddhi && max(x.Type, y.Type) == Float:
		t = Float
		if err := allAs(t, both); err != nil {
			return Expr{}, err
		}
	case name == ast.Div && !siddhi, t == Dynamic && (lesser == Float || lesser == Double):
		t = Double
	}
	integers, floats, divides, zeroIsNull := op.Integers, op.Floats, op.Divides, op.Divides && siddhi
	return dyadic(t, both[0], both[1], func(_ *event.Event, a, b event.Value) (event.Value, error) {
		t := t
		if t == Dynamic {
			t = max(TypeOf(a), TypeOf(b))
		}
		switch {
		case zeroIsNull && FloatOf(b) == 0:
			return event.OfNull(), nil
		case !t.IsInteger():
			return ofFloat(t, floats(FloatOf(a), FloatOf(b))), nil
		case divides && IntOf(b) == 0:
			return event.Value{}, errModuloZero
		default:
			n, _ := integers(IntOf(a), IntOf(b))
			return ofInt(t, n), nil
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
