package siddhiparse

import (
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func (p *parser) patternSource() []*ast.Source {
	s := &ast.Source{Pos: p.Peek().Pos}
	if s.Pattern = p.followedBy(); p.Accept("within") {
		// An event exactly at the deadline is in time, which in EPL it is not.
		limit := p.period()
		limit.Parts = append(limit.Parts, ast.PeriodPart{Count: &ast.Literal{Pos: limit.Pos, Kind: ast.Int, Int: 1}, Unit: time.Millisecond})
		s.Pattern = within(s.Pattern, limit)
	}
	p.Refuse("->", "within on a part of a pattern")
	return []*ast.Source{s}
}

func (p *parser) followedBy() ast.Pattern {
	defer p.Nest()()
	pos := p.Peek().Pos
	steps := syntax.Separated(p.Parser, "->", p.step)
	p.CheckChain(len(steps))
	return inOrder(pos, steps)
}

func inOrder(pos ast.Pos, steps []ast.Pattern) ast.Pattern {
	if len(steps) == 1 {
		return steps[0]
	}
	return &ast.FollowedBy{Pos: pos, Steps: steps}
}

func (p *parser) step() ast.Pattern {
	pos, every := p.Peek().Pos, p.Accept("every")
	step := p.eventOrGroup()
	p.Refuse(",", "a sequence")
	p.Refuse("#", "a window or function in a pattern")
	p.Refuse("<", "a count in a pattern")
	for _, repeat := range []string{"*", "+", "?"} {
		p.Refuse(repeat, "a sequence")
	}
	for _, logic := range []string{"and", "or"} {
		p.Refuse(logic, `"`+logic+`" in a pattern`)
	}
	if every {
		return &ast.Every{Pos: pos, X: step}
	}
	return step
}

func (p *parser) eventOrGroup() ast.Pattern {
	p.Refuse("not", `"not" in a pattern`)
	if p.Accept("(") {
		group := p.followedBy()
		p.Refuse("within", "within on a part of a pattern")
		p.Expect(")")
		return group
	}
	filter := &ast.Filter{Pos: p.Peek().Pos}
	if p.Ahead(1).Key == "=" {
		filter.Tag = p.name("a name")
		p.Take()
	}
	filter.Stream, filter.Where = p.streamName(), p.filter()
	return filter
}

// within limits the time from a pattern's first event to its last. An
// [ast.Within] counts from when it starts to wait, so it goes round all but the first.
func within(pattern ast.Pattern, limit *ast.Period) ast.Pattern {
	switch pattern := pattern.(type) {
	case *ast.Every:
		pattern.X = within(pattern.X, limit)
	case *ast.FollowedBy:
		first := pattern.Steps[0]
		if every, ok := first.(*ast.Every); ok {
			first = every.X
		}
		if _, ok := first.(*ast.Filter); !ok {
			syntax.Unsupported(first, "within on a pattern that goes on after an opening group")
		}
		rest := &ast.Within{Pos: limit.Pos, X: inOrder(pattern.Pos, pattern.Steps[1:]), Limit: limit}
		pattern.Steps = []ast.Pattern{pattern.Steps[0], rest}
	}
	return pattern
}
