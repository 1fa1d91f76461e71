package eplparse

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// The functions here go from the loosest operator to the tightest.

func (p *parser) expr() ast.Expr {
	defer p.Nest()()
	return p.chain(p.conjunction, ast.Or)
}

func (p *parser) conjunction() ast.Expr { return p.chain(p.bitwise, ast.And) }

func (p *parser) bitwise() ast.Expr { return p.chain(p.negation, ast.BitAnd, ast.BitOr, ast.BitXor) }

func (p *parser) negation() ast.Expr {
	if !p.At("not") {
		return p.chain(p.relation, ast.Equal, ast.NotEqual, ast.IsNot, ast.Is)
	}
	defer p.Nest()()
	return &ast.Unary{Pos: p.Take().Pos, Op: ast.Not, X: p.negation()}
}

func (p *parser) relation() ast.Expr {
	x := p.chain(p.concatenation, ast.Less, ast.LessEq, ast.Greater, ast.GreaterEq)
	pos, not := p.Peek().Pos, p.Accept("not")
	switch {
	case p.Accept("in"):
		return p.in(pos, x, not)
	case p.Accept("between"):
		low := p.concatenation()
		p.Expect("and")
		return &ast.Between{Pos: pos, X: x, Not: not, Low: low, High: p.concatenation()}
	case p.Accept("like"):
		like := &ast.Like{Pos: pos, X: x, Not: not, Pattern: p.concatenation()}
		if p.Accept("escape") {
			like.Escape = p.primary()
		}
		return like
	case p.Accept("regexp"):
		return &ast.Regexp{Pos: pos, X: x, Not: not, Pattern: p.concatenation()}
	case not:
		p.Want(`"in", "between", "like" or "regexp"`)
	}
	return x
}

// in reads a list, a range or a subquery.
func (p *parser) in(pos ast.Pos, x ast.Expr, not bool) ast.Expr {
	if p.At("( select") {
		kind := ast.SubqueryIn
		if not {
			kind = ast.SubqueryNotIn
		}
		return &ast.Subquery{Pos: pos, Kind: kind, X: x, Select: p.subquery()}
	}
	closing, round := "]", !p.Accept("[")
	if round {
		closing = ")"
		p.Expect("(")
	}
	list := syntax.Separated(p.Parser, ",", p.expr)
	if len(list) > 1 || !p.Accept(":") {
		p.Expect(closing)
		return &ast.In{Pos: pos, X: x, Not: not, List: list}
	}
	between := &ast.Between{Pos: pos, X: x, Not: not, Low: list[0], High: p.expr(), OpenLow: round}
	if between.OpenHigh = p.Accept(")"); !between.OpenHigh && !p.Accept("]") {
		p.Want(`"]" or ")"`)
	}
	return between
}

func (p *parser) concatenation() ast.Expr { return p.chain(p.sum, ast.Concat) }

func (p *parser) sum() ast.Expr { return p.chain(p.product, ast.Add, ast.Sub) }

func (p *parser) product() ast.Expr { return p.chain(p.signed, ast.Mul, ast.Div, ast.Mod) }

func (p *parser) signed() ast.Expr {
	if !p.At("-") && !p.At("+") || p.Ahead(1).Kind == syntax.Number {
		return p.methods(p.primary())
	}
	defer p.Nest()()
	if sign := p.Take(); sign.Key == "-" {
		return &ast.Unary{Pos: sign.Pos, Op: ast.Sub, X: p.signed()}
	}
	return p.signed()
}

// chain reads operands joined by any of ops, which group from the left.
func (p *parser) chain(operand func() ast.Expr, ops ...ast.Op) ast.Expr {
	x := operand()
	for length := 1; ; length++ {
		pos := p.Peek().Pos
		i := slices.IndexFunc(ops, func(op ast.Op) bool {
			return p.Accept(string(op)) || op == ast.NotEqual && p.Accept("<>")
		})
		if i < 0 {
			return x
		}
		p.CheckChain(length)
		for _, quantifier := range []string{"any", "some", "all"} {
			p.Refuse(quantifier+" (", "a comparison with "+quantifier)
		}
		x = &ast.Binary{Pos: pos, Op: ops[i], X: x, Y: operand()}
	}
}

func (p *parser) primary() ast.Expr {
	t := p.Peek()
	switch {
	case t.Kind == syntax.Number && p.atPeriod():
		return p.period()
	case t.Kind == syntax.Number, (p.At("-") || p.At("+")) && p.Ahead(1).Kind == syntax.Number:
		return p.Number()
	case t.Kind == syntax.Quoted:
		return &ast.Literal{Pos: t.Pos, Kind: ast.String, Text: p.Take().Text}
	case p.Accept("null"):
		return &ast.Literal{Pos: t.Pos, Kind: ast.Null}
	case p.Accept("true"), p.Accept("false"):
		return &ast.Literal{Pos: t.Pos, Kind: ast.Bool, Bool: t.Key == "true"}
	case p.At("( select"):
		return &ast.Subquery{Pos: t.Pos, Kind: ast.SubqueryValue, Select: p.subquery()}
	case p.At("exists ( select"):
		return &ast.Subquery{Pos: p.Take().Pos, Kind: ast.SubqueryExists, Select: p.subquery()}
	case p.At("("):
		return p.parenthesized()
	case p.At("{"):
		return &ast.Array{Pos: t.Pos, Items: syntax.Enclosed(p.Parser, "{", "}", p.expr)}
	case p.Accept("case"):
		return p.caseOf(t.Pos)
	case p.Accept("cast ("):
		return p.cast(t.Pos)
	}
	p.Refuse("?", "a substitution parameter")
	p.Refuse("exists (", "exists on a property")
	p.Refuse("new {", "the new operator")
	switch {
	case p.atName() && p.Ahead(1).Key == "(":
		return p.call(nil)
	case p.Accept("current_timestamp"):
		return &ast.Call{Pos: t.Pos, Name: t.Text}
	case !p.atName():
		p.Want("a value")
	}
	return p.ref()
}

func (p *parser) parenthesized() ast.Expr {
	p.Expect("(")
	x := p.expr()
	p.Expect(")")
	return x
}

// ref reads a path, up to a method or a star.
func (p *parser) ref() *ast.Ref {
	first := p.name("a name")
	ref := &ast.Ref{Pos: first.Pos, Path: []ast.Step{{Pos: first.Pos, Name: first.Name}}}
	for {
		p.CheckChain(len(ref.Path))
		p.Accept("?") // it marks a property that may be missing, as any dynamic one may
		step := p.Ahead(1)
		switch {
		case p.At(".") && step.IsName() && p.Ahead(2).Key != "(":
			p.Skip(2)
			ref.Path = append(ref.Path, ast.Step{Pos: step.Pos, Name: step.Text})
		case p.Accept("["):
			ref.Path = append(ref.Path, ast.Step{Pos: step.Pos, IsIndex: true, Index: p.Whole()})
			p.Expect("]")
		default:
			p.Refuse("=>", "a lambda expression")
			return ref
		}
	}
}

func (p *parser) methods(x ast.Expr) ast.Expr {
	for length := 1; p.At(".") && p.Ahead(1).Key != "*"; length++ {
		p.CheckChain(length)
		if p.Take(); !p.Peek().IsName() {
			p.Want("a name")
		}
		if p.Ahead(1).Key != "(" {
			syntax.Unsupported(p.Peek(), "a property of a computed value")
		}
		x = p.call(x)
	}
	return x
}

func (p *parser) call(receiver ast.Expr) ast.Expr {
	name := p.Take()
	call := &ast.Call{Pos: name.Pos, Receiver: receiver, Name: name.Text}
	call.Args = syntax.Enclosed(p.Parser, "(", ")", func() ast.Expr {
		if p.Last().Key == "(" && (p.atModifier("distinct") || p.atModifier("all")) {
			call.Distinct = p.Take().Key == "distinct"
		}
		if p.Ahead(1).Key == ":" {
			syntax.Unsupported(p.Peek(), "a named parameter")
		}
		return p.starOrExpr()
	})
	return call
}

// atModifier tells a keyword before a value from a property of the same name.
func (p *parser) atModifier(key string) bool {
	next := p.Ahead(1)
	return p.At(key) && (next.Kind != syntax.Symbol && next.Key != "from" && next.Key != "as" || next.Key == "(" || next.Key == "*")
}

func (p *parser) starOrExpr() ast.Expr {
	if p.At("*") {
		return &ast.Star{Pos: p.Take().Pos}
	}
	x := p.expr()
	if ref, ok := x.(*ast.Ref); ok && p.Accept(". *") {
		return &ast.Star{Pos: ref.Pos, Of: ref}
	}
	return x
}

func (p *parser) caseOf(pos ast.Pos) ast.Expr {
	c := &ast.Case{Pos: pos}
	if !p.At("when") {
		c.Value = p.expr()
	}
	p.Expect("when")
	c.Whens = syntax.Separated(p.Parser, "when", func() ast.When {
		condition := p.expr()
		p.Expect("then")
		return ast.When{If: condition, Then: p.expr()}
	})
	c.Else = p.after("else")
	p.Expect("end")
	return c
}

func (p *parser) cast(pos ast.Pos) ast.Expr {
	x := p.expr()
	if !p.Accept("as") {
		p.Expect(",")
	}
	cast := &ast.Cast{Pos: pos, X: x, Type: p.typeName()}
	p.Refuse(", dateformat", "a cast with a date format")
	p.Expect(")")
	return cast
}

func (p *parser) typeName() ast.Ident {
	name := p.name("a type")
	for length := 1; p.Accept("."); length++ {
		p.CheckChain(length)
		name.Name += "." + p.name("a type").Name
	}
	p.Refuse("[", "an array type")
	return name
}
