package index

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A guard is an atom, or all or any of its parts. The nil guard always holds.
//
// A rule's guard holds exactly when the rule does, unless the rule can fail:
// then it holds at least whenever the rule holds or fails.
type guard struct {
	// same or check, if set, decides the guard. An atom with neither around it is
	// tested if that is cheap, and otherwise taken to hold, so it must be a hint:
	// something that follows from a neighbour, and is there to be filed under.
	same  *guard
	check *check
	atom  *atom
	parts []*guard
	any   bool
	// negated says that the guard holds if its check fails.
	negated bool
	// span is set if the guard is a range, which another may narrow.
	span *span
	// size counts the atoms.
	size int
}

// anyOf never holds if it has no parts.
func anyOf(parts ...*guard) *guard {
	if slices.Contains(parts, nil) {
		return nil
	}
	return &guard{parts: parts, any: true, size: sizeOf(parts)}
}

func allOf(parts ...*guard) *guard {
	switch parts = slices.DeleteFunc(parts, func(g *guard) bool { return g == nil }); len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	default:
		return &guard{parts: parts, size: sizeOf(parts)}
	}
}

func sizeOf(parts []*guard) (size int) {
	for _, part := range parts {
		size += part.size
	}
	return size
}

func (g *guard) eachAtom(visit func(*atom)) {
	if g.atom != nil {
		visit(g.atom)
	}
	for _, part := range g.parts {
		part.eachAtom(visit)
	}
}

// A subject is an expression that cannot fail, whose value atoms test.
type subject struct {
	eval expr.Evaluator
	// path is set if the value depends on one field and nothing else.
	path *event.Path
}

// A test is a way to test a subject.
type test uint8

const (
	equals test = iota
	hasElement
	hasKey
	hasPrefix
	hasSuffix
	hasPiece
	inNumbers // or text that spells one
	inBareNumbers
	inTexts
	// The rest have no operand.
	notNumeric
	notText
	notOrdered
	truthy
	falsy
)

// passes decides a test that has no operand.
func (t test) passes(v event.Value) bool {
	switch t {
	case notNumeric:
		_, numeric := v.Float()
		return !numeric
	case notText:
		return v.Kind() != event.String
	case notOrdered:
		return v.Kind() != event.String && v.Kind() != event.Number
	default:
		return expr.Truthy(v) == (t == truthy)
	}
}

// A question is a test of a subject. Its operand is low, or a range from low to high.
type question struct {
	subject   *subject
	test      test
	low, high bound
}

// An atom is a question that rules share, and the builder's notes on it.
type atom struct {
	question
	// uses counts the guards that hold the atom in the bucket being filled.
	uses int
	cost float64
	// group is 1 + the atom's position among those that rules were filed under.
	group int
}
