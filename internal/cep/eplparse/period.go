package eplparse

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func (p *parser) atPeriod() bool {
	n := 1
	for p.Ahead(n).Key == "." || p.Ahead(n).Key == "[" { // the rest of a path, as in a[0].delay
		if n += 2; p.Ahead(n).Key == "]" {
			n++
		}
	}
	_, ok := syntax.UnitOf(p.Ahead(n).Key)
	return ok && (p.Peek().Kind == syntax.Number || p.atName())
}

func (p *parser) period() *ast.Period {
	if !p.atPeriod() {
		p.Want(`a length of time, such as "10 sec"`)
	}
	period := &ast.Period{Pos: p.Peek().Pos}
	for p.atPeriod() {
		part := ast.PeriodPart{Count: p.count()}
		length, ok := syntax.UnitOf(p.Peek().Key)
		if !ok {
			p.Want("a unit of time")
		}
		unit := p.Take()
		if part.Unit = length; length == 0 {
			syntax.Failf(unit, "a period in months or years is not supported; give it in days")
		}
		period.Parts = append(period.Parts, part)
	}
	return period
}

// count reads a number or the name of a variable.
func (p *parser) count() ast.Expr {
	if p.Peek().Kind == syntax.Number || p.At("-") && p.Ahead(1).Kind == syntax.Number {
		return p.Number()
	}
	if !p.atName() {
		p.Want("a number")
	}
	return p.ref()
}

// argument reads an expression where "n sec" is a period, not n with an alias.
func (p *parser) argument() ast.Expr {
	if p.atPeriod() {
		return p.period()
	}
	x := p.expr()
	if _, ok := x.(*ast.Literal); ok && p.atName() {
		p.Want(`a unit of time (msec, sec, min, hour, day or week), "," or ")"`)
	}
	return x
}
