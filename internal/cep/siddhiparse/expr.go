package siddhiparse

import (
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// operators are those of one precedence, by their spelling.
type operators map[string]ast.Op

func (p *parser) expr() ast.Expr {
	defer p.Nest()()
	return p.binary(operators{"or": ast.Or}, func() ast.Expr { return p.binary(operators{"and": ast.And}, p.negation) })
}

// negation takes null for false, as Siddhi does a comparison with null.
func (p *parser) negation() ast.Expr {
	if !p.At("not") {
		x := p.binary(operators{"==": ast.Equal, "!=": ast.NotEqual}, p.comparison)
		if p.At("=") {
			syntax.Failf(p.Peek(), `a single "=" does not compare; write "=="`)
		}
		return x
	}
	defer p.Nest()()
	pos := p.Take().Pos
	return &ast.Unary{Pos: pos, Op: ast.Not, X: orFalse(p.negation())}
}

func orFalse(x ast.Expr) ast.Expr {
	pos := ast.Pos(x.Offset())
	return &ast.Call{Pos: pos, Name: "coalesce", Args: []ast.Expr{x, &ast.Literal{Pos: pos, Kind: ast.Bool}}}
}

// value reads an expression whose result is used, and not only tested.
func (p *parser) value() ast.Expr { return asValue(p.expr()) }

// asValue makes a test give false where EPL's would give null. A filter does without
// that, as null does not hold, and so keeps the shape that indexes look for.
func asValue(x ast.Expr) ast.Expr {
	switch x := x.(type) {
	case *ast.Binary:
		if isArithmetic := x.Siddhi; !isArithmetic && x.Op != ast.Is {
			return orFalse(x)
		}
	case *ast.Call:
		if x.Name == "contains" {
			return orFalse(x)
		}
	}
	return x
}

func (p *parser) comparison() ast.Expr {
	x := p.binary(operators{"<": ast.Less, "<=": ast.LessEq, ">": ast.Greater, ">=": ast.GreaterEq}, p.sum)
	p.Refuse("in", "looking in a table")
	p.Refuse("instanceof", "instanceof")
	switch pos := p.Peek().Pos; {
	case p.Accept("is"):
		p.Expect("null")
		return isNull(pos, x)
	case p.Accept("contains"):
		return &ast.Call{Pos: pos, Receiver: x, Name: "contains", Args: []ast.Expr{p.sum()}}
	}
	return x
}

func isNull(pos ast.Pos, x ast.Expr) ast.Expr {
	return &ast.Binary{Pos: pos, Op: ast.Is, X: asValue(x), Y: &ast.Literal{Pos: pos, Kind: ast.Null}}
}

func (p *parser) sum() ast.Expr {
	return p.binary(operators{"+": ast.Add, "-": ast.Sub}, func() ast.Expr {
		return p.binary(operators{"*": ast.Mul, "/": ast.Div, "%": ast.Mod}, p.primary)
	})
}

// binary reads operands joined by any of ops, which group from the left.
func (p *parser) binary(ops operators, operand func() ast.Expr) ast.Expr {
	x := operand()
	for length := 1; ops[p.Peek().Key] != ""; length++ {
		p.CheckChain(length)
		t := p.Take()
		b := &ast.Binary{Pos: t.Pos, Op: ops[t.Key], X: x, Y: operand(), Siddhi: strings.ContainsAny(t.Key, "+-*/%")}
		if b.Op == ast.Equal || b.Op == ast.NotEqual {
			b.X, b.Y = asValue(b.X), asValue(b.Y)
		}
		x = b
	}
	return x
}

func (p *parser) primary() ast.Expr {
	switch t, next := p.Peek(), p.Ahead(1); {
	case t.Kind == syntax.Number && isUnit(next.Key):
		return milliseconds(p.period())
	case t.Kind == syntax.Number, (p.At("-") || p.At("+")) && next.Kind == syntax.Number:
		return p.Number()
	case t.Kind == syntax.Quoted:
		return &ast.Literal{Pos: t.Pos, Kind: ast.String, Text: p.text()}
	case p.Accept("true"), p.Accept("false"):
		return &ast.Literal{Pos: t.Pos, Kind: ast.Bool, Bool: t.Key == "true"}
	case p.Accept("("):
		x := p.expr()
		p.Expect(")")
		return x
	case t.IsName() && (next.Key == "(" || next.Key == ":"):
		return p.call()
	}
	ref := p.ref()
	column, isAlias := p.aliases[ref.Path[0].Name]
	if !isAlias || len(ref.Path) > 1 {
		return ref
	}
	if p.expanded += len(column.Text); p.expanded > syntax.MaxLength {
		syntax.Failf(ref, "with its names written out, having is over %d bytes long", syntax.MaxLength)
	}
	return column.Expr
}

func (p *parser) ref() *ast.Ref {
	path := syntax.Separated(p.Parser, ".", func() ast.Step {
		name := p.name("a value")
		p.Refuse("[", "an index")
		return ast.Step{Pos: name.Pos, Name: name.Name}
	})
	p.CheckChain(len(path))
	return &ast.Ref{Pos: path[0].Pos, Path: path}
}

func (p *parser) call() ast.Expr {
	name := p.qualifiedName("the name of a function")
	call := &ast.Call{Pos: name.Pos, Name: strings.ToLower(name.Name)}
	switch call.Name {
	case "count", "sum", "avg", "min", "max":
		call.Args = []ast.Expr{p.aggregated(call)}
	case "coalesce":
		call.Args = syntax.Enclosed(p.Parser, "(", ")", p.value)
	default:
		syntax.Failf(name, "the function %.60s is not supported", name.Name)
	}
	return call
}

// aggregated reads the argument of an aggregate, whose names are never those of columns.
func (p *parser) aggregated(call *ast.Call) ast.Expr {
	aliases := p.aliases
	p.aliases, p.aggregates = nil, true
	defer func() { p.aliases = aliases }()
	if call.Name == "count" && (p.Accept("( )") || p.Accept("( * )")) {
		return &ast.Star{Pos: call.Pos}
	}
	p.Expect("(")
	x := p.expr()
	p.Expect(")")
	switch call.Name {
	case "count": // of every event: the test is never null, and x is still checked
		return isNull(call.Pos, x)
	case "sum": // as a long or a double
		return &ast.Binary{Pos: call.Pos, Op: ast.Add, X: x, Y: &ast.Literal{Pos: call.Pos, Kind: ast.Long}}
	}
	return x
}
