package cep

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/pattern"
	"github.com/tocsin/tocsin/internal/cep/recognize"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// maxJoined limits the streams of a join, whose planning takes their cube.
const maxJoined = 16

func (st *statement) compileSelect(tree *ast.Select) {
	if len(tree.From) > maxJoined {
		st.refuse(tree.From[maxJoined], "a join can have at most %d streams", maxJoined)
		return
	}
	sc := scope{st: st}
	for _, from := range tree.From {
		sc = sc.with(st.newSource(from, inQuery), from)
	}
	if len(sc.sources) > 1 {
		st.compileJoin(sc, tree)
		return
	}
	if tree.From[0].Unidirectional {
		st.refuse(tree.From[0], "unidirectional applies only to a join")
	}
	if tree.Match != nil {
		sc.sources[0] = st.recognize(sc.sources[0], tree.Match)
	}
	s := sc.sources[0]
	q := newQuery(sc, tree, s.order(), sc.sources)
	s.next = q.update
	if !s.isWindowed() && len(s.priors.uses) == 0 { // an event that where rejects leaves no mark
		s.guardBy(tree.Where)
	}
	q.contents = func(yield func([]item) bool) {
		if s.window == nil {
			return
		}
		for it := range s.window.rows() {
			if !yield([]item{it}) {
				return
			}
		}
	}
	if q.showsContents() && !s.isWindowed() {
		st.refuse(tree.Output, "output snapshot shows the rows of a window, and there is none")
	}
}

// with returns sc and one more source, which must have a name of its own.
func (sc scope) with(s *source, at ast.Node) scope {
	if name := s.name(); name != "" && slices.ContainsFunc(sc.sources, func(other *source) bool { return other.name() == name }) {
		sc.st.refuse(at, "two streams are named %q here; give each its own name with as", name)
	}
	sc.sources = append(slices.Clone(sc.sources), s)
	return sc
}

func (st *statement) compileJoin(sc scope, tree *ast.Select) {
	if tree.Match != nil {
		st.refuse(tree.Match, "match_recognize reads one stream, and not a join")
	}
	j := newJoin(sc, tree.From, tree.Where)
	leaving := aggregate.AnyOrder
	if j.driver != nil {
		leaving = aggregate.Never
		if tree.Output != nil && tree.Output.Kind == ast.OutputSnapshot {
			st.refuse(tree.Output, "output snapshot is not supported on a unidirectional join, which keeps no rows")
		}
	}
	q := newQuery(sc, tree, leaving, sc.sources)
	q.momentary, j.next = j.driver != nil, q.update
	q.contents = func(yield func([]item) bool) { slices.Chunk(j.tuples(), len(j.sides))(yield) }
}

func newQuery(sc scope, tree *ast.Select, leaving aggregate.Leaving, starred []*source) *query {
	st, into := sc.st, sc.st.into(tree)
	q := &query{st: st, sources: sc.sources, distinct: tree.Distinct, limit: -1, rows: into.Rows}
	q.groups = newGroups(st, leaving)
	q.groups.read(func() { q.where = sc.condition(tree.Where) })
	keys := q.groups.read(func() { q.groups.keys = sc.compileAll(tree.GroupBy) })
	q.resamples = slices.ContainsFunc(tree.GroupBy, func(e ast.Expr) bool { _, plain := e.(*ast.Ref); return !plain })

	sc.groups = q.groups
	shown := st.traced(func() {
		columns := sc.selectList(tree.Columns, into.Columns, starred)
		q.output = st.newOutput(into.Stream, columns)
		sc.refuseAliases(tree.Having, tree.Columns)
		q.having = sc.condition(tree.Having)
		q.compileOrder(sc, tree, columns)
	})
	q.grouped = len(tree.GroupBy) > 0 || len(q.groups.calls) > 0
	q.lastOfGroup = q.grouped && tree.Cadence == ast.LastOfGroup
	q.leavesFirst = q.rows != ast.IStream && tree.Cadence != ast.ByColumns
	q.perGroup = q.grouped && tree.Cadence == ast.ByColumns && (keys.relative || !shown.relative) &&
		!slices.ContainsFunc(shown.reads, func(r read) bool { return !slices.Contains(keys.reads, r) })
	if q.grouped {
		q.groups.finish()
	}
	st.parts = append(st.parts, q.groups)
	if tree.Output != nil {
		q.rate = newRate(q, tree.Output)
	}
	for _, s := range sc.sources {
		s.keepsAll = s.keepsAll || !s.tabled && (q.rows != ast.IStream && !q.perGroup || q.showsContents())
	}
	return q
}

// refuseAliases finds the name of a column in a having clause, where a dynamic
// stream would take it for a property and the clause would never hold.
func (sc scope) refuseAliases(having ast.Expr, columns []ast.Column) {
	ast.Inspect(having, func(e ast.Expr) bool {
		ref, ok := e.(*ast.Ref)
		if !ok || len(ref.Path) > 1 {
			return true
		}
		name := ref.Path[0].Name
		at := slices.IndexFunc(columns, func(c ast.Column) bool { return c.Alias.Name == name })
		isRead := func(s *source) bool { return s.has(name) || s.tap != nil && s.tap.reads(ref.Path) }
		if at >= 0 && sc.st.net.variables[name] == nil && !slices.ContainsFunc(sc.sources, isRead) {
			sc.st.refuse(ref, "having cannot use the name of a column; write %s", columns[at].Text)
		}
		return true
	})
}

func (q *query) compileOrder(sc scope, tree *ast.Select, selected selection) {
	for _, order := range tree.OrderBy {
		sc.names = func(e ast.Expr) (scalar.Expr, bool, error) {
			if ref, ok := e.(*ast.Ref); ok && len(ref.Path) == 1 && (e == order.Expr || !sc.isProperty(ref)) {
				if c := selected.find(ref.Path[0].Name); c != nil {
					return c.value, true, nil
				}
			}
			return scalar.Expr{}, false, nil
		}
		q.order = append(q.order, ordering{sc.compile(order.Expr), order.Descending})
	}
	constants := scope{st: q.st}
	if tree.Limit != nil {
		q.limit = constants.fixedCount(tree.Limit, -1)
	}
	if tree.Skip != nil {
		q.skip = constants.fixedCount(tree.Skip, 0)
	}
}

// isProperty reports whether a name could be that of a property.
func (sc scope) isProperty(ref *ast.Ref) bool {
	return slices.ContainsFunc(sc.sources, func(s *source) bool { return s.isOpen() || s.has(ref.Path[0].Name) })
}

// recognize returns the source of the matches in the rows of s.
func (st *statement) recognize(s *source, tree *ast.MatchRecognize) *source {
	matches := &source{st: st}
	recognizer := st.compileRecognizer(tree, s.layout, matches.arrive)
	if recognizer == nil {
		return s
	}
	matches.layout, s.keepsAll = recognizer, true
	matches.open(nil)
	s.next = func(entered, left []item, _ bool) {
		for _, it := range left {
			recognizer.Leave(it.id, it.row)
		}
		for _, it := range entered {
			recognizer.Enter(it.id, it.row)
		}
	}
	return matches
}

func (st *statement) compilePattern(tree ast.Pattern, emit func(flow.Row)) flow.Layout {
	p, err := pattern.New(host{st}, tree, emit)
	if !st.ok(err) {
		return st.newTap(newStream("", nil), false)
	}
	st.parts, st.starters = append(st.parts, p), append(st.starters, p.Start)
	return p
}

func (st *statement) compileRecognizer(tree *ast.MatchRecognize, in flow.Layout, emit func(flow.Row)) flow.Recognizer {
	r, err := recognize.New(host{st}, tree, in, emit)
	if !st.ok(err) {
		return nil
	}
	st.parts = append(st.parts, r)
	return r
}
