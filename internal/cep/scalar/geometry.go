package scalar

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/paulmach/orb"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/shape"
	"github.com/tocsin/tocsin/internal/expr"
)

func parseShape(v event.Value) (shape.Shape, error) {
	s, err := shape.Parse(v.Text())
	if err != nil {
		return s, fmt.Errorf("%w: %w", mismatch(v, Geometry), err)
	}
	return s, nil
}

func shapeFunctions() library {
	return library{
		"point":           fixed(Geometry, []Type{Double, Double}, point),
		"polygon":         {1, expr.Many, polygon},
		"geometry":        casting(Geometry),
		"distance_metres": measure(shape.Metres),
		"distance_meters": measure(shape.Metres),
	}
}

func shapeMethods() library {
	return library{
		"contains":   relation(shape.Contains),
		"within":     relation(func(a, b shape.Shape) bool { return shape.Contains(b, a) }),
		"covers":     relation(shape.Covers),
		"coveredBy":  relation(func(a, b shape.Shape) bool { return shape.Covers(b, a) }),
		"intersects": relation(shape.Intersects),
		"disjoint":   relation(func(a, b shape.Shape) bool { return !shape.Intersects(a, b) }),
		"distance":   measure(shape.Distance),
		"isWithinDistance": {3, 3, func(args []Expr) (Expr, error) {
			distance, err := measure(shape.Distance).build(args[:2])
			if err != nil {
				return Expr{}, err
			}
			return ordering(ast.LessEq, distance, args[2])
		}},
		"getX": coordinate(orb.Point.X),
		"getY": coordinate(orb.Point.Y),
	}
}

// dynamicContains is the one method that strings and shapes share. If the types do
// not tell which is meant, it is that of shapes when the values read as shapes.
func dynamicContains(args []Expr) (Expr, error) {
	switch args[1].Type {
	case Geometry:
		return relation(shape.Contains).build(args)
	case Dynamic:
	default:
		return textTest(strings.Contains).build(args)
	}
	outer, errOuter := shapeReader(args[0])
	inner, errInner := shapeReader(args[1])
	if err := cmp.Or(errOuter, errInner); err != nil {
		return Expr{}, err
	}
	return dyadic(Bool, args[0], args[1], func(_ *event.Event, x, y event.Value) (event.Value, error) {
		if x.Kind() == event.Object || strings.HasSuffix(x.Text(), ")") || strings.HasSuffix(x.Text(), "}") {
			if a, err := outer(x); err == nil {
				b, err := inner(y)
				return event.OfBool(shape.Contains(a, b)), err
			}
		}
		text, errText := Convert(x, String)
		part, errPart := Convert(y, String)
		return event.OfBool(strings.Contains(text.Text(), part.Text())), cmp.Or(errText, errPart)
	})
}

func point(e *event.Event, args expr.Args) (event.Value, error) {
	p := orb.Point{FloatOf(args[0]), FloatOf(args[1])}
	if sum := p.X() + p.Y(); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return event.Value{}, fmt.Errorf("there is no point at %v, %v", p.X(), p.Y())
	}
	var room [64]byte
	return event.OfString(e.Keep(appendPoint(room[:0], p, ", "))), nil
}

func appendPoint(dst []byte, p orb.Point, between string) []byte {
	return event.OfFloat(p.Y()).AppendText(append(event.OfFloat(p.X()).AppendText(dst), between...))
}

func pointOf(v event.Value) (orb.Point, error) {
	s, err := parseShape(v)
	p, ok := s.Point()
	if err == nil && !ok {
		err = fmt.Errorf("%s is not a point", excerpt(v))
	}
	return p, err
}

func coordinate(of func(orb.Point) float64) function {
	return fixed(Double, []Type{Geometry}, func(_ *event.Event, args expr.Args) (event.Value, error) {
		p, err := pointOf(args[0])
		return event.OfFloat(of(p)), err
	})
}

func polygon(corners []Expr) (Expr, error) {
	if err := allAs(Geometry, corners); err != nil {
		return Expr{}, err
	}
	if len(corners) < 4 {
		return Expr{}, corners[0].errorf("%v", shape.ErrShortRing)
	}
	var text []byte
	return call(Geometry, corners, func(e *event.Event) (event.Value, error) {
		text = append(text[:0], "POLYGON(("...)
		var first, last orb.Point
		for i, corner := range corners {
			v, err := corner.Eval(e)
			if err != nil || v.IsNull() {
				return v, err
			}
			if last, err = pointOf(v); err != nil {
				return event.Value{}, err
			}
			if i == 0 {
				first = last
			} else {
				text = append(text, ", "...)
			}
			text = appendPoint(text, last, " ")
		}
		if first != last {
			return event.Value{}, shape.ErrOpenRing
		}
		text = append(text, "))"...)
		return event.OfString(e.Keep(text)), nil
	})
}

func relation(holds func(a, b shape.Shape) bool) function {
	return onShapes(Bool, func(a, b shape.Shape) event.Value { return event.OfBool(holds(a, b)) })
}

func measure(distance func(a, b shape.Shape) float64) function {
	return onShapes(Double, func(a, b shape.Shape) event.Value { return event.OfFloat(distance(a, b)) })
}

func onShapes(result Type, f func(a, b shape.Shape) event.Value) function {
	return function{2, 2, func(args []Expr) (Expr, error) {
		left, err := shapeReader(args[0])
		if err != nil {
			return Expr{}, err
		}
		right, err := shapeReader(args[1])
		if err != nil {
			return Expr{}, err
		}
		return dyadic(result, args[0], args[1], func(_ *event.Event, x, y event.Value) (event.Value, error) {
			a, err := left(x)
			if err != nil {
				return event.Value{}, err
			}
			b, err := right(y)
			return f(a, b), err
		})
	}}
}

// shapeReader remembers the shapes that x gives, but not its points, which
// seldom recur and are read faster than they are looked up.
func shapeReader(x Expr) (func(event.Value) (shape.Shape, error), error) {
	if _, err := x.As(Geometry); err != nil {
		return nil, err
	}
	remembered, err := prepare(x, parseShape)
	if err != nil || x.IsConstant() {
		return remembered, err
	}
	return func(v event.Value) (shape.Shape, error) {
		if s, ok := shape.ParsePoint(v.Text()); ok {
			return s, nil
		}
		return remembered(v)
	}, nil
}
