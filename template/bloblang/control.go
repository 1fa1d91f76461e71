package bloblang

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// conditional reads what follows "if". As in Bento, a test that is null counts as
// false in an expression, and is an error in a statement.
func (p *parser) conditional(offset int, isStatement bool) *expr.Node {
	var arms []*expr.Node // tests and their outcomes, by turns
	outcome := func() *expr.Node {
		p.blank()
		if p.expect("{"); isStatement {
			defer p.descend()()
			return p.statements(p.at, "}")
		}
		return p.enclosed("}")
	}
	for more := true; more; {
		p.spaces()
		arms = append(arms, p.query(), outcome())
		hasElse := p.attempt(func() bool { p.blank(); return p.keyword("else") })
		if more = hasElse && p.attempt(func() bool { p.spaces(); return p.keyword("if") }); hasElse && !more {
			arms = append(arms, constant(offset, event.OfBool(true)), outcome())
		}
	}
	f, src := p.frame, p.src
	return enclosure("if", offset, 0, func(e *event.Event) (event.Value, error) {
		for i := 0; i < len(arms); i += 2 {
			v, err := f.operand(arms[i])
			if err == nil && v.Kind() != event.Bool && (isStatement || v.Kind() != event.Null) {
				err = mismatch("if", booleans, v)
			}
			switch {
			case err != nil && isStatement:
				return nothing, onLine(src, arms[i].Offset, err)
			case err != nil:
				return nothing, err
			case v.Bool():
				return arms[i+1].Eval(e)
			}
		}
		return nothing, nil
	}, arms...)
}

// match reads what follows "match". A case that is a literal is compared with the
// subject, and any other is a test.
func (p *parser) match(offset int) *expr.Node {
	var subject *expr.Node
	context := p.contexts[len(p.contexts)-1]
	if p.spaces(); !p.sees("{") {
		subject, context = p.query(), new(event.Value)
	}
	p.blank()
	p.expect("{")
	cases := p.within(context, func() *expr.Node { return p.cases(offset) })
	if subject == nil {
		return cases
	}
	return p.bind(offset, context, subject, cases)
}

func (p *parser) cases(offset int) *expr.Node {
	var arms []*expr.Node // tests and their outcomes, by turns
	for p.blank(); p.err == nil && !p.take("}"); p.blank() {
		test := p.caseTest()
		p.blank()
		arms = append(arms, test, p.query())
		if newLine := p.blank(); !p.take(",") && !newLine && !p.sees("}") {
			p.want(`",", a new line or "}"`)
		}
	}
	f := p.frame
	return enclosure("match", offset, 0, func(e *event.Event) (event.Value, error) {
		for i := 0; i < len(arms); i += 2 {
			if v, err := f.operand(arms[i]); err != nil {
				return nothing, err
			} else if v.Bool() {
				return arms[i+1].Eval(e)
			}
		}
		return nothing, nil
	}, arms...)
}

func (p *parser) caseTest() *expr.Node {
	offset := p.at
	if p.attempt(func() bool { word, ok := p.wordBefore("=>"); return ok && word == "_" }) {
		return constant(offset, event.OfBool(true))
	}
	test := p.query()
	p.expect("=>")
	if p.err == nil && isLiteral(test) {
		return p.operator("==", offset, p.resolve(p.this(offset)), test)
	}
	return test
}

// isLiteral reports whether n, not yet compiled, has only literals and arithmetic in it.
func isLiteral(n *expr.Node) bool {
	if n.IsConstant() {
		return true
	}
	_, isOperator := operators()[n.Func.Name]
	return (isOperator || n.Func.Name == "[]" || n.Func.Name == "{}") &&
		!slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return !isLiteral(arg) })
}

// scoped reads the rest of subject.(query).
func (p *parser) scoped(offset int, subject *expr.Node) *expr.Node {
	context := new(event.Value)
	return p.bind(offset, context, subject, p.within(context, func() *expr.Node { return p.enclosed(")") }))
}

// bind evaluates body with the value of subject in context.
func (p *parser) bind(offset int, context *event.Value, subject, body *expr.Node) *expr.Node {
	f := p.frame
	return form("with", offset, 0, func(e *event.Event) (_ event.Value, err error) {
		if *context, err = f.operand(subject); err != nil {
			return nothing, err
		}
		return body.Eval(e)
	}, subject, body)
}

// junction is && or ||, which takes a number as true unless it is zero.
func (p *parser) junction(name string, offset int, operands ...*expr.Node) *expr.Node {
	f, decisive := p.frame, name == "||"
	return form(name, offset, 0, func(*event.Event) (event.Value, error) {
		for _, operand := range operands {
			v, err := f.operand(operand)
			if err != nil {
				return nothing, err
			}
			if !(booleans | numbers).has(v) {
				return nothing, mismatch(name, booleans, v)
			}
			if expr.Truthy(v) == decisive {
				return event.OfBool(decisive), nil
			}
		}
		return event.OfBool(!decisive), nil
	}, operands...)
}

// or gives its second argument in place of a first that fails or is null.
func or(c *site) (event.Value, error) {
	if v, err := c.nodes[0].Eval(c.event); err == nil && !v.IsNull() {
		return v, nil
	}
	return c.nodes[1].Eval(c.event)
}

func catch(c *site) (event.Value, error) {
	v, err := c.nodes[0].Eval(c.event)
	if err == nil || isDeleted(err) {
		return v, err
	}
	return c.apply(event.OfString(err.Error()))
}
