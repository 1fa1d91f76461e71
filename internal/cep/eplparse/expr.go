package eplparse

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// The functions here go from the loosest operator to the tightest.

func (p *parser) expr() ast.Expr {
	defer p.nest()()
	return p.chain(p.conjunction, ast.Or)
}

func (p *parser) conjunction() ast.Expr { return p.chain(p.bitwise, ast.And) }

func (p *parser) bitwise() ast.Expr { return p.chain(p.negation, ast.BitAnd, ast.BitOr, ast.BitXor) }

func (p *parser) negation() ast.Expr {
	if !p.at("not") {
		return p.chain(p.relation, ast.Equal, ast.NotEqual, ast.IsNot, ast.Is)
	}
	defer p.nest()()
	return &ast.Unary{Pos: p.take().Pos, Op: ast.Not, X: p.negation()}
}

func (p *parser) relation() ast.Expr {
	x := p.chain(p.concatenation, ast.Less, ast.LessEq, ast.Greater, ast.GreaterEq)
	pos, not := p.peek().Pos, p.accept("not")
	switch {
	case p.accept("in"):
		return p.in(pos, x, not)
	case p.accept("between"):
		low := p.concatenation()
		p.expect("and")
		return &ast.Between{Pos: pos, X: x, Not: not, Low: low, High: p.concatenation()}
	case p.accept("like"):
		like := &ast.Like{Pos: pos, X: x, Not: not, Pattern: p.concatenation()}
		if p.accept("escape") {
			like.Escape = p.primary()
		}
		return like
	case p.accept("regexp"):
		return &ast.Regexp{Pos: pos, X: x, Not: not, Pattern: p.concatenation()}
	case not:
		p.want(`"in", "between", "like" or "regexp"`)
	}
	return x
}

// in reads a list, a range or a subquery.
func (p *parser) in(pos ast.Pos, x ast.Expr, not bool) ast.Expr {
	if p.at("( select") {
		kind := ast.SubqueryIn
		if not {
			kind = ast.SubqueryNotIn
		}
		return &ast.Subquery{Pos: pos, Kind: kind, X: x, Select: p.subquery()}
	}
	closing, round := "]", !p.accept("[")
	if round {
		closing = ")"
		p.expect("(")
	}
	list := separated(p, ",", p.expr)
	if len(list) > 1 || !p.accept(":") {
		p.expect(closing)
		return &ast.In{Pos: pos, X: x, Not: not, List: list}
	}
	between := &ast.Between{Pos: pos, X: x, Not: not, Low: list[0], High: p.expr(), OpenLow: round}
	if between.OpenHigh = p.accept(")"); !between.OpenHigh && !p.accept("]") {
		p.want(`"]" or ")"`)
	}
	return between
}

func (p *parser) concatenation() ast.Expr { return p.chain(p.sum, ast.Concat) }

func (p *parser) sum() ast.Expr { return p.chain(p.product, ast.Add, ast.Sub) }

func (p *parser) product() ast.Expr { return p.chain(p.signed, ast.Mul, ast.Div, ast.Mod) }

func (p *parser) signed() ast.Expr {
	if !p.at("-") && !p.at("+") || p.ahead(1).kind == number {
		return p.methods(p.primary())
	}
	defer p.nest()()
	if sign := p.take(); sign.key == "-" {
		return &ast.Unary{Pos: sign.Pos, Op: ast.Sub, X: p.signed()}
	}
	return p.signed()
}

// chain reads operands joined by any of ops, which group from the left.
func (p *parser) chain(operand func() ast.Expr, ops ...ast.Op) ast.Expr {
	x := operand()
	for length := 1; ; length++ {
		pos := p.peek().Pos
		i := slices.IndexFunc(ops, func(op ast.Op) bool {
			return p.accept(string(op)) || op == ast.NotEqual && p.accept("<>")
		})
		if i < 0 {
			return x
		}
		p.checkChain(length)
		for _, quantifier := range []string{"any", "some", "all"} {
			p.refuse(quantifier+" (", "a comparison with "+quantifier)
		}
		x = &ast.Binary{Pos: pos, Op: ops[i], X: x, Y: operand()}
	}
}

func (p *parser) primary() ast.Expr {
	t := p.peek()
	switch {
	case t.kind == number && p.atPeriod():
		return p.period()
	case t.kind == number, (p.at("-") || p.at("+")) && p.ahead(1).kind == number:
		return p.number()
	case t.kind == quoted:
		return &ast.Literal{Pos: t.Pos, Kind: ast.String, Text: p.take().text}
	case p.accept("null"):
		return &ast.Literal{Pos: t.Pos, Kind: ast.Null}
	case p.accept("true"), p.accept("false"):
		return &ast.Literal{Pos: t.Pos, Kind: ast.Bool, Bool: t.key == "true"}
	case p.at("( select"):
		return &ast.Subquery{Pos: t.Pos, Kind: ast.SubqueryValue, Select: p.subquery()}
	case p.at("exists ( select"):
		return &ast.Subquery{Pos: p.take().Pos, Kind: ast.SubqueryExists, Select: p.subquery()}
	case p.at("("):
		return p.parenthesized()
	case p.at("{"):
		return &ast.Array{Pos: t.Pos, Items: enclosed(p, "{", "}", p.expr)}
	case p.accept("case"):
		return p.caseOf(t.Pos)
	case p.accept("cast ("):
		return p.cast(t.Pos)
	}
	p.refuse("?", "a substitution parameter")
	p.refuse("exists (", "exists on a property")
	p.refuse("new {", "the new operator")
	switch {
	case p.atName() && p.ahead(1).key == "(":
		return p.call(nil)
	case p.accept("current_timestamp"):
		return &ast.Call{Pos: t.Pos, Name: t.text}
	case !p.atName():
		p.want("a value")
	}
	return p.ref()
}

func (p *parser) parenthesized() ast.Expr {
	p.expect("(")
	x := p.expr()
	p.expect(")")
	return x
}

// ref reads a path, up to a method or a star.
func (p *parser) ref() *ast.Ref {
	first := p.name("a name")
	ref := &ast.Ref{Pos: first.Pos, Path: []ast.Step{{Pos: first.Pos, Name: first.Name}}}
	for {
		p.checkChain(len(ref.Path))
		p.accept("?") // it marks a property that may be missing, as any dynamic one may
		step := p.ahead(1)
		switch {
		case p.at(".") && step.isName() && p.ahead(2).key != "(":
			p.next += 2
			ref.Path = append(ref.Path, ast.Step{Pos: step.Pos, Name: step.text})
		case p.accept("["):
			ref.Path = append(ref.Path, ast.Step{Pos: step.Pos, IsIndex: true, Index: p.whole()})
			p.expect("]")
		default:
			p.refuse("=>", "a lambda expression")
			return ref
		}
	}
}

func (p *parser) methods(x ast.Expr) ast.Expr {
	for length := 1; p.at(".") && p.ahead(1).key != "*"; length++ {
		p.checkChain(length)
		if p.take(); !p.peek().isName() {
			p.want("a name")
		}
		if p.ahead(1).key != "(" {
			unsupported(p.peek(), "a property of a computed value")
		}
		x = p.call(x)
	}
	return x
}

func (p *parser) call(receiver ast.Expr) ast.Expr {
	name := p.take()
	call := &ast.Call{Pos: name.Pos, Receiver: receiver, Name: name.text}
	call.Args = enclosed(p, "(", ")", func() ast.Expr {
		if p.tokens[p.next-1].key == "(" && (p.atModifier("distinct") || p.atModifier("all")) {
			call.Distinct = p.take().key == "distinct"
		}
		if p.ahead(1).key == ":" {
			unsupported(p.peek(), "a named parameter")
		}
		return p.starOrExpr()
	})
	return call
}

// atModifier tells a keyword before a value from a property of the same name.
func (p *parser) atModifier(key string) bool {
	next := p.ahead(1)
	return p.at(key) && (next.kind != symbol && next.key != "from" && next.key != "as" || next.key == "(" || next.key == "*")
}

func (p *parser) starOrExpr() ast.Expr {
	if p.at("*") {
		return &ast.Star{Pos: p.take().Pos}
	}
	x := p.expr()
	if ref, ok := x.(*ast.Ref); ok && p.accept(". *") {
		return &ast.Star{Pos: ref.Pos, Of: ref}
	}
	return x
}

func (p *parser) caseOf(pos ast.Pos) ast.Expr {
	c := &ast.Case{Pos: pos}
	if !p.at("when") {
		c.Value = p.expr()
	}
	p.expect("when")
	c.Whens = separated(p, "when", func() ast.When {
		condition := p.expr()
		p.expect("then")
		return ast.When{If: condition, Then: p.expr()}
	})
	c.Else = p.after("else")
	p.expect("end")
	return c
}

func (p *parser) cast(pos ast.Pos) ast.Expr {
	x := p.expr()
	if !p.accept("as") {
		p.expect(",")
	}
	cast := &ast.Cast{Pos: pos, X: x, Type: p.typeName()}
	p.refuse(", dateformat", "a cast with a date format")
	p.expect(")")
	return cast
}

func (p *parser) typeName() ast.Ident {
	name := p.name("a type")
	for length := 1; p.accept("."); length++ {
		p.checkChain(length)
		name.Name += "." + p.name("a type").Name
	}
	p.refuse("[", "an array type")
	return name
}
