package cep

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

func (st *statement) newTrigger(from *ast.Source) *source {
	if len(from.Views) > 0 {
		st.refuse(from.Views[0], "the stream after on takes no window")
	}
	st.frees = from.Pattern == nil
	return st.newSource(from, asTrigger)
}

// each has act called with each row of s as the current one.
func (s *source) each(act func()) {
	s.next = func(entered, _ []item, _ bool) {
		for _, s.item = range entered {
			act()
		}
	}
}

// An editor finds the rows of a named window that go with a trigger, and changes them.
type editor struct {
	scope
	trigger, target *source
	window          *namedWindow
	rows            probe
	rest            []scalar.Expr

	// initial is the row as it was before an update.
	initial *source
	edit
	// draft is the matched row as updated so far, and deleted is set if it is to go.
	draft   flow.Row
	deleted bool
	failed  bool
}

func (st *statement) newEditor(trigger *ast.Source, target ast.Target) *editor {
	e := &editor{trigger: st.newTrigger(trigger)}
	name := target.Window
	s, err := st.net.find(name.Name, nil)
	if st.ok(err); s == nil || s.window == nil {
		st.refuse(name, "there is no named window %q%s", name.Name, st.net.suggest(name.Name, func(s *stream) bool { return s.window != nil }))
		return nil
	}
	if e.window = s.window; e.window.source.views.isBatch() {
		st.refuse(name, "on is not supported for a named window that is a batch")
	}
	// Being told of changes first, as a subquery is, keeps it from acting on old rows.
	e.target = st.newSource(&ast.Source{Pos: name.Pos, Stream: name, Alias: target.Alias}, inSubquery)
	e.target.takeFields()
	e.scope = e.trigger.scope().with(e.target, name)
	by, rest := e.split(ast.Conjuncts(target.Where), e.target, nil)
	e.rows = newTable(e.target).probe(by)
	for _, condition := range rest {
		e.rest = append(e.rest, e.condition(condition))
	}
	e.initial = &source{st: st, alias: "initial", hidden: true, layout: e.target.layout}
	return e
}

func (e *editor) matches(yield func(*record) bool) {
	for r := range e.rows.matches() {
		if e.st.holdAll(e.rest) && !yield(r) {
			return
		}
	}
}

func (e *editor) commit() {
	e.window.apply(e.edit)
	e.edit = edit{}
}

func (st *statement) compileOnSelect(tree *ast.OnSelect) {
	from, query := tree.Select.From[0], *tree.Select
	e := st.newEditor(tree.Trigger, ast.Target{Window: from.Stream, Alias: from.Alias, Where: query.Where})
	if e == nil {
		return
	}
	query.Where = nil
	q := newQuery(e.scope, &query, aggregate.Never, []*source{e.target})
	q.momentary = true
	var tuples []item
	e.trigger.each(func() {
		tuples = reuse(tuples)
		for r := range e.matches {
			if tuples = append(tuples, e.trigger.item, r.item); tree.Delete {
				e.removed = append(e.removed, r.id)
			}
		}
		q.update(tuples, nil, true)
		e.commit()
	})
}

// compileOnMatch compiles on delete and on update, which are merges of one action.
func (st *statement) compileOnMatch(trigger *ast.Source, target ast.Target, action ast.MergeAction) {
	st.compileMerge(&ast.OnMerge{Trigger: trigger, Target: target, Clauses: []ast.MergeClause{{Matched: true, Actions: []ast.MergeAction{action}}}})
}

type mergeClause struct {
	matched bool
	when    scalar.Expr
	actions []mergeAction
}

type mergeAction struct {
	where scalar.Expr
	do    func()
}

func (st *statement) compileMerge(tree *ast.OnMerge) {
	e := st.newEditor(tree.Trigger, tree.Target)
	if e == nil {
		return
	}
	var clauses []mergeClause
	for _, written := range tree.Clauses {
		sc := e.trigger.scope()
		if written.Matched {
			sc = e.scope
		}
		clause := mergeClause{matched: written.Matched, when: sc.condition(written.If)}
		for _, action := range written.Actions {
			clause.actions = append(clause.actions, mergeAction{sc.condition(action.Where), e.compileAction(sc, action)})
		}
		clauses = append(clauses, clause)
	}
	e.trigger.each(func() { e.merge(clauses) })
}

func (e *editor) merge(clauses []mergeClause) {
	matched := false
	for r := range e.matches {
		matched, e.initial.item, e.draft, e.deleted, e.failed = true, r.item, nil, false, false
		if e.apply(clauses, true); e.failed || !e.deleted && e.draft == nil {
			continue
		}
		if e.removed = append(e.removed, r.id); !e.deleted {
			e.updated = append(e.updated, e.draft)
		}
	}
	if !matched {
		e.apply(clauses, false)
	}
	e.commit()
}

// apply takes the first clause that fits.
func (e *editor) apply(clauses []mergeClause, matched bool) {
	for _, clause := range clauses {
		if clause.matched != matched || !e.st.Holds(clause.when) {
			continue
		}
		for _, action := range clause.actions {
			if e.st.Holds(action.where) {
				action.do()
			}
		}
		return
	}
}

func (e *editor) compileAction(sc scope, action ast.MergeAction) func() {
	switch action.Kind {
	case ast.MergeDelete:
		return func() { e.deleted = true }
	case ast.MergeUpdate:
		return e.compileUpdate(action.Set)
	default:
		into := action.Into
		if into.Name == "" {
			into = ast.Ident{Pos: action.Pos, Name: e.window.stream.name}
		}
		o := e.st.newOutput(into, sc.selectList(action.Columns, action.Names, []*source{e.trigger}))
		return func() {
			switch row, ok := o.appendRow(nil); {
			case !ok:
			case o.to == e.window.inflow:
				e.inserted = append(e.inserted, row)
			default:
				o.send(row)
			}
		}
	}
}

// compileUpdate assigns in order, so that each value sees those before it.
func (e *editor) compileUpdate(assignments []ast.Assignment) func() {
	sc, of := e.scope, e.window.stream
	sc.sources = append(slices.Clone(sc.sources), e.initial)
	var columns []int
	var values []scalar.Expr
	for _, assignment := range assignments {
		path := assignment.Target.Path
		if len(path) > 1 && path[0].Name == e.target.name() {
			path = path[1:]
		}
		at := of.field(path[0].Name)
		if at < 0 || len(path) > 1 {
			name := pathText(path)
			e.st.refuse(path[0], "%s has no property %q to set%s", of.name, name, check.Suggest(name, slices.Values(of.fieldNames())))
			continue
		}
		columns, values = append(columns, at), append(values, e.st.fit(sc.compile(assignment.Value), of.fields[at], of.name))
	}
	return func() {
		if e.draft == nil {
			e.draft = slices.Clone(e.target.row)
			e.target.row = e.draft
		}
		for i, column := range columns {
			v, ok := e.st.Eval(values[i])
			e.draft[column], e.failed = v, e.failed || !ok
		}
	}
}
