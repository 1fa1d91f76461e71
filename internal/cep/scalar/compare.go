package scalar

import (
	"bytes"
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
)

// Equal reports whether two values of type t have the same key: see [AppendKey].
// Unlike in a condition, dynamic text equals a number only in its plain spelling: "5", not "5.0".
func Equal(t Type, a, b event.Value) bool {
	switch {
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull()
	case t == String, t == Dynamic && a.Kind() == event.String && b.Kind() == event.String:
		return a.Text() == b.Text()
	case t == Dynamic, t == Geometry:
		var roomA, roomB [64]byte
		return bytes.Equal(AppendKey(roomA[:0], t, a), AppendKey(roomB[:0], t, b))
	default:
		return Compare(t, a, b) == 0
	}
}

func equality(x, y Expr, want bool) (Expr, error) {
	x, y, err := Comparable(x, y)
	if err != nil {
		return Expr{}, err
	}
	return dyadic(Bool, x, y, func(_ *event.Event, a, b event.Value) (event.Value, error) {
		return event.OfBool(Equal(x.Type, a, b) == want), nil
	})
}

// identity is equality in which null is a value like any other.
func identity(x, y Expr, want bool) (Expr, error) {
	x, y, err := Comparable(x, y)
	if err != nil {
		return Expr{}, err
	}
	return call(Bool, []Expr{x, y}, func(e *event.Event) (event.Value, error) {
		a, err := x.Eval(e)
		if err != nil {
			return a, err
		}
		b, err := y.Eval(e)
		return event.OfBool(Equal(x.Type, a, b) == want), err
	})
}

// ordered is alike, for types that have an order.
func ordered(operands []Expr) (Type, error) {
	if err := alike(operands); err != nil {
		return Null, err
	}
	t := operands[0].Type
	if t == Bool || t == Geometry {
		return Null, operands[0].errorf("%s is neither less nor greater than another", t.withArticle())
	}
	return t, nil
}

// precedes is a < b, or a <= b, for values that are not null. With NaN it is false.
func precedes(t Type, a, b event.Value, orEqual bool) bool {
	if t == Double || t == Float {
		x, y := FloatOf(a), FloatOf(b)
		return x < y || orEqual && x == y
	}
	if t == Dynamic && (isNaN(a) || isNaN(b)) {
		return false
	}
	order := Compare(t, a, b)
	return order < 0 || orEqual && order == 0
}

func isNaN(v event.Value) bool { return v.Kind() == event.Number && math.IsNaN(FloatOf(v)) }

func ordering(op ast.Op, x, y Expr) (Expr, error) {
	both := []Expr{x, y}
	t, err := ordered(both)
	if err != nil {
		return Expr{}, err
	}
	reversed, orEqual := op == ast.Greater || op == ast.GreaterEq, op == ast.LessEq || op == ast.GreaterEq
	return dyadic(Bool, both[0], both[1], func(_ *event.Event, a, b event.Value) (event.Value, error) {
		if reversed {
			a, b = b, a
		}
		return event.OfBool(precedes(t, a, b, orEqual)), nil
	})
}

// between takes its bounds in either order. With a null it is false, negated or not.
func between(b *ast.Between, operands []Expr) (Expr, error) {
	t, err := ordered(operands)
	if err != nil {
		return Expr{}, err
	}
	return call(Bool, operands, func(e *event.Event) (event.Value, error) {
		values, ok, err := evalAll(e, operands)
		if !ok {
			return event.OfBool(false), err
		}
		v, low, high := values[0], values[1], values[2]
		if precedes(t, high, low, false) {
			low, high = high, low
		}
		inside := precedes(t, low, v, !b.OpenLow) && precedes(t, v, high, !b.OpenHigh)
		return event.OfBool(inside != b.Not), nil
	})
}

// in looks for the first operand among the rest. It is null if a null could have been the match.
func in(operands []Expr, negated bool) (Expr, error) {
	if err := alike(operands); err != nil {
		return Expr{}, err
	}
	x, t := operands[0], operands[0].Type
	constants, key := make(map[string]bool), []byte(nil)
	var others []Expr
	for _, item := range operands[1:] {
		if item.IsConstant() && !item.Value.IsNull() {
			constants[string(AppendKey(nil, t, item.Value))] = true
		} else {
			others = append(others, item)
		}
	}
	return call(Bool, operands, func(e *event.Event) (event.Value, error) {
		v, err := x.Eval(e)
		if err != nil || v.IsNull() {
			return event.OfNull(), err
		}
		if key = AppendKey(key[:0], t, v); constants[string(key)] {
			return event.OfBool(!negated), nil
		}
		otherwise := event.OfBool(negated)
		for _, item := range others {
			switch candidate, err := item.Eval(e); {
			case err != nil:
				return candidate, err
			case candidate.IsNull():
				otherwise = event.OfNull()
			case Equal(t, v, candidate):
				return event.OfBool(!negated), nil
			}
		}
		return otherwise, nil
	})
}

// extreme is min or max of several arguments, and null if any is. A condition's skips what is no number.
func extreme(greatest bool) func([]Expr) (Expr, error) {
	return func(args []Expr) (best Expr, err error) {
		t, err := ordered(args)
		if err != nil {
			return Expr{}, err
		}
		best = args[0]
		for _, next := range args[1:] {
			best, err = dyadic(t, best, next, func(_ *event.Event, a, b event.Value) (event.Value, error) {
				if isNaN(a) || !isNaN(b) && Compare(t, a, b) > 0 == greatest {
					return a, nil
				}
				return b, nil
			})
			if err != nil {
				break
			}
		}
		return best, err
	}
}
