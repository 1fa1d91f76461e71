package expr

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/event"
)

// A Func is an operator or a function.
type Func struct {
	// Name is unique among a language's functions.
	Name             string
	MinArgs, MaxArgs int
	// Result is the kind of any result but null, or Missing if that varies.
	Result  event.Kind
	Effects Effects
	Role    Role
	// Encloses is set for a statement or bracket whose nesting the parser limits.
	// It does not count towards [MaxDepth].
	Encloses bool
	// Build returns the evaluator of a call whose arguments are compiled. It is
	// the place to Prepare constant arguments, and may add to call.Effects.
	Build func(call *Node) (Evaluator, error)
	// Operator, if set, computes the result of a call from its two arguments.
	Operator Operator
}

// An Operator is a function of two values that cannot fail.
type Operator func(e *event.Event, a, b event.Value) event.Value

// Many is the MaxArgs of a function that takes any number of arguments.
const Many = 1 << 30

// Effects say what keeps a call from being computed early or left out.
type Effects uint8

// The effects.
const (
	Varies    Effects = 1 << iota // the same arguments may give another result
	MayFail                       // it may return an error
	Catchable                     // the language can catch its error, so one from constants waits for an event
)

// A Role tells an index that a function means exactly what the built-in of that
// name does. A function that differs, if only on null, is Opaque.
type Role uint8

// The roles.
const (
	Opaque Role = iota
	And
	Or
	Not
	Equals
	Less
	AtMost
	Greater
	AtLeast
	In
	ContainsAny
	ContainsAll
	Exists
	StartsWith
	EndsWith
	Matches
)

// Builtin returns the library's function of the given name, or nil. Do not change it.
//
// Given a value that it has no use for, a built-in returns null, or false if it
// is a test. That includes dividing by zero.
func Builtin(name string) *Func { return library()[name] }

// Builtins yields the names that [Builtin] knows.
func Builtins() iter.Seq[string] { return maps.Keys(library()) }

var library = sync.OnceValue(func() map[string]*Func {
	byName := make(map[string]*Func)
	for _, f := range slices.Concat(logicFuncs(), comparisonFuncs(), numberFuncs(), textFuncs(), regexpFuncs(), listFuncs(), timeFuncs()) {
		byName[f.Name] = f
	}
	return byName
})

// Unary returns a function of one argument that cannot fail.
func Unary(name string, result event.Kind, f func(e *event.Event, a event.Value) event.Value) *Func {
	return &Func{Name: name, MinArgs: 1, MaxArgs: 1, Result: result, Build: func(call *Node) (Evaluator, error) {
		return apply(call.Args[0], f), nil
	}}
}

// Binary returns a function of two arguments that cannot fail.
func Binary(name string, result event.Kind, f Operator) *Func {
	return &Func{Name: name, MinArgs: 2, MaxArgs: 2, Result: result, Operator: f, Build: func(call *Node) (Evaluator, error) {
		left, right := call.Args[0].Eval, call.Args[1].Eval
		return func(e *event.Event) (event.Value, error) {
			a, err := left(e)
			if err != nil {
				return a, err
			}
			b, err := right(e)
			if err != nil {
				return b, err
			}
			return f(e, a, b), nil
		}, nil
	}}
}

// Args holds the arguments of a [Fixed] function. Those left out are missing.
type Args [3]event.Value

// Fixed returns a function of up to three arguments.
func Fixed(name string, minArgs, maxArgs int, result event.Kind, f func(*event.Event, Args) (event.Value, error)) *Func {
	return &Func{Name: name, MinArgs: minArgs, MaxArgs: maxArgs, Result: result, Build: func(call *Node) (Evaluator, error) {
		return applyAll(call.Args, f), nil
	}}
}

func apply(arg *Node, f func(*event.Event, event.Value) event.Value) Evaluator {
	return func(e *event.Event) (event.Value, error) {
		v, err := arg.Eval(e)
		if err != nil {
			return v, err
		}
		return f(e, v), nil
	}
}

func applyAll(args []*Node, f func(*event.Event, Args) (event.Value, error)) Evaluator {
	return func(e *event.Event) (_ event.Value, err error) {
		var values Args
		for i, arg := range args {
			if values[i], err = arg.Eval(e); err != nil {
				return event.Value{}, err
			}
		}
		return f(e, values)
	}
}

func (f *Func) as(role Role) *Func {
	f.Role = role
	return f
}

func (f *Func) checkArity(given int) error {
	if f.MinArgs <= given && given <= f.MaxArgs {
		return nil
	}
	want, last := fmt.Sprint(f.MinArgs), f.MinArgs
	switch {
	case f.MaxArgs == Many:
		want = "at least " + want
	case f.MaxArgs > f.MinArgs:
		want, last = fmt.Sprintf("%d to %d", f.MinArgs, f.MaxArgs), f.MaxArgs
	}
	if last == 1 {
		return fmt.Errorf("%s takes %s argument, not %d", f.Name, want, given)
	}
	return fmt.Errorf("%s takes %s arguments, not %d", f.Name, want, given)
}
