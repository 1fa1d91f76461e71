package bloblang

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

var errDivideByZero = errors.New("cannot divide by zero")

// operators holds those that evaluate both sides. Unlike a condition's, they never read a string as a number.
var operators = sync.OnceValue(func() map[string]routine {
	binary := func(k kinds, r routine) routine {
		r.on, r.rest = k, k
		return r
	}
	all := map[string]routine{
		"+":  binary(numbers|texts, routine{run: plus}),
		"-":  binary(numbers, routine{builtin: "-"}),
		"*":  binary(numbers, routine{builtin: "*"}),
		"/":  binary(numbers, routine{builtin: "/", guard: nonZeroDivisor}),
		"%":  binary(numbers, routine{run: remainder}),
		"==": binary(anything, routine{run: equality(true)}),
		"!=": binary(anything, routine{run: equality(false)}),
	}
	for _, name := range []string{"<", "<=", ">", ">="} {
		all[name] = binary(numbers|texts, routine{builtin: name, guard: sameKinds})
	}
	return all
})

func (p *parser) operator(name string, offset int, left, right *expr.Node) *expr.Node {
	switch name {
	case "&&", "||":
		return p.junction(name, offset, left, right)
	case "|":
		return p.call(name, offset, methods()["or"], nil, left, right)
	default:
		return p.call(name, offset, operators()[name], nil, left, right)
	}
}

func sameKinds(c *site) error {
	if a, b := c.args[0].Kind(), c.args[1].Kind(); a != b {
		return fmt.Errorf("%s cannot take %s and %s; convert one with number() or string()", c.name, describe(a), describe(b))
	}
	return nil
}

func nonZeroDivisor(c *site) error {
	if !expr.Truthy(c.args[1]) {
		return errDivideByZero
	}
	return nil
}

func plus(c *site) (event.Value, error) {
	if err := sameKinds(c); err != nil {
		return nothing, err
	}
	combine := expr.Add
	if c.args[0].Kind() == event.String {
		combine = expr.Concat
	}
	return withinLimit(combine(c.event, c.args[0], c.args[1]))
}

// remainder, unlike a condition's, works on whole numbers and takes the sign of its left side.
func remainder(c *site) (event.Value, error) {
	n, ok := expr.Remainder.Integers(whole(c.args[0]), whole(c.args[1]))
	if !ok {
		return nothing, errDivideByZero
	}
	return event.OfInt(n), nil
}

// whole drops a number's fraction.
func whole(v event.Value) int64 {
	if n, ok := v.Int(); ok {
		return n
	}
	f, _ := v.Float()
	return expr.Truncate(f)
}

func equality(want bool) runner {
	return func(c *site) (event.Value, error) { return event.OfBool(c.equal(c.args[0], c.args[1]) == want), nil }
}

// equal wants the same kind on both sides, except that a boolean on the left
// takes a number as true unless it is zero.
func (f *frame) equal(a, b event.Value) bool {
	switch {
	case a.Kind() == event.Bool && b.Kind() == event.Number:
		return a.Bool() == expr.Truthy(b)
	case a.Kind() != b.Kind() || a.Kind() == event.Missing:
		return false
	case a.Kind() < event.Array:
		return expr.Equal(f.event, a, b)
	}
	return f.spend(a) == nil && f.spend(b) == nil && slices.EqualFunc(f.children(a), f.children(b), func(x, y expr.Child) bool {
		return x.Key == y.Key && f.equal(x.Value, y.Value)
	})
}
