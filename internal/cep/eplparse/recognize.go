package eplparse

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func (p *parser) matchRecognize() *ast.MatchRecognize {
	m := &ast.MatchRecognize{Pos: p.Take().Pos}
	p.Expect("(")
	if p.Accept("partition by") {
		m.PartitionBy = syntax.Separated(p.Parser, ",", p.expr)
	}
	p.Expect("measures")
	m.Measures = syntax.Separated(p.Parser, ",", func() ast.Column {
		c := p.unnamedColumn()
		p.Expect("as")
		c.Alias = p.name("a name")
		return c
	})
	m.AllMatches = p.Accept("all matches")
	if p.Accept("after match skip") {
		m.Skip = p.skip()
	}
	p.Expect("pattern")
	m.Pattern = p.rowGroup()
	if p.Accept("interval") {
		m.Interval = p.period()
		p.Refuse("or terminated", "interval ... or terminated")
	}
	if p.Accept("define") {
		m.Defines = syntax.Separated(p.Parser, ",", func() ast.Define {
			variable := p.name("a pattern variable")
			p.Expect("as")
			return ast.Define{Variable: variable, Holds: p.expr()}
		})
	}
	p.Expect(")")
	return m
}

func (p *parser) skip() ast.SkipKind {
	switch {
	case p.Accept("to next row"):
		return ast.SkipToNextRow
	case p.Accept("to current row"):
		return ast.SkipToCurrentRow
	case !p.Accept("past last row"):
		p.Want(`"past last row", "to next row" or "to current row"`)
	}
	return ast.SkipPastLastRow
}

// rowGroup reads choices in parentheses.
func (p *parser) rowGroup() *ast.RowPattern {
	defer p.Nest()()
	pos := p.Peek().Pos
	p.Expect("(")
	choice := syntax.Separated(p.Parser, "|", p.rowSequence)
	p.Expect(")")
	return &ast.RowPattern{Pos: pos, Choice: choice, Min: 1, Max: 1}
}

func (p *parser) rowSequence() *ast.RowPattern {
	sequence := &ast.RowPattern{Pos: p.Peek().Pos, Min: 1, Max: 1}
	for more := true; more; more = p.At("(") || p.atName() {
		sequence.Sequence = append(sequence.Sequence, p.rowTerm())
	}
	return sequence
}

func (p *parser) rowTerm() *ast.RowPattern {
	p.Refuse("match_recognize_permute", "match_recognize_permute")
	term := &ast.RowPattern{Pos: p.Peek().Pos, Min: 1, Max: 1}
	if p.At("(") {
		term = p.rowGroup()
	} else {
		term.Variable = p.name("a pattern variable").Name
	}
	switch {
	case p.Accept("*"):
		term.Min, term.Max = 0, ast.Unbounded
	case p.Accept("+"):
		term.Max = ast.Unbounded
	case p.Accept("?"):
		term.Min = 0
	case p.Accept("{"):
		p.rowBounds(term)
	default:
		return term
	}
	term.Reluctant = p.Accept("?")
	return term
}

// rowBounds reads the rest of "{n}" or "{min,max}", with either end left out.
func (p *parser) rowBounds(term *ast.RowPattern) {
	if term.Min = 0; !p.At(",") {
		term.Min = p.Whole()
	}
	switch {
	case !p.Accept(","):
		term.Max = term.Min
	case p.At("}"):
		term.Max = ast.Unbounded
	default:
		term.Max = p.Whole()
	}
	if term.Max != ast.Unbounded && term.Max < max(term.Min, 1) {
		syntax.Failf(term, "the most repeats must be at least 1, and no fewer than the least")
	}
	p.Expect("}")
}
