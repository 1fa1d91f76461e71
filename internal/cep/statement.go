package cep

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/expr"
)

// A statement owns the operators that its text is compiled into.
//
// Compiling keeps the first mistake in err and carries on with stand-ins, so that
// each step need not check the one before. A statement with a mistake never runs.
type statement struct {
	Statement
	flow.Context
	net  *network
	tree ast.Statement
	err  error

	compiled bool
	taps     int
	trace    *trace
	// depends describes the streams and variables that it uses, and shares lists
	// those who use each of them.
	depends []string
	shares  []*[]*statement

	// finishers run once every expression is compiled, and starters at time zero.
	finishers, starters []func()
	parts               []flow.Stateful
	join                *join

	timeline *timeline
	started  bool
	// muted drops its errors, and preloading its rows.
	muted, preloading bool
	// frees is set if the statement must run when state is full, since it can make room.
	frees bool
}

func newStatement(n *network, order int, text Statement, parse Parser) *statement {
	st := &statement{Statement: text, net: n}
	st.Context = flow.Context{
		Clock: &n.timelines[0].Clock, Order: order, Memory: &n.memory, Total: &n.held,
		Report: st.report, HasRoom: st.hasRoom,
	}
	if st.tree, st.err = parse(text.Text); st.err != nil {
		st.tree = nil
	} else {
		st.Name = cmp.Or(st.Name, st.tree.Header().Name)
	}
	st.Name = cmp.Or(st.Name, fmt.Sprintf("statement-%d", order+1))
	return st
}

func (st *statement) report(err error) {
	if !st.muted {
		st.net.failures.add(fmt.Errorf("statement %q: %w", st.Name, err))
	}
}

func (st *statement) compile() {
	if st.compiled || st.err != nil {
		return
	}
	st.compiled = true
	switch tree := st.tree.(type) {
	case *ast.Select:
		st.compileSelect(tree)
	case *ast.CreateSchema:
		st.createSchema(tree)
	case *ast.CreateVariable:
		st.createVariable(tree)
	case *ast.CreateWindow:
		st.createWindow(tree)
	case *ast.OnSet:
		st.compileOnSet(tree)
	case *ast.OnSelect:
		st.compileOnSelect(tree)
	case *ast.OnDelete:
		st.compileOnMatch(tree.Trigger, tree.Target, ast.MergeAction{Kind: ast.MergeDelete})
	case *ast.OnUpdate:
		st.compileOnMatch(tree.Trigger, tree.Target, ast.MergeAction{Kind: ast.MergeUpdate, Set: tree.Set})
	case *ast.OnMerge:
		st.compileMerge(tree)
	default:
		st.refuse(tree, "this kind of statement is not supported")
	}
	for _, finish := range st.finishers {
		if st.err == nil {
			finish()
		}
	}
}

// ok keeps err if it is the first, and reports whether it is nil.
func (st *statement) ok(err error) bool {
	if located, is := errors.AsType[*expr.Error](err); is {
		err = &ast.Error{Pos: ast.Pos(located.Offset), Cause: located.Cause}
	}
	st.err = cmp.Or(st.err, err)
	return err == nil
}

func (st *statement) refuse(at ast.Node, format string, args ...any) {
	st.ok(ast.Errorf(at, format, args...))
}

// into says where a query's rows go: under the statement's name, unless it inserts them.
// Then "select rstream" counts for nothing: in Esper it concerns only listeners.
func (st *statement) into(query *ast.Select) ast.Into {
	if query.Into != nil {
		return *query.Into
	}
	return ast.Into{Pos: query.Pos, Rows: query.Rows, Stream: ast.Ident{Pos: query.Pos, Name: st.Name}}
}

// input returns the stream of that name, which has dynamic fields if nothing gives it any.
func (st *statement) input(name ast.Ident) *stream {
	s, err := st.net.find(name.Name, nil)
	if s == nil {
		if s = newStream(name.Name, nil); st.ok(err) {
			st.net.streams[s.name] = s
		}
	}
	s.read = true
	st.use(s)
	return s
}

func (st *statement) use(s *stream) {
	st.depends = append(st.depends, s.signature())
	st.share(&s.users)
}

func (st *statement) share(users *[]*statement) {
	*users, st.shares = append(*users, st), append(st.shares, users)
}

func (st *statement) createSchema(tree *ast.CreateSchema) {
	fields, earlier := st.fields(tree.Stream, tree.Fields), st.net.streams[tree.Stream.Name]
	switch {
	case earlier == nil || !tree.Repeatable:
		st.create(tree.Stream, fields)
	case !slices.EqualFunc(fields, earlier.fields, func(a, b Field) bool { return a.Name == b.Name && a.Type == b.Type }):
		st.refuse(tree.Stream, "the stream %q is already defined, with other attributes", earlier.name)
	}
}

// create adds a stream that the statement declares.
func (st *statement) create(name ast.Ident, fields []Field) *stream {
	s := newStream(name.Name, fields)
	if st.net.streams[s.name] != nil {
		st.refuse(name, "there is already a stream or window named %q", s.name)
	}
	if st.err == nil {
		st.net.streams[s.name] = s
	}
	return s
}

func (st *statement) fields(of ast.Ident, written []ast.Field) (fields []Field) {
	for _, field := range written {
		if slices.ContainsFunc(fields, func(f Field) bool { return f.Name == field.Name.Name }) {
			st.refuse(field.Name, "%s has two properties named %q", of.Name, field.Name.Name)
		}
		fields = append(fields, Field{Name: field.Name.Name, Type: st.typeNamed(field.Type)})
	}
	return fields
}

func (st *statement) typeNamed(name ast.Ident) scalar.Type {
	t, err := scalar.ParseType(name.Name)
	if err != nil {
		st.refuse(name, "%v", err)
		return scalar.Dynamic
	}
	return t
}

// fingerprint is the same for two statements if one can take over the other's state.
func (st *statement) fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", st.Text, st.depends))
	return string(sum[:])
}

func (st *statement) start() {
	if st.started {
		return
	}
	st.started = true
	for _, start := range st.starters {
		start()
	}
}

// settle finishes the work that waits for all of an event's or an instant's changes.
func (st *statement) settle() {
	if st.join != nil {
		st.join.settle()
	}
}

// hasRoom reports whether the statement may take an event, and says why if not.
func (st *statement) hasRoom() bool {
	if st.net.held <= st.net.limit || st.Held == 0 || st.frees {
		return true
	}
	st.Report(st.net.errFull())
	return false
}

// ErrStateFull is in the error of an event that a statement refused for lack of room.
var ErrStateFull = errors.New("the statements' state is over its limit")

func (n *network) errFull() error {
	largest := slices.MaxFunc(n.statements, func(a, b *statement) int { return cmp.Compare(a.Held, b.Held) })
	return fmt.Errorf("%w of %d bytes, so this event or timer was left out; %q holds the most: bound its windows, or raise state_bytes", ErrStateFull, n.limit, largest.Name)
}
