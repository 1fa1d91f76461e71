package dsl

import (
	"fmt"
	"sync"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Function is a host's function, ready to be called from expressions.
type Function struct{ named func(name string) *expr.Func }

// Type lists what a host's function can take and return.
type Type interface {
	string | bool | int | int64 | float64 | time.Time | event.Value
}

// OfEvent adapts a function that is called with no arguments and sees the whole event.
func OfEvent[R Type](f func(*event.Event) (R, error)) Function {
	return fixed(0, func(e *event.Event, _ expr.Args) (event.Value, error) { return result(f(e)) })
}

// Unary adapts a function of one argument.
func Unary[A, R Type](f func(A) (R, error)) Function {
	return fixed(1, func(e *event.Event, args expr.Args) (event.Value, error) {
		a, ok := argument[A](e, args[0])
		if !ok {
			return event.OfNull(), nil
		}
		return result(f(a))
	})
}

// Binary adapts a function of two arguments.
func Binary[A, B, R Type](f func(A, B) (R, error)) Function {
	return fixed(2, func(e *event.Event, args expr.Args) (event.Value, error) {
		a, okA := argument[A](e, args[0])
		b, okB := argument[B](e, args[1])
		if !okA || !okB {
			return event.OfNull(), nil
		}
		return result(f(a, b))
	})
}

// Variadic adapts a function of any number of arguments, which must not keep the slice.
func Variadic[A, R Type](f func(...A) (R, error)) Function {
	spare := &sync.Pool{New: func() any { return new([]A) }}
	invoke := func(e *event.Event, nodes []*expr.Node) (event.Value, error) {
		args, _ := spare.Get().(*[]A)
		defer spare.Put(args)
		*args = (*args)[:0]
		for _, n := range nodes {
			v, err := n.Eval(e)
			a, ok := argument[A](e, v)
			if err != nil || !ok {
				return event.OfNull(), err
			}
			*args = append(*args, a)
		}
		return result(f(*args...))
	}
	return Function{func(name string) *expr.Func {
		return &expr.Func{Name: name, MaxArgs: expr.Many, Build: func(call *expr.Node) (expr.Evaluator, error) {
			return func(e *event.Event) (_ event.Value, err error) {
				defer blame(name, &err)
				return invoke(e, call.Args)
			}, nil
		}}
	}}
}

func fixed(arity int, f func(*event.Event, expr.Args) (event.Value, error)) Function {
	return Function{func(name string) *expr.Func {
		return expr.Fixed(name, arity, arity, event.Missing, func(e *event.Event, args expr.Args) (_ event.Value, err error) {
			defer blame(name, &err)
			return f(e, args)
		})
	}}
}

// blame, when deferred, names the function in its error or panic.
func blame(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("function %s panicked: %v", name, cause)
	} else if *err != nil {
		*err = fmt.Errorf("function %s: %w", name, *err)
	}
}

func argument[T Type](e *event.Event, v event.Value) (arg T, ok bool) {
	switch to := any(&arg).(type) {
	case *string:
		*to, ok = expr.TextOf(e, v)
	case *bool:
		*to, ok = expr.BoolOf(v)
	case *int:
		n, whole := v.Int()
		*to, ok = int(n), whole && int64(int(n)) == n
	case *int64:
		*to, ok = v.Int()
	case *float64:
		*to, ok = v.Float()
	case *time.Time:
		*to, ok = v.Time()
	case *event.Value:
		*to, ok = v, true
	}
	return arg, ok
}

func result[T Type](r T, err error) (v event.Value, _ error) {
	switch from := any(&r).(type) {
	case *string:
		v = event.OfString(*from)
	case *bool:
		v = event.OfBool(*from)
	case *int:
		v = event.OfInt(int64(*from))
	case *int64:
		v = event.OfInt(*from)
	case *float64:
		v = event.OfFloat(*from)
	case *time.Time:
		v = expr.OfTime(*from)
	case *event.Value:
		v = *from
	}
	return v, err
}
