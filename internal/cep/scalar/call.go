package scalar

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/expr"
)

// A function is also a method, whose receiver is its first argument.
type function struct {
	least, most int
	build       func(args []Expr) (Expr, error)
}

// A library holds functions by name.
type library map[string]function

// fixed returns a function of up to three arguments that is null if any of them is.
func fixed(result Type, params []Type, f func(*event.Event, expr.Args) (event.Value, error)) function {
	return function{len(params), len(params), func(args []Expr) (_ Expr, err error) {
		for i, arg := range args {
			if args[i], err = arg.As(params[i]); err != nil {
				return Expr{}, err
			}
		}
		return call(result, args, func(e *event.Event) (event.Value, error) {
			values, ok, err := evalAll(e, args)
			if !ok {
				return event.OfNull(), err
			}
			return f(e, values)
		})
	}}
}

// optional lets the last argument be left out, when it is missing.
func (f function) optional() function {
	f.least--
	return f
}

// evalAll reports false at the first null or error.
func evalAll(e *event.Event, args []Expr) (values expr.Args, ok bool, err error) {
	for i, arg := range args {
		if values[i], err = arg.Eval(e); err != nil || values[i].IsNull() {
			return values, false, err
		}
	}
	return values, true, nil
}

// resolversOwn are the functions that only a Resolver can supply.
var resolversOwn = []string{
	"avg", "count", "current_timestamp", "first", "firstever", "last", "lastever",
	"median", "prev", "prevcount", "prevtail", "prior", "stddev", "sum",
}

func functions() library {
	all := shapeFunctions()
	all["coalesce"] = function{2, expr.Many, coalesce}
	all["min"] = function{2, expr.Many, extreme(false)}
	all["max"] = function{2, expr.Many, extreme(true)}
	return all
}

// methods returns those of a type. A dynamic value is converted for the one that is called.
func methods(t Type) library {
	all := make(library)
	if t == Geometry || t == Dynamic {
		maps.Copy(all, shapeMethods())
	}
	if t == Date || t == Long || t == Dynamic {
		maps.Copy(all, dateMethods())
	}
	if t == String || t == Dynamic {
		maps.Copy(all, textMethods())
	}
	if t.IsNumber() || t == Dynamic {
		all["intValue"], all["longValue"] = casting(Int), casting(Long)
		all["floatValue"], all["doubleValue"] = casting(Float), casting(Double)
	}
	if t == Dynamic {
		all["contains"] = function{2, 2, dynamicContains}
	}
	all["toString"] = casting(String)
	all["equals"] = function{2, 2, func(args []Expr) (Expr, error) { return equality(args[0], args[1], true) }}
	return all
}

func casting(t Type) function {
	return function{1, 1, func(args []Expr) (Expr, error) { return Cast(args[0], t) }}
}

func (c compiler) call(e *ast.Call) (Expr, error) {
	f, args, err := c.callee(e)
	if err != nil {
		return Expr{}, err
	}
	if e.Distinct {
		return Expr{}, ast.Errorf(e, "%s is not an aggregate, so it cannot take distinct", e.Name)
	}
	receivers, written := len(args), e.Args
	if len(written) == 1 && strings.EqualFold(e.Name, "polygon") {
		if list, ok := written[0].(*ast.Array); ok {
			written = list.Items
		}
	}
	if given := receivers + len(written); given < f.least || given > f.most {
		return Expr{}, ast.Errorf(e, "%s takes %s, not %d", e.Name, f.arity(receivers), len(written))
	}
	for _, arg := range written {
		var x Expr
		if p, ok := arg.(*ast.Period); ok && receivers > 0 { // the methods of dates count milliseconds
			x, err = c.period(p, time.Millisecond)
		} else {
			x, err = c.compile(arg)
		}
		if err != nil {
			return Expr{}, err
		}
		args = append(args, x.At(arg.Offset()))
	}
	return f.build(args)
}

// callee finds what e calls, and compiles the receiver of a method.
func (c compiler) callee(e *ast.Call) (f function, receiver []Expr, err error) {
	if e.Receiver == nil {
		name, all := strings.ToLower(e.Name), functions()
		f, ok := all[name]
		switch {
		case slices.Contains(resolversOwn, name), len(e.Args) == 1 && (name == "min" || name == "max"):
			return f, nil, ast.Errorf(e, "%s cannot be used here", name)
		case ok:
			return f, nil, nil
		}
		if _, ok := mathFunctions()[name]; ok {
			return f, nil, ast.Errorf(e, "the function %s is not supported; did you mean \"Math.%s\"?", e.Name, name)
		}
		known := slices.AppendSeq(slices.Clone(resolversOwn), maps.Keys(all))
		return f, nil, ast.Errorf(e, "the function %s is not supported%s", e.Name, check.Suggest(name, slices.Values(known)))
	}
	owner := javaName(e.Receiver)
	if owner == "System" {
		return f, nil, ast.Errorf(e, "System.%s is not supported; the time is current_timestamp", e.Name)
	}
	all := staticMethods(owner)
	if all == nil {
		if receiver, err = c.compileAll(e.Receiver); err != nil {
			return f, nil, err
		}
		owner, all = receiver[0].Type.withArticle(), methods(receiver[0].Type)
	}
	f, ok := all[e.Name]
	if !ok {
		return f, nil, ast.Errorf(e, "%s has no method %s%s", owner, e.Name, check.Suggest(e.Name, maps.Keys(all)))
	}
	return f, receiver, nil
}

func (f function) arity(receivers int) string {
	switch least, most := f.least-receivers, f.most-receivers; {
	case f.most == expr.Many:
		return fmt.Sprintf("at least %d arguments", least)
	case least < most:
		return fmt.Sprintf("%d or %d arguments", least, most)
	case least == 1:
		return "1 argument"
	default:
		return fmt.Sprintf("%d arguments", least)
	}
}
