package bloblang

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A routine is a function, a method or an operator. Its arguments are evaluated
// and checked before it runs.
type routine struct {
	// on is what a method's target, which is its first argument, may be.
	on     kinds
	params []param
	// rest is what any further arguments may be.
	rest kinds
	// varies says that the arguments alone do not decide the result.
	varies bool

	// builtin names the function of package expr that does the work, once guard has passed.
	builtin string
	guard   func(c *site) error
	// Otherwise run does it, or else what prepare makes of constant arguments.
	run     runner
	prepare func(call *expr.Node) (runner, error)
}

type runner func(c *site) (event.Value, error)

type param struct {
	name  string
	kinds kinds
}

// kinds is a set of [event.Kind], with flags for how an argument is passed.
type kinds uint16

const (
	booleans kinds = 1 << event.Bool
	numbers  kinds = 1 << event.Number
	texts    kinds = 1 << event.String
	arrays   kinds = 1 << event.Array
	objects  kinds = 1 << event.Object
	values         = booleans | numbers | texts | arrays | objects
	anything       = values | 1<<event.Null | 1<<event.Missing
)

const (
	omitted kinds = 1 << (8 + iota) // it may be left out
	lazy                            // the routine evaluates it
	scoped                          // with a "this" of the routine's choice

	lambda = lazy | scoped
)

func (k kinds) has(v event.Value) bool { return k&(1<<v.Kind()) != 0 }

func describe(kind event.Kind) string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[kind]
}

// mismatch names kinds and never values, which may be private.
func mismatch(what string, want kinds, got event.Value) error {
	var names []string
	for kind := event.Bool; kind <= event.Object; kind++ {
		if want&(1<<kind) != 0 {
			names = append(names, describe(kind))
		}
	}
	cause := errNull
	if got.Kind() != event.Null {
		cause = errors.New(describe(got.Kind()))
	}
	return fmt.Errorf("%s needs %s, not %w", what, strings.Join(names, " or "), cause)
}

// A site is one call of a routine. Nothing recurses, so it can hold its own arguments.
type site struct {
	*frame
	name  string
	nodes []*expr.Node
	// args has nothing for an argument that is lazy or left out.
	args []event.Value
	// context is the "this" of a lambda.
	context *event.Value
}

func (c *site) arg(i int) string { return c.args[i].Text() }

// apply evaluates the site's lambda for v.
func (c *site) apply(v event.Value) (event.Value, error) {
	if err := c.spendBytes(0); err != nil {
		return nothing, err
	}
	*c.context = v
	return c.nodes[1].Eval(c.event)
}

func (c *site) given(i int) bool { return !c.nodes[i].IsConstant() || c.nodes[i].Value != nothing }

// call returns the node that calls r. An argument that is nil was left out.
func (p *parser) call(name string, offset int, r routine, context *event.Value, args ...*expr.Node) *expr.Node {
	var wants []kinds
	if r.on != 0 {
		wants = append(wants, r.on)
	}
	for _, param := range r.params {
		wants = append(wants, param.kinds)
	}
	wants = append(wants, slices.Repeat([]kinds{r.rest}, max(0, len(args)-len(wants)))...)
	for i := range args {
		if args[i] == nil {
			args[i], wants[i] = constant(offset, nothing), lazy
		}
	}
	c := &site{frame: p.frame, name: name, nodes: args, args: make([]event.Value, len(args)), context: context}
	n := form(name, offset, 0, nil, args...)
	if r.varies {
		n.Func.Effects |= expr.Varies
	}
	n.Func.Build = func(call *expr.Node) (_ expr.Evaluator, err error) {
		run := r.run
		if r.builtin != "" {
			run, err = c.borrow(r.builtin, r.guard)
		} else if r.prepare != nil {
			run, err = r.prepare(call)
		}
		return c.evaluator(wants, run), err
	}
	return n
}

func (c *site) evaluator(wants []kinds, run runner) expr.Evaluator {
	return func(*event.Event) (v event.Value, err error) {
		for i, want := range wants {
			if want&lazy != 0 {
				continue
			}
			if c.args[i], err = c.operand(c.nodes[i]); err != nil {
				return nothing, err
			}
			if !want.has(c.args[i]) {
				return nothing, mismatch(c.name, want, c.args[i])
			}
		}
		if v, err = run(c); err != nil {
			return nothing, err
		}
		size := c.size(v)
		if size > event.MaxSize {
			return nothing, errTooLarge
		}
		return v, c.spendBytes(size)
	}
}

// borrow runs a function of package expr on the site's arguments.
func (c *site) borrow(name string, guard func(*site) error) (runner, error) {
	call := &expr.Node{Func: expr.Builtin(name)}
	for i, n := range c.nodes {
		if !n.IsConstant() {
			n = &expr.Node{Func: n.Func, Eval: func(*event.Event) (event.Value, error) { return c.args[i], nil }}
		}
		call.Args = append(call.Args, n)
	}
	eval, err := call.Func.Build(call)
	return func(c *site) (event.Value, error) {
		if guard != nil {
			if err := guard(c); err != nil {
				return nothing, err
			}
		}
		v, err := eval(c.event)
		if err != nil {
			return nothing, err
		}
		return withinLimit(v)
	}, err
}

// withinLimit checks a result from package expr, which gives null for one that is too large.
func withinLimit(v event.Value) (event.Value, error) {
	if v.IsNull() {
		return nothing, errTooLarge
	}
	return v, nil
}

// prepared makes a routine whose argument at the given index is parsed first: at load, if it is constant.
func prepared[T any](index int, parse func(string) (T, error), run func(*site, T) (event.Value, error)) func(*expr.Node) (runner, error) {
	return func(call *expr.Node) (runner, error) {
		if arg := call.Args[index]; arg.IsConstant() && arg.Value == nothing {
			var none T
			return func(c *site) (event.Value, error) { return run(c, none) }, nil
		}
		parsed, err := expr.Prepare(call, index, parse)
		return func(c *site) (event.Value, error) {
			if !c.nodes[index].IsConstant() {
				c.work += parseWork + stepWork*len(c.arg(index))
			}
			ready, err := parsed(c.arg(index))
			if err != nil {
				return nothing, err
			}
			return run(c, ready)
		}, err
	}
}
