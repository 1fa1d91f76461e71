package eplparse

import "github.com/tocsin/tocsin/internal/cep/ast"

func (p *parser) matchRecognize() *ast.MatchRecognize {
	m := &ast.MatchRecognize{Pos: p.take().Pos}
	p.expect("(")
	if p.accept("partition by") {
		m.PartitionBy = separated(p, ",", p.expr)
	}
	p.expect("measures")
	m.Measures = separated(p, ",", func() ast.Column {
		c := p.unnamedColumn()
		p.expect("as")
		c.Alias = p.name("a name")
		return c
	})
	m.AllMatches = p.accept("all matches")
	if p.accept("after match skip") {
		m.Skip = p.skip()
	}
	p.expect("pattern")
	m.Pattern = p.rowGroup()
	if p.accept("interval") {
		m.Interval = p.period()
		p.refuse("or terminated", "interval ... or terminated")
	}
	if p.accept("define") {
		m.Defines = separated(p, ",", func() ast.Define {
			variable := p.name("a pattern variable")
			p.expect("as")
			return ast.Define{Variable: variable, Holds: p.expr()}
		})
	}
	p.expect(")")
	return m
}

func (p *parser) skip() ast.SkipKind {
	switch {
	case p.accept("to next row"):
		return ast.SkipToNextRow
	case p.accept("to current row"):
		return ast.SkipToCurrentRow
	case !p.accept("past last row"):
		p.want(`"past last row", "to next row" or "to current row"`)
	}
	return ast.SkipPastLastRow
}

// rowGroup reads choices in parentheses.
func (p *parser) rowGroup() *ast.RowPattern {
	defer p.nest()()
	pos := p.peek().Pos
	p.expect("(")
	choice := separated(p, "|", p.rowSequence)
	p.expect(")")
	return &ast.RowPattern{Pos: pos, Choice: choice, Min: 1, Max: 1}
}

func (p *parser) rowSequence() *ast.RowPattern {
	sequence := &ast.RowPattern{Pos: p.peek().Pos, Min: 1, Max: 1}
	for more := true; more; more = p.at("(") || p.atName() {
		sequence.Sequence = append(sequence.Sequence, p.rowTerm())
	}
	return sequence
}

func (p *parser) rowTerm() *ast.RowPattern {
	p.refuse("match_recognize_permute", "match_recognize_permute")
	term := &ast.RowPattern{Pos: p.peek().Pos, Min: 1, Max: 1}
	if p.at("(") {
		term = p.rowGroup()
	} else {
		term.Variable = p.name("a pattern variable").Name
	}
	switch {
	case p.accept("*"):
		term.Min, term.Max = 0, ast.Unbounded
	case p.accept("+"):
		term.Max = ast.Unbounded
	case p.accept("?"):
		term.Min = 0
	case p.accept("{"):
		p.rowBounds(term)
	default:
		return term
	}
	term.Reluctant = p.accept("?")
	return term
}

// rowBounds reads the rest of "{n}" or "{min,max}", with either end left out.
func (p *parser) rowBounds(term *ast.RowPattern) {
	if term.Min = 0; !p.at(",") {
		term.Min = p.whole()
	}
	switch {
	case !p.accept(","):
		term.Max = term.Min
	case p.at("}"):
		term.Max = ast.Unbounded
	default:
		term.Max = p.whole()
	}
	if term.Max != ast.Unbounded && term.Max < max(term.Min, 1) {
		failf(term, "the most repeats must be at least 1, and no fewer than the least")
	}
	p.expect("}")
}
