package index

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// An analyzer turns trees into guards, giving equal things one identity.
type analyzer struct {
	subjects map[string]*subject
	clauses  map[clause]*guard
	atoms    map[question]*guard
	frames   map[string]*frame
	fold     func(*event.Event, string) string
	key      []byte
	scratch  event.Event
}

type clause struct {
	key  string
	want bool
}

func newAnalyzer(rules int) *analyzer {
	return &analyzer{
		subjects: map[string]*subject{},
		clauses:  make(map[clause]*guard, rules),
		atoms:    make(map[question]*guard, rules),
		frames:   map[string]*frame{},
		fold:     expr.RuneMapper(fold),
	}
}

// guard returns the guard for n having the truth want, pushing negation down to the clauses.
func (a *analyzer) guard(n *expr.Node, want bool) *guard {
	switch role := n.Role(); {
	case n.IsConstant() && expr.Truthy(n.Value) == want:
		return nil
	case n.IsConstant():
		return anyOf()
	case role == expr.Not:
		return a.guard(n.Args[0], !want)
	case role == expr.And || role == expr.Or:
		parts := make([]*guard, len(n.Args))
		for i, arg := range n.Args {
			parts[i] = a.guard(arg, want)
		}
		if (role == expr.And) == want {
			return a.conjunction(parts)
		}
		return anyOf(parts...)
	case role == expr.Equals:
		if tested, v, _ := operands(n); tested != nil && tested.Kind() == event.Bool && v.Kind() == event.Bool {
			return a.guard(tested, want == v.Bool())
		}
	}
	if n.Effects&expr.MayFail != 0 {
		return nil
	}
	a.key = n.AppendKey(a.key[:0])
	g := a.clauses[clause{string(a.key), want}]
	if g == nil {
		c := clause{string(a.key), want}
		g = a.clause(n, want)
		a.clauses[c] = g
	}
	return g
}

// conjunction is allOf, with the ranges of each subject made into one.
func (a *analyzer) conjunction(parts []*guard) *guard {
	flat := make([]*guard, 0, len(parts))
	for _, g := range parts {
		if g != nil && g.same == nil && g.check == nil && g.atom == nil && !g.any {
			flat = append(flat, g.parts...)
		} else if g != nil {
			flat = append(flat, g)
		}
	}
	first := map[scale]int{}
	for i, g := range flat {
		if g.span == nil {
			continue
		}
		if at, ok := first[g.span.scale]; ok {
			flat[at], flat[i] = a.narrow(flat[at], g), nil
		} else {
			first[g.span.scale] = i
		}
	}
	return allOf(flat...)
}

func (a *analyzer) clause(n *expr.Node, want bool) *guard {
	tested, v, swapped := operands(n)
	if n.Role() == expr.Matches && tested != nil && !swapped && want {
		return a.pattern(n, tested, v.Text())
	}
	g, exact := a.restate(n, want)
	switch {
	case !exact:
		return allOf(g, a.whole(n, want))
	case g.size > fewRules || slices.ContainsFunc(g.parts, needsTable):
		g.check, g.negated = a.check(n), !want
	}
	return g
}

func needsTable(g *guard) bool { return g.atom == nil || g.atom.test.operator() == nil }

// whole returns the atom that is all of a clause, which only rules with that very clause share.
func (a *analyzer) whole(n *expr.Node, want bool) *guard {
	q := question{subject: a.subject(n), test: falsy}
	if want {
		q.test = truthy
	}
	return &guard{check: a.check(n), negated: !want, atom: a.ask(q).atom, size: 1}
}

func (a *analyzer) check(n *expr.Node) *check {
	if tested, v, swapped := operands(n); tested != nil && n.Func.Operator != nil && v.Len() <= fewRules {
		return &check{subject: a.subject(tested), operator: n.Func.Operator, constant: constant{Value: v}, swapped: swapped}
	}
	return &check{subject: &subject{eval: n.Eval}}
}

// restate returns atoms that follow from a clause, and whether they amount to it.
func (a *analyzer) restate(n *expr.Node, want bool) (g *guard, exact bool) {
	tested, v, swapped := operands(n)
	role := n.Role()
	switch {
	case tested == nil:
	case expr.Less <= role && role <= expr.AtLeast:
		return a.ordering(a.subject(tested), role, v, swapped, want)
	case !want:
	case role == expr.Equals:
		return anyOf(a.about(a.subject(tested), equals, v)), true
	case role == expr.In && swapped:
		return a.containing(a.subject(tested), v), true
	case swapped:
	case role == expr.StartsWith:
		return anyOf(a.aboutEach(a.subject(tested), hasPrefix, v)...), true
	case role == expr.EndsWith:
		return anyOf(a.aboutEach(a.subject(tested), hasSuffix, v)...), true
	case v.Kind() != event.Array:
	case role == expr.In:
		return anyOf(a.aboutEach(a.subject(tested), equals, v)...), true
	case role == expr.ContainsAny || role == expr.ContainsAll:
		var parts []*guard
		s := a.subject(tested)
		for element := range v.Elements() {
			parts = append(parts, a.containing(s, element))
		}
		if role == expr.ContainsAny {
			return anyOf(parts...), true
		}
		return allOf(parts...), false
	}
	return nil, false
}

// operands splits a call of two arguments, one of them constant. Swapped says
// that the constant is the first. For anything else, tested is nil.
func operands(n *expr.Node) (tested *expr.Node, v event.Value, swapped bool) {
	switch {
	case len(n.Args) != 2:
	case n.Args[1].IsConstant():
		return n.Args[0], n.Args[1].Value, false
	case n.Args[0].IsConstant():
		return n.Args[1], n.Args[0].Value, true
	}
	return nil, event.Value{}, false
}

func (a *analyzer) containing(s *subject, v event.Value) *guard {
	return anyOf(a.about(s, hasElement, v), a.about(s, hasKey, v), a.about(s, hasPiece, v))
}

// aboutEach asks about each element of v, or about v if it is not an array.
func (a *analyzer) aboutEach(s *subject, t test, v event.Value) (parts []*guard) {
	if v.Kind() != event.Array {
		return []*guard{a.about(s, t, v)}
	}
	for element := range v.Elements() {
		parts = append(parts, a.about(s, t, element))
	}
	return parts
}

func (a *analyzer) about(s *subject, t test, v event.Value) *guard {
	if t != equals && t != hasElement {
		text, ok := expr.TextOf(&a.scratch, v)
		if !ok {
			return anyOf()
		}
		v = event.OfString(text)
	}
	return a.ask(question{subject: s, test: t, low: bound{value: v}})
}

func (a *analyzer) ask(q question) *guard {
	g := a.atoms[q]
	if g == nil {
		g = &guard{atom: &atom{question: q}, size: 1}
		a.atoms[q] = g
	}
	return g
}

func (a *analyzer) subject(n *expr.Node) *subject {
	a.key = n.AppendKey(a.key[:0])
	s := a.subjects[string(a.key)]
	if s == nil {
		s = &subject{eval: n.Eval}
		paths := slices.CompactFunc(appendPaths(nil, n), func(p, q *event.Path) bool { return p.String() == q.String() })
		if len(paths) == 1 && n.Effects == 0 {
			s.path = paths[0]
		}
		a.subjects[string(a.key)] = s
	}
	return s
}

func appendPaths(dst []*event.Path, n *expr.Node) []*event.Path {
	if n.Path != nil {
		return append(dst, n.Path)
	}
	for _, arg := range n.Args {
		dst = appendPaths(dst, arg)
	}
	return dst
}
