package siddhiparse

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// query reads what follows "from".
func (p *parser) query(head ast.Head) *ast.Select {
	s := &ast.Select{Head: head, From: p.sources(), Cadence: ast.EachEvent}
	s.Columns = p.columns(s.From)
	if p.Accept("group by") {
		s.GroupBy = syntax.Separated(p.Parser, ",", func() ast.Expr { return p.ref() })
	}
	if p.Accept("having") {
		s.Having = p.having(s.Columns)
	}
	for _, clause := range []string{"order by", "limit", "offset"} {
		p.Refuse(clause, clause)
	}
	if p.At("output") {
		s.Output = p.output()
	}
	s.Into = p.into()
	batched, expired := slices.ContainsFunc(s.From, isBatched), s.Into.Rows != ast.IStream
	switch {
	case batched && p.aggregates && expired:
		syntax.Unsupported(s.Into, "an aggregate of the expired events of a batch")
	case p.driver != nil && expired:
		syntax.Failf(s.Into, "expired events of a join are not supported unless both sides have a window and neither is unidirectional")
	case p.unused != nil && p.aggregates:
		syntax.Unsupported(p.unused[0], "an aggregate over the window of a join's unidirectional side")
	case batched || len(s.From) > 1:
		s.Cadence = ast.LastOfGroup
	}
	return s
}

func (p *parser) columns(from []*ast.Source) []ast.Column {
	star := &ast.Star{Pos: p.Peek().Pos}
	if p.Accept("select") && !p.Accept("*") {
		return syntax.Separated(p.Parser, ",", p.column)
	}
	if len(from) > 1 || from[0].Pattern != nil {
		syntax.Failf(star, "selecting everything from a join or a pattern is not supported; list the attributes")
	}
	return []ast.Column{{Pos: star.Pos, Expr: star, Text: "*"}}
}

func (p *parser) column() ast.Column {
	c := ast.Column{Pos: p.Peek().Pos}
	c.Expr = p.value()
	c.Text = p.Since(c.Pos)
	switch ref, isAttribute := c.Expr.(*ast.Ref); {
	case p.Accept("as"):
		c.Alias = p.name("a name")
	case isAttribute:
		last := ref.Path[len(ref.Path)-1]
		c.Alias = ast.Ident{Pos: last.Pos, Name: last.Name}
	default:
		p.Want(`"as" and a name for the value`)
	}
	return c
}

// having reads a condition in which the name of a column stands for its expression.
func (p *parser) having(columns []ast.Column) ast.Expr {
	p.aliases = make(map[string]ast.Column, len(columns))
	for _, c := range columns {
		p.aliases[c.Alias.Name] = c
	}
	return p.expr()
}

func (p *parser) output() *ast.Output {
	out := &ast.Output{Pos: p.Take().Pos, OfRows: true}
	p.Refuse("snapshot", "output snapshot")
	switch {
	case p.Accept("first"):
		out.Kind = ast.OutputFirst
	case p.Accept("last"):
		out.Kind = ast.OutputLast
	default:
		p.Accept("all") // EPL's default, since its "all" repeats groups that had no event
	}
	p.Expect("every")
	if p.Peek().Kind == syntax.Number && p.Ahead(1).Key == "events" {
		out.EveryEvents = p.Number()
		p.Take()
	} else {
		out.Every = p.period()
	}
	return out
}

func (p *parser) into() *ast.Into {
	p.Refuse("delete", "deleting from a table")
	p.Refuse("update", "updating a table")
	p.Refuse("insert overwrite", "overwriting a table")
	p.Refuse("return", "return")
	into := &ast.Into{Pos: p.Peek().Pos}
	p.Expect("insert")
	early := !p.At("into")
	if early {
		into.Rows = p.rows(`"into", or "current", "expired" or "all" events`)
	}
	p.Expect("into")
	into.Stream = p.streamName()
	if !early && p.Accept("for") {
		into.Rows = p.rows(`"current-events", "expired-events" or "all-events"`)
	}
	p.Refuse("partition by", "a partition")
	if p.At("*") || p.Peek().IsName() && !p.At("from") && !p.At("define") && !p.At("partition") {
		syntax.Failf(p.Peek(), "attributes after the stream's name, as in Siddhi 1, are not supported; list them with select")
	}
	return into
}

// rows reads "expired events" and the like, with or without a hyphen.
func (p *parser) rows(wanted string) (rows ast.Rows) {
	switch {
	case p.Accept("expired"):
		rows = ast.RStream
	case p.Accept("all"):
		rows = ast.IRStream
	case !p.Accept("current") && !p.At("events"):
		p.Want(wanted)
	}
	p.Accept("-")
	p.Expect("events")
	return rows
}
