package scalar

import (
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
)

// A Resolver supplies the leaves that only a running statement knows: properties,
// variables, aggregates, prev and prior, subqueries and current_timestamp.
type Resolver interface {
	// Resolve is offered every node but Java's classes and constants, outermost
	// first, and reports false to leave it to [Compile]. It builds with [Leaf] and
	// [Constant], and may call Compile.
	Resolve(ast.Expr) (x Expr, ok bool, err error)
}

// ResolverFunc makes a function a [Resolver].
type ResolverFunc func(ast.Expr) (Expr, bool, error)

// Resolve calls f.
func (f ResolverFunc) Resolve(e ast.Expr) (Expr, bool, error) { return f(e) }

// Compile checks e's types and makes it ready to evaluate. With no resolver, it
// accepts only constants. Its own errors are [*ast.Error].
//
// An [ast.Period] is a double that counts seconds.
func Compile(e ast.Expr, r Resolver) (Expr, error) { return compiler{r}.compile(e) }

type compiler struct{ resolver Resolver }

func (c compiler) compile(e ast.Expr) (x Expr, err error) {
	x, resolved := javaConstant(javaName(e))
	if !resolved && c.resolver != nil {
		x, resolved, err = c.resolver.Resolve(e)
	}
	if err == nil && !resolved {
		x, err = c.build(e)
	}
	if err != nil {
		return Expr{}, err
	}
	return x.At(e.Offset()), nil
}

func (c compiler) compileAs(e ast.Expr, t Type) (Expr, error) {
	x, err := c.compile(e)
	if err != nil {
		return Expr{}, err
	}
	return x.As(t)
}

func (c compiler) compileAll(list ...ast.Expr) (all []Expr, err error) {
	all = make([]Expr, len(list))
	for i, e := range list {
		if all[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (c compiler) build(e ast.Expr) (Expr, error) {
	switch e := e.(type) {
	case *ast.Literal:
		return literal(e), nil
	case *ast.Case:
		return c.choice(e)
	case *ast.Call:
		return c.call(e)
	case *ast.Period:
		return c.period(e, time.Second)
	case *ast.Ref:
		return Expr{}, ast.Errorf(e, "%q is not a constant, and only constants can be used here", e.Path[0].Name)
	case *ast.Star:
		return Expr{}, ast.Errorf(e, "* cannot be used here; name a property")
	case *ast.Array:
		return Expr{}, ast.Errorf(e, "a list in braces is supported only as the points of a polygon")
	case *ast.Subquery:
		return Expr{}, ast.Errorf(e, "a subquery cannot be used here")
	}
	operands, err := c.compileAll(ast.Operands(e)...)
	if err != nil {
		return Expr{}, err
	}
	return operate(e, operands)
}

func operate(e ast.Expr, operands []Expr) (Expr, error) {
	switch e := e.(type) {
	case *ast.Unary:
		if e.Op == ast.Not {
			return not(operands[0])
		}
		return negate(operands[0])
	case *ast.Binary:
		return infix(e, operands[0], operands[1])
	case *ast.Between:
		return between(e, operands)
	case *ast.In:
		return in(operands, e.Not)
	case *ast.Like:
		return like(operands, e.Not)
	case *ast.Regexp:
		return matching(operands[0], operands[1], e.Not, wholePattern)
	case *ast.Cast:
		t, err := ParseType(e.Type.Name)
		if err != nil {
			return Expr{}, ast.Errorf(e.Type, "%v", err)
		}
		return Cast(operands[0], t)
	default:
		return Expr{}, ast.Errorf(e, "this kind of expression is not supported")
	}
}

func infix(e *ast.Binary, x, y Expr) (Expr, error) {
	switch op := e.Op; op {
	case ast.And, ast.Or:
		return junction(x, y, op == ast.Or)
	case ast.Equal, ast.NotEqual:
		return equality(x, y, op == ast.Equal)
	case ast.Is, ast.IsNot:
		return identity(x, y, op == ast.Is)
	case ast.Less, ast.LessEq, ast.Greater, ast.GreaterEq:
		return ordering(op, x, y)
	case ast.Concat:
		return concat(x, y)
	case ast.BitAnd, ast.BitOr, ast.BitXor:
		return bitwise(op, x, y)
	default:
		return arithmetic(op, e.Siddhi, x, y)
	}
}

func literal(l *ast.Literal) Expr {
	switch l.Kind {
	case ast.Bool:
		return Constant(Bool, event.OfBool(l.Bool))
	case ast.Int:
		return Constant(Int, event.OfInt(l.Int))
	case ast.Long:
		return Constant(Long, event.OfInt(l.Int))
	case ast.Float:
		return Constant(Float, ofFloat(Float, l.Float))
	case ast.Double:
		return Constant(Double, event.OfFloat(l.Float))
	case ast.String:
		return Constant(String, event.OfString(l.Text))
	default:
		return Constant(Null, event.OfNull())
	}
}

// period returns p as a double that counts units.
func (c compiler) period(p *ast.Period, unit time.Duration) (Expr, error) {
	nanos := Constant(Double, event.OfFloat(0))
	for _, part := range p.Parts {
		count, err := c.compileAs(part.Count, Double)
		if err != nil {
			return Expr{}, err
		}
		nanos, err = dyadic(Double, nanos, count, func(_ *event.Event, sum, n event.Value) (event.Value, error) {
			return event.OfFloat(FloatOf(sum) + FloatOf(n)*float64(part.Unit)), nil
		})
		if err != nil {
			return Expr{}, err
		}
	}
	return arithmetic(ast.Div, false, nanos, Constant(Long, event.OfInt(int64(unit))))
}

// allAs widens operands, in place, to t.
func allAs(t Type, operands []Expr) (err error) {
	for i, x := range operands {
		if operands[i], err = x.As(t); err != nil {
			return err
		}
	}
	return nil
}

// unify widens alternatives, in place, to the type that holds them all.
func unify(alternatives []Expr) (Type, error) {
	t := Null
	for _, x := range alternatives {
		common, ok := commonType(t, x.Type)
		if !ok {
			return Null, x.errorf("this is %s, but an earlier alternative is %s", x.Type.withArticle(), t.withArticle())
		}
		t = common
	}
	return t, allAs(t, alternatives)
}
