package cep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A guard compares a property with a constant. A tap that has guards wants only
// events that meet one of them.
type guard struct {
	property string
	value    scalar.Expr // of the tap's row
	test     guardTest
	constant event.Value
}

type guardTest uint8

const (
	equals guardTest = iota
	atLeast
	atMost
)

// A guardFinder reads conditions that have been compiled, so it adds no column to its tap.
type guardFinder struct {
	*tap
	column func(*ast.Ref) (flow.Column, bool)
}

// find returns guards of which one holds whenever the condition does, or none.
func (f guardFinder) find(condition ast.Expr) []guard {
	if lesser, greater, ok := ast.Ordering(condition); ok {
		return append(f.compare(greater, atLeast, lesser), f.compare(lesser, atMost, greater)...)
	}
	switch e := condition.(type) {
	case *ast.In:
		if !e.Not {
			return f.compare(e.X, equals, e.List...)
		}
	case *ast.Binary:
		switch e.Op { //nolint:exhaustive // the rest give no guard
		case ast.Equal:
			return append(f.compare(e.X, equals, e.Y), f.compare(e.Y, equals, e.X)...)
		case ast.And:
			return narrower(f.find(e.X), f.find(e.Y))
		case ast.Or:
			if x, y := f.find(e.X), f.find(e.Y); x != nil && y != nil {
				return append(x, y...)
			}
		}
	}
	return nil
}

// narrower prefers equalities to ranges, and otherwise the first.
func narrower(first, second []guard) []guard {
	isRange := func(g guard) bool { return g.test != equals }
	if first == nil || second != nil && slices.ContainsFunc(first, isRange) && !slices.ContainsFunc(second, isRange) {
		return second
	}
	return first
}

// compare returns a guard for each constant. They must be of one kind, since a mixed
// list is compared in a type that none of them need have.
func (f guardFinder) compare(property ast.Expr, test guardTest, constants ...ast.Expr) (guards []guard) {
	ref, _ := property.(*ast.Ref)
	for _, e := range constants {
		literal, _ := e.(*ast.Literal)
		if ref == nil || literal == nil || literal.Kind != constants[0].(*ast.Literal).Kind {
			return nil
		}
		column, ok := f.column(ref)
		if !ok {
			return nil
		}
		read := scalar.Leaf(column.Type, func(*event.Event) (event.Value, error) { return f.row[column.Index], nil })
		value, constant, err := scalar.Comparable(read, scope{st: f.st}.compile(literal))
		if err != nil || !constant.IsConstant() {
			return nil
		}
		name := fmt.Sprint(f.columns[column.Index], " as ", value.Type, " beside ", literal.Kind)
		guards = append(guards, guard{name, value, test, constant.Value})
	}
	return guards
}

// guardBy has the stream keep from s the events that cannot meet a condition.
func (s *source) guardBy(condition ast.Expr) {
	if s.tap == nil {
		return
	}
	s.tap.guards = narrower(s.tap.guards, guardFinder{s.tap, func(ref *ast.Ref) (flow.Column, bool) {
		var property scalar.Expr
		found := s.st.traced(func() { property = s.scope().compile(ref) })
		if len(found.reads) != 1 {
			return flow.Column{}, false
		}
		return flow.Column{Index: found.reads[0].column, Type: property.Type}, true
	}}.find(condition))
}

// A route finds the taps whose guards on one property an event meets, so that it does
// not meet the filters of statements that want another value. A tap goes by its
// position in the stream's list.
type route struct {
	lead  *tap
	value scalar.Expr
	all   []int
	byKey map[string][]int
	// floors and ceilings start with the easiest to meet.
	floors, ceilings []threshold
	key              []byte
}

type threshold struct {
	event.Value
	tap int
}

// arrange puts the taps in order and indexes their guards.
func (s *stream) arrange() {
	slices.SortFunc(s.taps, inTurn)
	if s.window != nil {
		slices.SortFunc(s.window.followers, func(a, b *source) int { return inTurn(a.tap, b.tap) })
		s.window.inflow.arrange()
	}
	routes := map[string]*route{}
	for at, t := range s.taps {
		if t.guards == nil {
			s.unrouted = append(s.unrouted, at)
		}
		for _, g := range t.guards {
			r := routes[g.property]
			if r == nil {
				r = &route{lead: t, value: g.value, byKey: map[string][]int{}}
				routes[g.property], s.routes = r, append(s.routes, r)
			}
			r.add(g, at)
		}
	}
	for _, r := range s.routes {
		slices.SortFunc(r.floors, func(a, b threshold) int { return r.compare(a.Value, b.Value) })
		slices.SortFunc(r.ceilings, func(a, b threshold) int { return r.compare(b.Value, a.Value) })
	}
}

// inTurn orders taps by statement, with those of a statement's subqueries first.
func inTurn(a, b *tap) int {
	return cmp.Or(cmp.Compare(a.st.Order, b.st.Order), cmp.Compare(a.turn, b.turn))
}

func (r *route) compare(a, b event.Value) int { return scalar.Compare(r.value.Type, a, b) }

func (r *route) add(g guard, tap int) {
	r.all = append(r.all, tap)
	switch g.test {
	case equals:
		key := string(scalar.AppendKey(nil, r.value.Type, g.constant))
		r.byKey[key] = append(r.byKey[key], tap)
	case atLeast:
		r.floors = append(r.floors, threshold{g.constant, tap})
	case atMost:
		r.ceilings = append(r.ceilings, threshold{g.constant, tap})
	}
}

// choose appends the taps that may want the current event, some perhaps twice.
func (r *route) choose(taps []int) []int {
	r.lead.project()
	v, err := r.value.Eval(r.lead.st.Memory)
	if err != nil {
		return append(taps, r.all...) // whose filters will say what is wrong
	}
	if v.IsNull() {
		return taps
	}
	for i := 0; i < len(r.floors) && r.compare(v, r.floors[i].Value) >= 0; i++ {
		taps = append(taps, r.floors[i].tap)
	}
	for i := 0; i < len(r.ceilings) && r.compare(v, r.ceilings[i].Value) <= 0; i++ {
		taps = append(taps, r.ceilings[i].tap)
	}
	r.key = scalar.AppendKey(r.key[:0], r.value.Type, v)
	return append(taps, r.byKey[string(r.key)]...)
}

// wanting returns, in turn, the positions of the taps that may want the current event.
func (s *stream) wanting() []int {
	s.wanted = append(s.wanted[:0], s.unrouted...)
	for _, r := range s.routes {
		s.wanted = r.choose(s.wanted)
	}
	if len(s.wanted) > len(s.unrouted) {
		slices.Sort(s.wanted)
		return slices.Compact(s.wanted)
	}
	return s.wanted
}
