package eplparse

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// query reads a whole select statement.
func (p *parser) query(head ast.Head) *ast.Select {
	s := &ast.Select{Head: head, Into: p.into()}
	p.Expect("select")
	p.selectList(s)
	p.from()
	s.From = p.sources()
	if p.At("match_recognize") {
		s.Match = p.matchRecognize()
	}
	p.conditions(s)
	if p.At("output") {
		s.Output = p.output()
	}
	p.ordering(s)
	p.Refuse("for", "grouped or discrete delivery")
	return s
}

func (p *parser) subquery() *ast.Select {
	defer p.Nest()()
	s := &ast.Select{Head: ast.Head{Pos: p.Ahead(1).Pos}}
	p.Expect("( select")
	p.selectList(s)
	p.from()
	s.From = []*ast.Source{p.source()}
	next := p.Peek()
	if _, joins := p.joinKind(); joins {
		syntax.Unsupported(next, "a join in a subquery")
	}
	p.conditions(s)
	p.Expect(")")
	return s
}

func (p *parser) from() {
	if !p.Accept("from") {
		p.Want(`"," or "from"`)
	}
}

func (p *parser) into() *ast.Into {
	if !p.At("insert") {
		return nil
	}
	into := &ast.Into{Pos: p.Take().Pos, Rows: p.rows()}
	p.Expect("into")
	into.Stream, into.Columns = p.name("the name of a stream"), p.columnNames()
	return into
}

func (p *parser) columnNames() []ast.Ident {
	if !p.At("(") {
		return nil
	}
	return syntax.Enclosed(p.Parser, "(", ")", func() ast.Ident { return p.name("the name of a column") })
}

func (p *parser) rows() ast.Rows {
	switch {
	case p.Accept("rstream"):
		return ast.RStream
	case p.Accept("irstream"):
		return ast.IRStream
	case !p.At("istream ( )"):
		p.Accept("istream")
	}
	return ast.IStream
}

func (p *parser) selectList(s *ast.Select) {
	s.Rows = p.rows()
	s.Distinct = p.Accept("distinct")
	s.Columns = syntax.Separated(p.Parser, ",", p.column)
}

func (p *parser) column() ast.Column {
	c := p.unnamedColumn()
	c.Alias = p.alias()
	return c
}

func (p *parser) unnamedColumn() ast.Column {
	start := p.Peek().Pos
	x := p.starOrExpr()
	return ast.Column{Pos: start, Expr: x, Text: p.Since(start)}
}

func (p *parser) conditions(s *ast.Select) {
	s.Where = p.after("where")
	if p.Accept("group") {
		p.Expect("by")
		s.GroupBy = syntax.Separated(p.Parser, ",", func() ast.Expr {
			p.Refuse("rollup (", "group by rollup")
			p.Refuse("cube (", "group by cube")
			p.Refuse("grouping sets", "group by grouping sets")
			return p.expr()
		})
	}
	s.Having = p.after("having")
}

func (p *parser) ordering(s *ast.Select) {
	if p.Accept("order") {
		p.Expect("by")
		s.OrderBy = syntax.Separated(p.Parser, ",", func() ast.Order {
			return ast.Order{Expr: p.expr(), Descending: !p.Accept("asc") && p.Accept("desc")}
		})
	}
	if !p.Accept("limit") {
		return
	}
	s.Limit = p.count()
	if p.Accept(",") {
		s.Skip, s.Limit = s.Limit, p.count()
	} else if p.Accept("offset") {
		s.Skip = p.count()
	}
}

func (p *parser) output() *ast.Output {
	out := &ast.Output{Pos: p.Take().Pos}
	after := p.Accept("after")
	if after {
		out.After, out.AfterEvents = p.rate()
	}
	switch {
	case p.Accept("all"):
		out.Kind = ast.OutputAll
	case p.Accept("first"):
		out.Kind = ast.OutputFirst
	case p.Accept("last"):
		out.Kind = ast.OutputLast
	case p.Accept("snapshot"):
		out.Kind = ast.OutputSnapshot
	}
	p.Refuse("at", "output at")
	p.Refuse("when", "output when")
	if p.At("every") || !after || out.Kind != ast.OutputDefault {
		p.Expect("every")
		out.Every, out.EveryEvents = p.rate()
	}
	p.Refuse("and when", "output when terminated")
	return out
}

// rate reads a period or a number of events.
func (p *parser) rate() (*ast.Period, ast.Expr) {
	if p.atPeriod() {
		return p.period(), nil
	}
	n := p.count()
	if !p.Accept("events") && !p.Accept("event") {
		p.Want(`"events" or a unit of time, such as "sec"`)
	}
	return nil, n
}
