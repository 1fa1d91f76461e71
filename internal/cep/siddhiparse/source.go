package siddhiparse

import (
	"maps"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
	"github.com/tocsin/tocsin/internal/check"
)

// sources reads a stream, a join of two, or a pattern.
func (p *parser) sources() []*ast.Source {
	p.Refuse("( from", "an anonymous stream")
	p.Refuse("from", "an anonymous stream")
	if p.At("every") || p.At("(") || p.At("not") || p.Ahead(1).Key == "=" {
		return p.patternSource()
	}
	start := *p.Parser
	left := p.source()
	p.Refuse(",", "a sequence")
	if p.At("->") {
		*p.Parser = start // it was the first step of a pattern
		return p.patternSource()
	}
	kind, joins := p.joinKind()
	if !joins {
		return []*ast.Source{left}
	}
	right := p.source()
	if right.Join = kind; p.Accept("on") {
		right.On = p.expr()
	}
	p.Refuse("within", "within on a join")
	p.Refuse("join", "a join of more than two streams")
	p.direct(left, right, kind == ast.RightJoin || kind == ast.FullJoin)
	p.direct(right, left, kind == ast.LeftJoin || kind == ast.FullJoin)
	if left.Unidirectional && right.Unidirectional {
		syntax.Failf(right, "this join can never match: one side needs a window, and must not be unidirectional")
	}
	return []*ast.Source{left, right}
}

// direct makes a side with no window unidirectional: it keeps nothing, so only its own
// events can find a match. KeepsOther says that the other's are wanted without one.
func (p *parser) direct(side, other *ast.Source, keepsOther bool) {
	switch {
	case side.Unidirectional && isBatched(side):
		syntax.Unsupported(side.Views[0], "a batch window on the unidirectional side of a join")
	case !side.Unidirectional && side.Views != nil:
		return
	case !side.Unidirectional && keepsOther && other.Views != nil && !other.Unidirectional:
		syntax.Failf(side, "an outer join against a stream with no window is not supported; give it one")
	}
	p.driver, p.unused = side, side.Views
	side.Unidirectional, side.Views = true, nil
}

func (p *parser) joinKind() (kind ast.JoinKind, ok bool) {
	switch {
	case p.Accept("left outer join"):
		return ast.LeftJoin, true
	case p.Accept("right outer join"):
		return ast.RightJoin, true
	case p.Accept("full outer join"), p.Accept("outer join"):
		return ast.FullJoin, true
	}
	return ast.InnerJoin, p.Accept("join") || p.Accept("inner join")
}

func (p *parser) source() *ast.Source {
	s := &ast.Source{Pos: p.Peek().Pos}
	s.Stream, s.Filter = p.streamName(), p.filter()
	if p.Accept("# window .") {
		s.Views = []*ast.View{p.window()}
		p.Refuse("[", "a filter after a window")
		p.Refuse("# [", "a filter after a window")
		p.Refuse("# window", "a second window")
	}
	if p.Accept("#") {
		name := p.qualifiedName("a window, such as window.time(1 min)")
		syntax.Failf(name, "the stream function %.60s is not supported", name.Name)
	}
	s.Unidirectional = p.Accept("unidirectional")
	if p.Accept("as") {
		s.Alias = p.name("a name")
	}
	s.Unidirectional = s.Unidirectional || p.Accept("unidirectional")
	return s
}

func (p *parser) streamName() ast.Ident {
	p.Refuse("#", "the inner stream of a partition")
	return p.name("the name of a stream")
}

// filter reads any conditions in square brackets.
func (p *parser) filter() (all ast.Expr) {
	for length := 1; p.Accept("[") || p.Accept("# ["); length++ {
		p.CheckChain(length)
		x := p.expr()
		p.Expect("]")
		if all != nil {
			x = &ast.Binary{Pos: ast.Pos(x.Offset()), Op: ast.And, X: all, Y: x}
		}
		all = x
	}
	return all
}

func (p *parser) window() *ast.View {
	kinds := map[string]ast.ViewKind{"time": ast.Time, "timeBatch": ast.TimeBatch, "length": ast.Length, "lengthBatch": ast.LengthBatch}
	name := p.qualifiedName("the name of a window")
	view := &ast.View{Pos: name.Pos, Kind: kinds[name.Name]}
	if view.Kind == "" {
		syntax.Failf(name, "the window %.60s is not supported%s", name.Name, check.Suggest(name.Name, maps.Keys(kinds)))
	}
	p.Expect("(")
	if view.Kind == ast.Time || view.Kind == ast.TimeBatch {
		view.Args = []ast.Expr{p.period()}
	} else {
		view.Args = []ast.Expr{p.whole()}
	}
	p.Refuse(",", "a second argument to a window")
	p.Expect(")")
	return view
}

func isBatched(s *ast.Source) bool {
	return s.Views != nil && (s.Views[0].Kind == ast.TimeBatch || s.Views[0].Kind == ast.LengthBatch)
}
