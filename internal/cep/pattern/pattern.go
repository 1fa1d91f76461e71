// Package pattern matches event patterns, with the meaning that Esper gives them.
//
// A pattern compiles to a tree of operators. As it runs, it grows a tree of
// states, one for each time that an operator was started and is still waiting.
// Starts travel down that tree, and matches and failures travel up it.
package pattern

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

// New compiles a pattern, which lends emit each match. Events must not come
// back to it from within emit.
func New(host flow.Host, tree ast.Pattern, emit func(flow.Row)) (flow.Pattern, error) {
	p := &pattern{Context: host.Context()}
	c := &compiler{pattern: p, host: host}
	top, err := c.compile(tree, false)
	if err != nil {
		return nil, err
	}
	for _, in := range c.inputs {
		host.Expect(in.Layout, in.wanted)
	}
	p.root = &state{node: &node{operator: output(emit), operands: []*node{top}}, pattern: p}
	return p, nil
}

type pattern struct {
	*flow.Context
	layout
	root  *state
	turns uint64
	// owed holds what states had to say as they started. It waits until their
	// parents have finished starting, so that no operator is ever re-entered.
	owed []handle
}

func (p *pattern) Start() {
	nothing := make(flow.Row, p.width)
	for i := range nothing {
		nothing[i] = event.OfNull()
	}
	p.root.spawn(0, nothing)
	p.settle()
}

// settle lets the states that have just started say what they owe.
func (p *pattern) settle() {
	for i := 0; i < len(p.owed); i++ { //nolint:intrange // the list grows
		switch s := p.owed[i]; {
		case !s.alive():
		case s.broken:
			s.fail(!s.node.leads)
		default:
			s.succeed(s.match, false)
		}
	}
	clear(p.owed)
	p.owed = p.owed[:0]
}

// output is the operator above the whole pattern.
type output func(flow.Row)

func (output) start(*state, flow.Row)                           {}
func (emit output) matched(_ *state, _ int, m flow.Row, _ bool) { emit(m) }
func (output) failed(*state, bool)                              {}
