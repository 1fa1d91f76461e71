package cep

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// host is a statement as a pattern sees it.
type host struct{ st *statement }

func (h host) Context() *flow.Context      { return &h.st.Context }
func (h host) IsVariable(name string) bool { return h.st.net.variables[name] != nil }

func (h host) Listen(name ast.Ident, take func(flow.Row)) (flow.Layout, error) {
	t := h.st.newTap(h.st.input(name), false)
	t.subscribe(take)
	return t, h.st.err
}

func (host) Expect(in flow.Layout, anyOf []flow.Expectation) {
	t := in.(*tap)
	for _, e := range anyOf {
		guards := guardFinder{t, func(ref *ast.Ref) (flow.Column, bool) {
			path, ok := e.Paths[ref]
			column, known := t.byPath[pathText(path)]
			return column, ok && known
		}}.find(e.Condition)
		if guards == nil {
			t.guards = nil
			return
		}
		t.guards = append(t.guards, guards...)
	}
}

func (h host) Compile(e ast.Expr, names flow.Names) (scalar.Expr, error) {
	x := scope{st: h.st, names: names}.compile(e)
	return x, h.st.err
}

func (h host) Span(e ast.Expr, names flow.Names) (scalar.Expr, error) {
	x := scope{st: h.st, names: names}.span(e)
	return x, h.st.err
}
