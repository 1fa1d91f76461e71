package scalar

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/expr"
)

func not(x Expr) (Expr, error) {
	x, err := x.As(Bool)
	if err != nil {
		return Expr{}, err
	}
	return monadic(Bool, x, func(_ *event.Event, v event.Value) (event.Value, error) { return event.OfBool(!v.Bool()), nil })
}

// junction is "or" if true is decisive, and "and" if false is. Null is unknown,
// where a condition takes it for false and Bloblang for an error.
func junction(x, y Expr, decisive bool) (Expr, error) {
	both := []Expr{x, y}
	if err := allAs(Bool, both); err != nil {
		return Expr{}, err
	}
	left, right := both[0].Eval, both[1].Eval
	return call(Bool, both, func(e *event.Event) (event.Value, error) {
		a, err := left(e)
		if err != nil || !a.IsNull() && a.Bool() == decisive {
			return a, err
		}
		b, err := right(e)
		if err != nil || b.IsNull() || b.Bool() == decisive {
			return b, err
		}
		return a, nil
	})
}

// choice compiles a case. Its value is compiled once and computed once, however
// many arms there are, and matches null to null.
func (c compiler) choice(e *ast.Case) (Expr, error) {
	parts, err := c.compileAll(ast.Operands(e)...)
	if err != nil {
		return Expr{}, err
	}
	tests := []Expr{Constant(Bool, event.OfBool(true))}
	if e.Value != nil {
		tests[0], parts = parts[0], parts[1:]
	}
	var results []Expr
	for ; len(parts) > 1; parts = parts[2:] {
		tests, results = append(tests, parts[0]), append(results, parts[1])
	}
	if e.Else == nil {
		parts = []Expr{Constant(Null, event.OfNull())}
	}
	results = append(results, parts[0])
	if e.Value == nil {
		err = allAs(Bool, tests)
	} else {
		err = alike(tests)
	}
	if err != nil {
		return Expr{}, err
	}
	t, err := unify(results)
	if err != nil {
		return Expr{}, err
	}
	return call(t, slices.Concat(tests, results), func(e *event.Event) (event.Value, error) {
		want, err := tests[0].Eval(e)
		if err != nil {
			return want, err
		}
		for i, test := range tests[1:] {
			if v, err := test.Eval(e); err != nil {
				return v, err
			} else if Equal(test.Type, want, v) {
				return results[i].Eval(e)
			}
		}
		return results[len(results)-1].Eval(e)
	})
}

func coalesce(alternatives []Expr) (Expr, error) {
	t, err := unify(alternatives)
	if err != nil {
		return Expr{}, err
	}
	return borrow(t, expr.Builtin("coalesce"), alternatives...)
}
