package cep

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/check"
)

// A network is a definition compiled for one machine, with all of its state.
type network struct {
	definition Definition
	streams    map[string]*stream
	variables  map[string]*variable
	statements []*statement
	// makers are the statements that can give a stream its fields, the best first.
	makers map[string][]*statement
	// timelines starts with that of the machine's own clock.
	timelines []*timeline

	held, limit int64
	memory      event.Event
	router
	emit     condition.Emit
	failures failures
}

// errUpstream stops a statement that reads what a faulty one should have made.
// Only the cause is reported.
var errUpstream = errors.New("it depends on a statement that has a mistake")

func build(definition Definition, parse Parser) (*network, error) {
	n := &network{
		definition: definition,
		streams:    map[string]*stream{},
		variables:  map[string]*variable{},
		makers:     map[string][]*statement{},
		timelines:  []*timeline{{}},
		limit:      cmp.Or(definition.StateBytes, DefaultStateBytes),
	}
	for _, declared := range definition.Streams {
		if err := n.declare(declared); err != nil {
			return nil, fmt.Errorf("stream %q: %w", declared.Name, err)
		}
	}
	for i, text := range definition.Statements {
		n.statements = append(n.statements, newStatement(n, i, text, parse))
	}
	n.findMakers()
	for _, st := range n.statements {
		if _, ok := st.tree.(*ast.CreateVariable); ok {
			st.compile()
		}
	}
	var errs []error
	for i, st := range n.statements {
		if st.compile(); st.err != nil && !errors.Is(st.err, errUpstream) {
			errs = append(errs, &StatementError{Index: i, Err: st.err})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for _, s := range n.streams {
		s.arrange()
	}
	n.divideTime()
	return n, nil
}

// findMakers lets a statement read a stream that a later one makes.
func (n *network) findMakers() {
	inserters := map[string][]*statement{}
	for _, st := range n.statements {
		switch tree := st.tree.(type) {
		case *ast.CreateSchema:
			n.makers[tree.Stream.Name] = append(n.makers[tree.Stream.Name], st)
		case *ast.CreateWindow:
			n.makers[tree.Window.Name] = append(n.makers[tree.Window.Name], st)
		case *ast.Select:
			name := st.into(tree).Stream.Name
			inserters[name] = append(inserters[name], st)
		case *ast.OnSelect:
			name := st.into(tree.Select).Stream.Name
			inserters[name] = append(inserters[name], st)
		case *ast.OnMerge:
			for _, clause := range tree.Clauses {
				for _, action := range clause.Actions {
					inserters[action.Into.Name] = append(inserters[action.Into.Name], st)
				}
			}
		}
	}
	for name, all := range inserters {
		n.makers[name] = append(n.makers[name], all...)
	}
}

// find returns a stream, if need be by compiling the statements that make it and
// come before a given one. It returns nil if the stream has no fields yet.
func (n *network) find(name string, before *statement) (*stream, error) {
	for _, maker := range n.makers[name] {
		if n.streams[name] != nil || maker == before {
			break
		}
		if maker.compile(); maker.err != nil && n.streams[name] == nil {
			return nil, errUpstream
		}
	}
	return n.streams[name], nil
}

func (n *network) names(wanted func(*stream) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(n.streams)), func(name string) bool { return !wanted(n.streams[name]) })
}

func (n *network) suggest(name string, among func(*stream) bool) string {
	return check.Suggest(name, slices.Values(n.names(among)))
}
