// Package dsl parses the language of conditions and templates into trees of
// package expr.
package dsl

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// Limits on an expression's source.
const (
	MaxLength  = 256 << 10 // bytes
	MaxNesting = 100       // brackets, calls and prefix operators inside one another
)

// A Program is a compiled expression. It is safe for concurrent use.
type Program struct{ root *expr.Node }

// Compile compiles an expression that may call funcs. A mistake in src is an [*Error].
func Compile(src string, funcs Functions) (*Program, error) {
	return compile("expression", src, funcs, (*parser).expression)
}

// CompileCondition is [Compile] for an expression that must be a test. An empty one is true.
func CompileCondition(src string, funcs Functions) (*Program, error) {
	return compile("condition", src, funcs, (*parser).condition)
}

func compile(what, src string, funcs Functions, parse func(*parser) (*expr.Node, error)) (*Program, error) {
	p, _ := parsers.Get().(*parser)
	defer p.release()
	p.funcs, p.grammar = funcs, sharedGrammar()
	var err error
	if p.tokens, err = lex(p.tokens, src); err != nil {
		return nil, Locate(what, src, err)
	}
	root, err := parse(p)
	if err == nil {
		err = root.Compile()
	}
	if err != nil {
		return nil, Locate(what, src, err)
	}
	return &Program{root}, nil
}

// Eval computes the expression's value for e. A path that finds nothing gives [event.Missing].
func (p *Program) Eval(e *event.Event) (event.Value, error) { return p.root.Eval(e) }

// Tree returns the compiled tree. Do not change it.
func (p *Program) Tree() *expr.Node { return p.root }
