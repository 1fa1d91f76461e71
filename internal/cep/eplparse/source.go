package eplparse

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/check"
)

func (p *parser) sources() []*ast.Source {
	all := []*ast.Source{p.source()}
	for {
		comma := p.at(",")
		kind, joins := p.joinKind()
		if !joins {
			return all
		}
		p.checkChain(len(all))
		s := p.source()
		if s.Join = kind; !comma {
			s.On = p.after("on")
		}
		all = append(all, s)
	}
}

func (p *parser) joinKind() (kind ast.JoinKind, ok bool) {
	switch {
	case p.accept(","), p.accept("join"):
		return ast.InnerJoin, true
	case p.accept("inner"):
		kind = ast.InnerJoin
	case p.accept("left outer"), p.accept("left"):
		kind = ast.LeftJoin
	case p.accept("right outer"), p.accept("right"):
		kind = ast.RightJoin
	case p.accept("full outer"), p.accept("full"), p.accept("outer"):
		kind = ast.FullJoin
	default:
		return 0, false
	}
	p.expect("join")
	return kind, true
}

func (p *parser) source() *ast.Source {
	s := p.stream()
	s.Views = p.views()
	s.Alias = p.alias()
	s.Unidirectional = p.accept("unidirectional")
	p.refuse("retain - union", "retain-union")
	p.accept("retain - intersection") // which is the default
	return s
}

// stream reads a pattern, or a name and its filter.
func (p *parser) stream() *ast.Source {
	s := &ast.Source{Pos: p.peek().Pos}
	p.refuse("sql :", "a database query")
	p.refuse("method :", "a method as a stream")
	p.refuse("pattern @", "an annotation on a pattern")
	if p.accept("pattern [") {
		s.Pattern = p.pattern()
		p.expect("]")
		return s
	}
	s.Stream, s.Filter = p.name("the name of a stream"), p.filter()
	return s
}

// filter reads the conditions that may follow a stream's name.
func (p *parser) filter() ast.Expr {
	var all ast.Expr
	if p.at("(") {
		conditions := enclosed(p, "(", ")", p.expr)
		p.checkChain(len(conditions))
		for _, x := range conditions {
			if all != nil {
				x = &ast.Binary{Pos: ast.Pos(x.Offset()), Op: ast.And, X: all, Y: x}
			}
			all = x
		}
	}
	p.refuse("[", "contained-event selection")
	return all
}

func (p *parser) views() []*ast.View {
	var all []*ast.View
	for p.at(".") || p.at("#") {
		p.checkChain(len(all))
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
	dotted := p.take().key == "."
	first := p.name("the name of a view")
	name := first.Name
	switch {
	case p.accept(":"):
		name += ":" + p.name("the name of a view").Name
	case dotted:
		failf(first, "want a view such as win:time(10 sec) after the dot; a stream's name that holds dots goes in backquotes")
	default:
		for i := range known {
			known[i] = withoutNamespace(known[i])
		}
	}
	lower := strings.ToLower(name)
	if !slices.Contains(known, lower) {
		failf(first, "the view %.60s is not supported%s", name, check.Suggest(name, slices.Values(known)))
	}
	view := &ast.View{Pos: first.Pos, Kind: ast.ViewKind(withoutNamespace(lower))}
	// In "create window W#keepall (id string)" the parentheses are not the view's.
	takesNone := view.Kind == ast.KeepAll || view.Kind == ast.LastEvent || view.Kind == ast.FirstEvent
	if p.at("(") && (!takesNone || p.ahead(1).key == ")" || p.ahead(2).key == ")") {
		view.Args = enclosed(p, "(", ")", p.argument)
	}
	return view
}

func withoutNamespace(view string) string { return view[strings.IndexByte(view, ':')+1:] }
