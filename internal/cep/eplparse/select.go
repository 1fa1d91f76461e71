package eplparse

import "github.com/tocsin/tocsin/internal/cep/ast"

// query reads a whole select statement.
func (p *parser) query(head ast.Head) *ast.Select {
	s := &ast.Select{Head: head, Into: p.into()}
	p.expect("select")
	p.selectList(s)
	p.from()
	s.From = p.sources()
	if p.at("match_recognize") {
		s.Match = p.matchRecognize()
	}
	p.conditions(s)
	if p.at("output") {
		s.Output = p.output()
	}
	p.ordering(s)
	p.refuse("for", "grouped or discrete delivery")
	return s
}

func (p *parser) subquery() *ast.Select {
	defer p.nest()()
	s := &ast.Select{Head: ast.Head{Pos: p.ahead(1).Pos}}
	p.expect("( select")
	p.selectList(s)
	p.from()
	s.From = []*ast.Source{p.source()}
	next := p.peek()
	if _, joins := p.joinKind(); joins {
		unsupported(next, "a join in a subquery")
	}
	p.conditions(s)
	p.expect(")")
	return s
}

func (p *parser) from() {
	if !p.accept("from") {
		p.want(`"," or "from"`)
	}
}

func (p *parser) into() *ast.Into {
	if !p.at("insert") {
		return nil
	}
	into := &ast.Into{Pos: p.take().Pos, Rows: p.rows()}
	p.expect("into")
	into.Stream, into.Columns = p.name("the name of a stream"), p.columnNames()
	return into
}

func (p *parser) columnNames() []ast.Ident {
	if !p.at("(") {
		return nil
	}
	return enclosed(p, "(", ")", func() ast.Ident { return p.name("the name of a column") })
}

func (p *parser) rows() ast.Rows {
	switch {
	case p.accept("rstream"):
		return ast.RStream
	case p.accept("irstream"):
		return ast.IRStream
	case !p.at("istream ( )"):
		p.accept("istream")
	}
	return ast.IStream
}

func (p *parser) selectList(s *ast.Select) {
	s.Rows = p.rows()
	s.Distinct = p.accept("distinct")
	s.Columns = separated(p, ",", p.column)
}

func (p *parser) column() ast.Column {
	c := p.unnamedColumn()
	c.Alias = p.alias()
	return c
}

func (p *parser) unnamedColumn() ast.Column {
	start := p.peek().Pos
	x := p.starOrExpr()
	return ast.Column{Pos: start, Expr: x, Text: p.text[start:p.tokens[p.next-1].end]}
}

func (p *parser) conditions(s *ast.Select) {
	s.Where = p.after("where")
	if p.accept("group") {
		p.expect("by")
		s.GroupBy = separated(p, ",", func() ast.Expr {
			p.refuse("rollup (", "group by rollup")
			p.refuse("cube (", "group by cube")
			p.refuse("grouping sets", "group by grouping sets")
			return p.expr()
		})
	}
	s.Having = p.after("having")
}

func (p *parser) ordering(s *ast.Select) {
	if p.accept("order") {
		p.expect("by")
		s.OrderBy = separated(p, ",", func() ast.Order {
			return ast.Order{Expr: p.expr(), Descending: !p.accept("asc") && p.accept("desc")}
		})
	}
	if !p.accept("limit") {
		return
	}
	s.Limit = p.count()
	if p.accept(",") {
		s.Skip, s.Limit = s.Limit, p.count()
	} else if p.accept("offset") {
		s.Skip = p.count()
	}
}

func (p *parser) output() *ast.Output {
	out := &ast.Output{Pos: p.take().Pos}
	after := p.accept("after")
	if after {
		out.After, out.AfterEvents = p.rate()
	}
	switch {
	case p.accept("all"):
		out.Kind = ast.OutputAll
	case p.accept("first"):
		out.Kind = ast.OutputFirst
	case p.accept("last"):
		out.Kind = ast.OutputLast
	case p.accept("snapshot"):
		out.Kind = ast.OutputSnapshot
	}
	p.refuse("at", "output at")
	p.refuse("when", "output when")
	if p.at("every") || !after || out.Kind != ast.OutputDefault {
		p.expect("every")
		out.Every, out.EveryEvents = p.rate()
	}
	p.refuse("and when", "output when terminated")
	return out
}

// rate reads a period or a number of events.
func (p *parser) rate() (*ast.Period, ast.Expr) {
	if p.atPeriod() {
		return p.period(), nil
	}
	n := p.count()
	if !p.accept("events") && !p.accept("event") {
		p.want(`"events" or a unit of time, such as "sec"`)
	}
	return nil, n
}
