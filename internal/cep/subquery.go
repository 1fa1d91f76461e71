package cep

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A subquery gives the values of the rows of its source that go with the outer rows.
type subquery struct {
	*source
	// admits are the conditions on its own row alone, by those that are equalities
	// with the outer rows, and rest all others.
	admits, rest []scalar.Expr
	by           equalities
	value        scalar.Expr
	having       scalar.Expr

	// rows is unused if the aggregates can be kept up to date, for each key of by.
	rows   probe
	groups *groups
	empty  *group
	// byValue has by's keys and then the value, for in.
	byValue *index
	key     []byte
}

func (sc scope) subquery(tree *ast.Subquery) scalar.Expr {
	st, query := sc.st, tree.Select
	switch {
	case len(query.GroupBy) > 0:
		st.refuse(query.GroupBy[0], "group by is not supported in a subquery; relate it to the outer row with where")
	case len(query.Columns) > 1 && tree.Kind != ast.SubqueryExists:
		st.refuse(query.Columns[1], "a subquery of more than one column is not supported")
	case query.Distinct && tree.Kind == ast.SubqueryValue:
		st.refuse(tree, "distinct is not supported in a subquery that gives a value")
	}
	outer := sc
	outer.groups = nil
	s := &subquery{source: st.newSource(query.From[0], inSubquery)}
	inner := scope{st: st, sources: []*source{s.source}, outer: &outer}
	var sought scalar.Expr
	if tree.X != nil {
		sought = sc.compile(tree.X)
	}
	found := st.traced(func() { sought = s.compile(inner, tree, sought) })
	found.reads = slices.DeleteFunc(found.reads, func(r read) bool { return r.source == s.source })
	found.varies, found.relative = true, false
	st.note(found)

	switch tree.Kind {
	case ast.SubqueryValue:
		return scalar.Leaf(s.value.Type, func(*event.Event) (event.Value, error) { return s.single() })
	case ast.SubqueryExists:
		return scalar.Leaf(scalar.Bool, func(*event.Event) (event.Value, error) { return event.OfBool(s.exists()), nil })
	default:
		return scalar.Leaf(scalar.Bool, func(memory *event.Event) (event.Value, error) {
			v, err := sought.Eval(memory)
			if err == nil {
				v, err = s.contains(v)
			}
			if err != nil || v.IsNull() {
				return event.OfNull(), err
			}
			return event.OfBool(v.Bool() == (tree.Kind == ast.SubqueryIn)), nil
		})
	}
}

// compile plans the subquery, and returns what in seeks as the type that it is compared in.
func (s *subquery) compile(sc scope, tree *ast.Subquery, sought scalar.Expr) scalar.Expr {
	st, query := s.st, tree.Select
	s.groups = newGroups(st, s.order())
	s.compileWhere(sc, query.Where)
	sc.groups = s.groups
	valueReads := st.traced(func() {
		if star, ok := query.Columns[0].Expr.(*ast.Star); !ok {
			s.value = sc.compile(query.Columns[0].Expr)
		} else if s.value = null(); tree.Kind != ast.SubqueryExists {
			s.value = s.column(nil).At(star.Offset())
		}
	})
	havingReads := st.traced(func() { s.having = sc.condition(query.Having) })
	for _, found := range []trace{valueReads, havingReads, s.groups.reads} {
		st.note(found)
	}
	if sought.Node != nil {
		if left, right, err := scalar.Comparable(sought, s.value); st.ok(err) {
			sought, s.value = left, right
		}
	}
	s.groups.values = make(flow.Row, len(s.groups.calls))
	if s.isAggregated() && (valueReads.touches(s.source) || havingReads.touches(s.source)) {
		st.refuse(query.Columns[0], "in a subquery that aggregates, each of its own properties must be within an aggregate")
	}
	if s.isAggregated() && len(s.rest) == 0 && s.groups.reads.isOnlyOf(s.source) {
		s.groups.keys, s.empty, s.next = s.by.own, s.groups.blank(), s.change
		st.parts = append(st.parts, s.groups)
		return sought
	}
	if !s.isWindowed() {
		st.refuse(query.From[0], "this subquery needs a window, such as std:lastevent() or win:time(1 min)")
	}
	t := newTable(s.source)
	t.admits, s.rows = s.admits, t.probe(s.by)
	s.rows.anyOrder = !s.isAggregated()
	if sought.Node != nil && !s.isAggregated() && valueReads.isOnlyOf(s.source) {
		s.byValue = t.probe(equalities{own: append(slices.Clone(s.by.own), s.value)}).index
	}
	return sought
}

func (s *subquery) compileWhere(sc scope, where ast.Expr) {
	var related []ast.Expr
	for _, condition := range ast.Conjuncts(where) {
		if isPlain(condition) {
			var x scalar.Expr
			if found := s.st.traced(func() { x = sc.condition(condition) }); found.isOnlyOf(s.source) {
				found.keep()
				s.admits = append(s.admits, x)
				continue
			}
		}
		related = append(related, condition)
	}
	found := s.st.traced(func() { s.by, related = sc.split(related, s.source, nil) })
	found.keep()
	s.st.note(found)
	for _, condition := range related {
		s.rest = append(s.rest, sc.condition(condition))
	}
}

func (s *subquery) isAggregated() bool { return len(s.groups.calls) > 0 }

// change keeps the aggregates up to date.
func (s *subquery) change(entered, left []item, _ bool) {
	for _, s.item = range entered {
		if !s.st.holdAll(s.admits) {
			continue
		}
		if g := s.groups.entering(s.id, scalar.Expr{}); g != nil {
			s.groups.add(g, s.id)
		}
	}
	for _, s.item = range left {
		if !s.st.holdAll(s.admits) {
			continue
		}
		if g := s.groups.departing(s.id, scalar.Expr{}); g != nil {
			if s.groups.subtract(g, s.id); g.rows == 0 && len(s.groups.keys) > 0 {
				s.groups.free(g)
			}
		}
	}
}

// each calls yield for each row of the subquery, which value can then be computed for.
func (s *subquery) each(yield func() bool) {
	if s.isAggregated() {
		if s.groups.current = s.aggregate(); s.st.Holds(s.having) {
			yield()
		}
		return
	}
	for range s.rows.matches() {
		if s.qualifies() && !yield() {
			return
		}
	}
}

func (s *subquery) qualifies() bool { return s.st.holdAll(s.rest) && s.st.Holds(s.having) }

func (s *subquery) aggregate() *group {
	if s.rows.table == nil {
		var ok bool
		s.key, ok = s.st.appendSoughtKey(s.key[:0], s.by.given)
		if g := s.groups.byKey[string(s.key)]; ok && g != nil {
			return g
		}
		return s.empty
	}
	g := s.groups.blank()
	for r := range s.rows.matches() {
		if s.st.holdAll(s.rest) && s.groups.weigh() {
			s.groups.add(g, r.id)
		}
	}
	s.st.Charge(-g.bytes)
	return g
}

func (s *subquery) exists() bool {
	for range s.each {
		return true
	}
	return false
}

// single gives null unless there is just one row.
func (s *subquery) single() (v event.Value, err error) {
	v, seen := event.OfNull(), false
	for range s.each {
		if seen {
			return event.OfNull(), nil
		}
		seen = true
		v, err = s.value.Eval(s.st.Memory)
	}
	return v, err
}

// contains gives null if a null could have been the match.
func (s *subquery) contains(sought event.Value) (event.Value, error) {
	switch {
	case sought.IsNull() && s.exists():
		return event.OfNull(), nil
	case sought.IsNull():
		return event.OfBool(false), nil
	case s.byValue == nil:
		return s.scanFor(sought)
	case s.holds(sought):
		return event.OfBool(true), nil
	case s.holds(event.OfNull()):
		return event.OfNull(), nil
	default:
		return event.OfBool(false), nil
	}
}

func (s *subquery) holds(v event.Value) bool {
	key, ok := s.st.appendSoughtKey(s.key[:0], s.by.given)
	s.key = scalar.AppendKey(key, s.value.Type, v)
	if b := s.byValue.buckets[string(s.key)]; ok && b != nil {
		for r := range b.All() {
			if s.item = r.item; s.qualifies() {
				return true
			}
		}
	}
	return false
}

func (s *subquery) scanFor(sought event.Value) (event.Value, error) {
	result := event.OfBool(false)
	for range s.each {
		switch v, err := s.value.Eval(s.st.Memory); {
		case err != nil:
			return v, err
		case v.IsNull():
			result = event.OfNull()
		case scalar.Equal(s.value.Type, v, sought):
			return event.OfBool(true), nil
		}
	}
	return result, nil
}
