package index

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A check tests a subject's value or, if there is an operator, what that makes of
// the value and a constant. Among many rules, a rule's own tree is rarely in the
// cache. The subject and the operator, which rules share, are.
type check struct {
	subject  *subject
	operator expr.Operator
	constant constant
	// swapped says that the constant is the first operand.
	swapped bool
}

// A program holds what is left of every filed guard, as checks that lead to one another.
type program []step

type step struct {
	check
	ifTrue, ifFalse label
}

// A label is 1 + a step's position, or one of the outcomes.
type label int32

const (
	ruledOut label = -iota
	proven
	possible
)

// run returns the outcome that a label leads to.
func (p program) run(at label, e *event.Event) label {
	var known *subject
	var value event.Value
	for at > 0 {
		s := &p[at-1]
		if s.subject != known {
			known, value = s.subject, s.subject.value(e)
		}
		result := value
		if s.swapped {
			result = s.operator(e, s.constant.Value, value)
		} else if s.operator != nil {
			result = s.operator(e, value, s.constant.Value)
		}
		if at = s.ifFalse; expr.Truthy(result) {
			at = s.ifTrue
		}
	}
	return at
}

// A fork is a guard and where to go from it.
type fork struct {
	guard           *guard
	ifTrue, ifFalse label
}

// emit returns where the steps for f begin, adding any that the program lacks.
func (b *builder) emit(f fork) label {
	if f.guard == nil {
		return f.ifTrue
	}
	at, known := b.emitted[f]
	if !known {
		at = b.emitNew(f)
		b.emitted[f] = at
	}
	return at
}

func (b *builder) emitNew(f fork) label {
	switch g := f.guard; {
	case g.same != nil:
		return b.emit(fork{g.same, f.ifTrue, f.ifFalse})
	case g.check != nil && g.negated:
		return b.addStep(step{*g.check, f.ifFalse, f.ifTrue})
	case g.check != nil:
		return b.addStep(step{*g.check, f.ifTrue, f.ifFalse})
	case g.atom != nil && g.atom.test.operator() != nil:
		c := check{subject: g.atom.subject, operator: g.atom.test.operator(), constant: constant{Value: g.atom.low.value}}
		return b.addStep(step{c, f.ifTrue, f.ifFalse})
	}
	next := &f.ifTrue
	if f.guard.any {
		next = &f.ifFalse
	}
	for _, part := range slices.Backward(f.guard.parts) {
		*next = b.emit(fork{part, f.ifTrue, f.ifFalse})
	}
	return *next
}

func (b *builder) addStep(s step) label {
	b.program = append(b.program, s)
	return label(len(b.program)) //nolint:gosec // memory runs out first
}

// operator returns nil for a test that is decided only in a table.
func (t test) operator() expr.Operator {
	switch t {
	case equals:
		return func(e *event.Event, a, b event.Value) event.Value { return event.OfBool(expr.Equal(e, a, b)) }
	case hasPrefix:
		return func(e *event.Event, a, b event.Value) event.Value { return testText(e, a, b, strings.HasPrefix) }
	case hasSuffix:
		return func(e *event.Event, a, b event.Value) event.Value { return testText(e, a, b, strings.HasSuffix) }
	case hasPiece:
		return func(e *event.Event, a, b event.Value) event.Value { return testText(e, a, b, strings.Contains) }
	default:
		return nil
	}
}

func testText(e *event.Event, v, part event.Value, f func(text, part string) bool) event.Value {
	text, scalar := expr.TextOf(e, v)
	return event.OfBool(scalar && f(text, part.Text()))
}
