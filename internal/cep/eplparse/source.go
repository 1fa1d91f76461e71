package eplparse

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
	"github.com/tocsin/tocsin/internal/check"
)

func (p *parser) sources() []*ast.Source {
	all := []*ast.Source{p.source()}
	for {
		comma := p.At(",")
		kind, joins := p.joinKind()
		if !joins {
			return all
		}
		p.CheckChain(len(all))
		s := p.source()
		if s.Join = kind; !comma {
			s.On = p.after("on")
		}
		all = append(all, s)
	}
}

func (p *parser) joinKind() (kind ast.JoinKind, ok bool) {
	switch {
	case p.Accept(","), p.Accept("join"):
		return ast.InnerJoin, true
	case p.Accept("inner"):
		kind = ast.InnerJoin
	case p.Accept("left outer"), p.Accept("left"):
		kind = ast.LeftJoin
	case p.Accept("right outer"), p.Accept("right"):
		kind = ast.RightJoin
	case p.Accept("full outer"), p.Accept("full"), p.Accept("outer"):
		kind = ast.FullJoin
	default:
		return 0, false
	}
	p.Expect("join")
	return kind, true
}

func (p *parser) source() *ast.Source {
	s := p.stream()
	s.Views = p.views()
	s.Alias = p.alias()
	s.Unidirectional = p.Accept("unidirectional")
	p.Refuse("retain - union", "retain-union")
	p.Accept("retain - intersection") // which is the default
	return s
}

// stream reads a pattern, or a name and its filter.
func (p *parser) stream() *ast.Source {
	s := &ast.Source{Pos: p.Peek().Pos}
	p.Refuse("sql :", "a database query")
	p.Refuse("method :", "a method as a stream")
	p.Refuse("pattern @", "an annotation on a pattern")
	if p.Accept("pattern [") {
		s.Pattern = p.pattern()
		p.Expect("]")
		return s
	}
	s.Stream, s.Filter = p.name("the name of a stream"), p.filter()
	return s
}

// filter reads the conditions that may follow a stream's name.
func (p *parser) filter() ast.Expr {
	var all ast.Expr
	if p.At("(") {
		conditions := syntax.Enclosed(p.Parser, "(", ")", p.expr)
		p.CheckChain(len(conditions))
		for _, x := range conditions {
			if all != nil {
				x = &ast.Binary{Pos: ast.Pos(x.Offset()), Op: ast.And, X: all, Y: x}
			}
			all = x
		}
	}
	p.Refuse("[", "contained-event selection")
	return all
}

func (p *parser) views() []*ast.View {
	var all []*ast.View
	for p.At(".") || p.At("#") {
		p.CheckChain(len(all))
		all = append(all, p.view())
	}
	return all
}

// view reads ".win:time(...)" or "#time(...)".
func (p *parser) view() *ast.View {
	known := []string{
		"win:time", "win:time_batch", "win:length", "win:length_batch", "win:time_length_batch", "win:ext_timed",
		"win:keepall", "std:unique", "std:firstunique", "std:groupwin", "std:lastevent", "std:firstevent",
	}
	dotted := p.Take().Key == "."
	first := p.name("the name of a view")
	name := first.Name
	switch {
	case p.Accept(":"):
		name += ":" + p.name("the name of a view").Name
	case dotted:
		syntax.Failf(first, "want a view such as win:time(10 sec) after the dot; a stream's name that holds dots goes in backquotes")
	default:
		for i := range known {
			known[i] = withoutNamespace(known[i])
		}
	}
	lower := strings.ToLower(name)
	if !slices.Contains(known, lower) {
		syntax.Failf(first, "the view %.60s is not supported%s", name, check.Suggest(name, slices.Values(known)))
	}
	view := &ast.View{Pos: first.Pos, Kind: ast.ViewKind(withoutNamespace(lower))}
	// In "create window W#keepall (id string)" the parentheses are not the view's.
	takesNone := view.Kind == ast.KeepAll || view.Kind == ast.LastEvent || view.Kind == ast.FirstEvent
	if p.At("(") && (!takesNone || p.Ahead(1).Key == ")" || p.Ahead(2).Key == ")") {
		view.Args = syntax.Enclosed(p.Parser, "(", ")", p.argument)
	}
	return view
}

func withoutNamespace(view string) string { return view[strings.IndexByte(view, ':')+1:] }
