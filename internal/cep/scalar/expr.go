package scalar

import (
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/expr"
)

// An Expr is a compiled expression and its type. One goroutine uses it at a time.
//
// Its Eval needs an event only as memory for the text that it computes: any will
// do, even an empty one. Leaves find their rows in whatever they close over. A
// condition holds when its value's Bool is true, which null's is not.
type Expr struct {
	*expr.Node
	Type Type
}

// Constant returns an expression that is always v, which must be held as t says.
func Constant(t Type, v event.Value) Expr {
	return Expr{&expr.Node{Value: v, Eval: func(*event.Event) (event.Value, error) { return v, nil }}, t}
}

// Leaf returns an expression that eval computes, and that is never taken for a
// constant. Its values must be held as t says.
func Leaf(t Type, eval expr.Evaluator) Expr {
	return Expr{&expr.Node{Func: &expr.Func{Name: "leaf"}, Eval: eval, Effects: expr.Varies}, t}
}

// At returns x with another offset in the source.
func (x Expr) At(offset int) Expr {
	node := *x.Node
	node.Offset = offset
	return Expr{&node, x.Type}
}

// As returns x widened to t. The error is an [*ast.Error], if x's type is not
// assignable to t.
func (x Expr) As(t Type) (Expr, error) {
	switch {
	case x.Type == t, x.Type == Null, x.Type == Int && t == Long:
		return Expr{x.Node, t}, nil
	case !assignable(x.Type, t):
		return Expr{}, x.errorf("this is %s, where %s is wanted%s", x.Type.withArticle(), t.withArticle(), castHint(x.Type, t))
	}
	from := x.Type
	return monadic(t, x, func(_ *event.Event, v event.Value) (event.Value, error) { return widen(v, from, t) })
}

// Into returns what steps lead to within x, which must be dynamic if there are any.
func (x Expr) Into(steps []ast.Step) (_ Expr, err error) {
	for _, step := range steps {
		if x.Type != Dynamic {
			return Expr{}, ast.Errorf(step, "%s has no parts to pick from", x.Type.withArticle())
		}
		key := event.OfString(step.Name)
		if step.IsIndex {
			key = event.OfInt(int64(step.Index))
		}
		x, err = monadic(Dynamic, x, func(e *event.Event, v event.Value) (event.Value, error) { return expr.At(e, v, key), nil })
		if err != nil {
			return Expr{}, err
		}
	}
	return x, nil
}

func castHint(from, to Type) string {
	if from.IsNumber() && to.IsNumber() || to == String || from == String {
		return "; write cast(..., " + to.String() + ")"
	}
	return ""
}

// Number returns x if it is a number, and a dynamic x as a double.
func (x Expr) Number() (Expr, error) {
	switch {
	case x.Type.IsNumber():
		return x, nil
	case x.Type == Dynamic, x.Type == Null:
		return x.As(Double)
	default:
		return Expr{}, x.errorf("this is %s, where a number is wanted%s", x.Type.withArticle(), castHint(x.Type, Double))
	}
}

// Comparable gives a and b the type in which = compares them. Two of their values
// that are not null are then equal when their keys are: see [AppendKey].
func Comparable(a, b Expr) (_, _ Expr, err error) {
	both := []Expr{a, b}
	if err := alike(both); err != nil {
		return Expr{}, Expr{}, err
	}
	return both[0], both[1], nil
}

// alike converts operands, in place, to the type in which they are compared.
// A dynamic one takes the type of the others.
func alike(operands []Expr) (err error) {
	t, dynamic := Null, false
	for _, x := range operands {
		if x.Type == Dynamic {
			dynamic = true
			continue
		}
		common, ok := commonType(t, x.Type)
		if !ok && (t != Date && x.Type != Date || !readsAsDate(t) || !readsAsDate(x.Type)) {
			return x.errorf("%s cannot be compared with %s", t.withArticle(), x.Type.withArticle())
		}
		t = common
	}
	for i, x := range operands {
		switch {
		case t == Date:
			x, err = Cast(x, Date)
		case dynamic && t.IsInteger(): // neither a long nor a double holds all that may come
			x, err = dynamicNumber(x)
		case dynamic && t == Float:
			x, err = x.As(Double)
		case dynamic && t == Null:
			x, err = x.As(Dynamic)
		default:
			x, err = x.As(t)
		}
		if err != nil {
			return err
		}
		operands[i] = x
	}
	return nil
}

func readsAsDate(t Type) bool { return t == Date || t == String || t.IsInteger() }

// dynamicNumber returns x as a dynamic value that is a long or a double.
func dynamicNumber(x Expr) (Expr, error) {
	if x.Type != Dynamic {
		x, err := x.Number()
		return Expr{x.Node, Dynamic}, err
	}
	return monadic(Dynamic, x, func(_ *event.Event, v event.Value) (event.Value, error) {
		if n := number(v); !n.IsNull() {
			return n, nil
		}
		if f, ok := parseFloat(v); ok {
			return event.OfFloat(f), nil
		}
		return event.Value{}, fmt.Errorf("%s is not a number", excerpt(v))
	})
}

// call returns the expression that eval computes from args, as a constant if they all are.
func call(t Type, args []Expr, eval expr.Evaluator) (Expr, error) {
	return borrow(t, &expr.Func{MaxArgs: expr.Many, Build: func(*expr.Node) (expr.Evaluator, error) { return eval, nil }}, args...)
}

// borrow calls a function of the shared library, which must mean the same here.
func borrow(t Type, f *expr.Func, args ...Expr) (Expr, error) {
	node := &expr.Node{Func: f}
	for _, arg := range args {
		node.Args = append(node.Args, arg.Node)
	}
	x := Expr{node, t}
	if len(args) > 0 {
		node.Offset = args[0].Offset
	}
	if err := node.Compile(); err != nil {
		return Expr{}, x.errorf("%v", err)
	}
	return x, nil
}

func (x Expr) errorf(format string, args ...any) error {
	return ast.Errorf(ast.Pos(x.Offset), format, args...)
}

// monadic applies f to x, unless x is null.
func monadic(t Type, x Expr, f func(*event.Event, event.Value) (event.Value, error)) (Expr, error) {
	operand := x.Eval
	return call(t, []Expr{x}, func(e *event.Event) (event.Value, error) {
		v, err := operand(e)
		if err != nil || v.IsNull() {
			return event.OfNull(), err
		}
		return f(e, v)
	})
}

// dyadic applies f to x and y, unless either is null.
func dyadic(t Type, x, y Expr, f func(e *event.Event, a, b event.Value) (event.Value, error)) (Expr, error) {
	left, right := x.Eval, y.Eval
	return call(t, []Expr{x, y}, func(e *event.Event) (event.Value, error) {
		a, err := left(e)
		if err != nil || a.IsNull() {
			return event.OfNull(), err
		}
		b, err := right(e)
		if err != nil || b.IsNull() {
			return event.OfNull(), err
		}
		return f(e, a, b)
	})
}
