package cep

import (
	"cmp"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An item is a row and what tells it from the other rows of its source. The
// missing side of an outer join has neither.
type item struct {
	id  uint64
	row flow.Row
}

// A source is a stream, pattern or named window in a statement, with its filter
// and its window. It tells the next operator which rows enter and leave.
type source struct {
	st            *statement
	stream, alias string
	// hidden is set if its properties must be qualified.
	hidden bool
	layout flow.Layout
	tap    *tap
	// item is the row that expressions read.
	item
	// leaving is set if that row has just left the window.
	leaving bool

	filter scalar.Expr
	views  views
	// opened is set once the filter and the views are compiled.
	opened bool
	// follows is the named window whose rows it has, in place of views.
	follows *namedWindow
	window  window
	// kept are the columns that are read as a row leaves, unless keepsAll is set.
	kept     []int
	keepsAll bool
	// looksBack is set if prev reads the window's rows.
	looksBack bool
	// tabled is set if a table follows, which knows which rows it has been given.
	tabled bool
	priors priors
	serial uint64

	// next takes each change. Forced is set if it counts even when empty.
	next func(entered, left []item, forced bool)
	one  [1]item
}

// A role is what a source is for.
type role uint8

const (
	inQuery role = iota
	inSubquery
	// asTrigger takes a named window's new rows as it would a stream's events.
	asTrigger
)

func (st *statement) newSource(from *ast.Source, as role) *source {
	s := &source{st: st, stream: from.Stream.Name, alias: from.Alias.Name}
	if from.Pattern != nil {
		s.layout = st.compilePattern(from.Pattern, s.arrive)
	} else {
		stream := st.input(from.Stream)
		s.tap = st.newTap(stream, as == inSubquery)
		s.layout, s.tap.source = s.tap, s
		if stream.window != nil && as != asTrigger {
			stream.window.lead(s)
		} else {
			s.tap.subscribe(s.arrive)
		}
	}
	if len(from.Views) > 0 && s.follows != nil {
		st.refuse(from.Views[0], "%s is a named window, and cannot be given another", s.stream)
	}
	st.traced(func() { s.filter = s.scope().condition(from.Filter) })
	s.guardBy(from.Filter)
	s.open(from.Views)
	return s
}

// open gives s its window, which is chosen once it is known what is needed of it.
func (s *source) open(written []*ast.View) {
	s.views, s.opened = s.compileViews(written), true
	s.st.finishers = append(s.st.finishers, func() {
		s.st.parts = append(s.st.parts, s)
		if s.window = s.newWindow(); s.window != nil {
			s.st.parts = append(s.st.parts, s.window)
		}
	})
}

func (s *source) scope() scope { return scope{st: s.st, sources: []*source{s}} }

func (s *source) name() string { return cmp.Or(s.alias, s.stream) }

func (s *source) isOpen() bool {
	_, open := s.layout.Fields(nil)
	return open && !s.hidden
}

func (s *source) has(name string) bool {
	names, _ := s.layout.Fields(nil)
	return slices.Contains(names, name)
}

// isWindowed reports whether s holds on to rows.
func (s *source) isWindowed() bool { return s.follows != nil || s.views.any }

// isShared reports whether s holds the rows of a named window.
func (s *source) isShared() bool { return s.tap != nil && s.tap.stream.isInflow }

// order says how rows leave.
func (s *source) order() aggregate.Leaving {
	switch v := &s.views; {
	case s.follows != nil:
		return aggregate.AnyOrder
	case !v.evicts():
		return aggregate.Never
	case len(v.groupBy) > 0, len(v.unique) > 0:
		return aggregate.AnyOrder
	default:
		return aggregate.OldestFirst
	}
}

func (s *source) column(path []ast.Step) scalar.Expr {
	column, err := s.layout.Column(path)
	if !s.st.ok(err) {
		return null()
	}
	s.st.note(trace{reads: []read{{s, column.Index}}})
	return scalar.Leaf(column.Type, func(*event.Event) (event.Value, error) {
		if s.row == nil {
			return event.OfNull(), nil
		}
		return s.row[column.Index], nil
	})
}

func (s *source) passes(row flow.Row) bool {
	s.row = row
	return s.st.Holds(s.filter)
}

func (s *source) arrive(row flow.Row) {
	s.serial++
	s.item = item{s.serial, s.priors.extend(s, row)}
	if s.window != nil {
		s.window.add(s.item)
		return
	}
	s.one[0] = s.item
	s.next(s.one[:], nil, false)
}

func (s *source) Save(e *flow.Encoder) {
	e.Uint(s.serial)
	s.priors.save(e)
}

func (s *source) Load(d *flow.Decoder) {
	s.serial = d.Uint()
	s.priors.load(s, d)
}
