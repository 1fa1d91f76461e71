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

// A guard compares a property with constants. A tap that has guards wants only
// events that meet one of them.
type guard struct {
	property string
	value    scalar.Expr // of the tap's row
	// low and high are the ends of a range, or null where it has none. An equality has only low.
	low, high event.Value
	isRange   bool
}

// A guardFinder reads conditions that have been compiled, so it adds no column to its tap.
type guardFinder struct {
	*tap
	column func(*ast.Ref) (flow.Column, bool)
}

// find returns guards of which one holds whenever the condition does, or none.
func (f guardFinder) find(condition ast.Expr) []guard {
	if lesser, greater, ok := ast.Ordering(condition); ok {
		for _, g := range f.equal(greater, lesser) {
			return []guard{g.within(g.low, event.OfNull())}
		}
		for _, g := range f.equal(lesser, greater) {
			return []guard{g.within(event.OfNull(), g.low)}
		}
	}
	switch e := condition.(type) {
	case *ast.Between:
		if ends := f.equal(e.X, e.Low, e.High); ends != nil && !e.Not {
			slices.SortFunc(ends, func(a, b guard) int { return scalar.Compare(a.value.Type, a.low, b.low) })
			return []guard{ends[0].within(ends[0].low, ends[1].low)}
		}
	case *ast.In:
		if !e.Not {
			return f.equal(e.X, e.List...)
		}
	case *ast.Binary:
		switch e.Op { //nolint:exhaustive // the rest give no guard
		case ast.Equal:
			return append(f.equal(e.X, e.Y), f.equal(e.Y, e.X)...)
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

func (g guard) within(low, high event.Value) guard {
	g.low, g.high, g.isRange = low, high, true
	return g
}

// narrower returns guards for two conditions that both hold. It prefers equalities
// to ranges, and otherwise the first.
func narrower(first, second []guard) []guard {
	hasRange := func(guards []guard) bool { return slices.ContainsFunc(guards, func(g guard) bool { return g.isRange }) }
	switch {
	case first == nil, second != nil && hasRange(first) && !hasRange(second):
		return second
	case len(first) == 1 && len(second) == 1 && first[0].isRange && first[0].property == second[0].property:
		g := first[0]
		if g.low.IsNull() {
			g.low = second[0].low
		}
		if g.high.IsNull() {
			g.high = second[0].high
		}
		return []guard{g}
	default:
		return first
	}
}

// equal returns a guard for each constant. They must all be compared in one type,
// or else the list as a whole would be in a type that some of them are not.
func (f guardFinder) equal(property ast.Expr, constants ...ast.Expr) (guards []guard) {
	ref, _ := property.(*ast.Ref)
	for _, e := range constants {
		literal, _ := e.(*ast.Literal)
		if ref == nil || literal == nil || literal.Kind == ast.Null {
			return nil
		}
		column, ok := f.column(ref)
		if !ok {
			return nil
		}
		read := scalar.Leaf(column.Type, func(*event.Event) (event.Value, error) { return f.row[column.Index], nil })
		value, constant, err := scalar.Comparable(read, scope{st: f.st}.compile(literal))
		name := fmt.Sprint(f.columns[column.Index], " as ", value.Type)
		if err != nil || !constant.IsConstant() || guards != nil && name != guards[0].property {
			return nil
		}
		guards = append(guards, guard{property: name, value: value, low: constant.Value})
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
	// spans is in order of low. It is searched as a tree, whose root is the one in the middle.
	spans []span
	key   []byte
}

type span struct {
	low, high event.Value
	tap       int
	// reach is the greatest high in the tree that it is the root of.
	reach event.Value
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
		if len(r.spans) > 0 {
			slices.SortFunc(r.spans, func(a, b span) int { return r.compare(a.low, b.low) })
			r.measure(r.spans)
		}
	}
}

// inTurn orders taps by statement, with those of a statement's subqueries first.
func inTurn(a, b *tap) int {
	return cmp.Or(cmp.Compare(a.st.Order, b.st.Order), cmp.Compare(a.turn, b.turn))
}

func (r *route) compare(a, b event.Value) int { return scalar.Compare(r.value.Type, a, b) }

func (r *route) add(g guard, tap int) {
	if r.all = append(r.all, tap); g.isRange {
		r.spans = append(r.spans, span{low: g.low, high: g.high, tap: tap})
		return
	}
	key := string(scalar.AppendKey(nil, r.value.Type, g.low))
	r.byKey[key] = append(r.byKey[key], tap)
}

// isPast reports whether v is over an upper end. Null is no end, and nothing else is as high.
func (r *route) isPast(v, end event.Value) bool {
	return !end.IsNull() && (v.IsNull() || r.compare(v, end) > 0)
}

// measure sets the reach of each span, and returns the greatest.
func (r *route) measure(spans []span) event.Value {
	middle := len(spans) / 2
	root := &spans[middle]
	root.reach = root.high
	for _, half := range [][]span{spans[:middle], spans[middle+1:]} {
		if len(half) == 0 {
			continue
		}
		if reach := r.measure(half); r.isPast(reach, root.reach) {
			root.reach = reach
		}
	}
	return root.reach
}

// around appends the taps of the spans that v is in.
func (r *route) around(taps []int, v event.Value, spans []span) []int {
	middle := len(spans) / 2
	if len(spans) == 0 || r.isPast(v, spans[middle].reach) {
		return taps
	}
	taps = r.around(taps, v, spans[:middle])
	if root := &spans[middle]; r.compare(v, root.low) < 0 {
		return taps
	} else if !r.isPast(v, root.high) {
		taps = append(taps, root.tap)
	}
	return r.around(taps, v, spans[middle+1:])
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
	r.key = scalar.AppendKey(r.key[:0], r.value.Type, v)
	return append(r.around(taps, v, r.spans), r.byKey[string(r.key)]...)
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
