// Package flow is what the operators of a statement share: rows, timers, the
// meter of their state, and its encoding in a snapshot.
package flow

import (
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A Row holds the columns that a statement has asked of a [Layout]. One that is
// passed to a function is only lent: Clone it to keep it.
type Row []event.Value

// Clone returns r in memory of its own, its text included.
func (r Row) Clone() Row {
	size := 0
	for _, v := range r {
		if v.Kind() == event.String {
			size += len(v.Text())
		}
	}
	var text strings.Builder // one allocation for all the strings
	text.Grow(size)
	kept := make(Row, len(r))
	for i, v := range r {
		if v.Kind() != event.String {
			kept[i] = scalar.Detach(v)
			continue
		}
		start := text.Len()
		text.WriteString(v.Text())
		kept[i] = event.OfString(text.String()[start:])
	}
	return kept
}

// Size estimates the bytes that a clone of r takes.
func (r Row) Size() int {
	const header, value = 24, 32
	size := header + value*len(r)
	for _, v := range r {
		if v.Kind() >= event.String {
			size += len(v.Text())
		}
	}
	return size
}

// A Column is a place in a [Row].
type Column struct {
	Index int
	Type  scalar.Type
}

// A Layout says where properties are in rows. It gains a column for each
// property that is asked for while a statement is compiled, and has no others.
type Layout interface {
	// Column finds a property, giving the same column each time. The path of an
	// event, such as a tag or the empty one, gives it whole, as a dynamic object.
	// The error is an [*ast.Error], which suggests a name.
	Column(path []ast.Step) (Column, error)
	// Fields names the properties of the event at path, which may be empty. If
	// open is set, it has any property that is asked for.
	Fields(path []ast.Step) (names []string, open bool)
}

// Names resolves the references and calls that an operator owns, such as tags.
// It is asked about each [*ast.Ref] and [*ast.Call], outermost first, and leaves
// what it has not found to the host.
type Names func(e ast.Expr) (x scalar.Expr, found bool, err error)

// A Host is the statement that an operator is compiled into. Each machine
// compiles its own operators, so their expressions may close over their state.
type Host interface {
	// Context returns what the operator needs as it runs.
	Context() *Context
	// Listen has take called with each event of a stream. Call it once a stream.
	Listen(stream ast.Ident, take func(Row)) (Layout, error)
	// Expect says that an event of a stream, known by the layout that Listen gave, is wanted
	// only if it meets one of some conditions, which have been compiled.
	Expect(in Layout, anyOf []Expectation)
	// Compile compiles e with names, which may be nil, and with the variables,
	// the clock and subqueries.
	Compile(e ast.Expr, names Names) (scalar.Expr, error)
	// Span is Compile for a length of time, which it gives as a long of
	// milliseconds. A bare number means seconds.
	Span(e ast.Expr, names Names) (scalar.Expr, error)
	// IsVariable reports whether a variable has this name. It hides a property of
	// an open layout, and is hidden by any other.
	IsVariable(name string) bool
}

// An Expectation is a condition, or nil, and the paths in the event that its names stand for.
type Expectation struct {
	Condition ast.Expr
	Paths     map[*ast.Ref][]ast.Step
}

// Stateful is a part of a statement that a snapshot holds.
type Stateful interface {
	Save(*Encoder)
	// Load is called on a part that was compiled from the same text and has not
	// started. It charges for what it loads, as if that had just arrived.
	Load(*Decoder)
}

// A Pattern turns events and time into matches, which are rows of its Layout.
// It is built by a func(Host, ast.Pattern, emit func(Row)) (Pattern, error), and
// indexes its waiting filters by their equalities.
type Pattern interface {
	Layout
	Stateful
	// Start is called at time zero, unless Load was.
	Start()
}

// A Recognizer is match_recognize, whose matches are rows of its Layout. It is built
// by a func(Host, *ast.MatchRecognize, in Layout, emit func(Row)) (Recognizer, error).
type Recognizer interface {
	Layout
	Stateful
	// Enter takes a row of the source. Ids rise.
	Enter(id uint64, row Row)
	// Leave is called, if the source has a window, as a row leaves it.
	Leave(id uint64, row Row)
}
