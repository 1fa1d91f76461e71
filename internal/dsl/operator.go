package dsl

import (
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// infix joins two phrases by the operator between them.
func (p *parser) infix(left, right *phrase) (_ *phrase, err error) {
	t := p.tokens[left.last+1]
	joined := &phrase{parser: p, first: left.first, last: right.last, operator: t.spelling, right: right}
	a, b := left.node, right.node
	switch precedence := precedenceOf(t.spelling); {
	case precedence <= conjunction:
		joined.node, err = junction(t.spelling, a, b)
	case precedence == comparison && precedenceOf(left.operator) == comparison:
		joined.node, err = p.chain(left, t, right)
	case precedence == comparison:
		joined.node, err = p.compare(a, t, right)
	case t.spelling == "??":
		joined.node = builtin("coalesce", a.Offset, a, b)
	case t.spelling == "+":
		joined.node = plus(a, b)
	default:
		joined.node = builtin(t.spelling, a.Offset, a, b)
	}
	if err == nil {
		joined.node.Span = p.span(left.first, right.last)
	}
	return joined, err
}

// junction keeps a run of one operator in one node, so that a long run is not a deep tree.
func junction(name string, a, b *expr.Node) (*expr.Node, error) {
	if err := checkTest(a); err != nil {
		return nil, err
	}
	if a.Func != expr.Builtin(name) {
		return builtin(name, a.Offset, a, b), checkTest(b)
	}
	a.Args = append(a.Args, b)
	return a, checkTest(b)
}

// checkTest catches mistakes such as `x == 'a' OR 'b'`, which would always hold.
func checkTest(n *expr.Node) error {
	switch kind := n.Kind(); {
	case kind == event.Missing || kind == event.Bool:
		return nil
	case n.IsConstant():
		return expr.Errorf(n.Offset, "%.40s is not a test; write x == %.40[1]s, or x in [...] for several values", n.Value)
	case kind == event.Array:
		return expr.Errorf(n.Offset, `a list is not a test; write x in [...], or .["my key"] for a field`)
	default:
		return expr.Errorf(n.Offset, "this gives a %s, not true or false; compare it with something", kind)
	}
}

// plus adds or joins. Where the source does not show which, the values decide.
func plus(a, b *expr.Node) *expr.Node {
	switch {
	case a.Kind() == event.String || b.Kind() == event.String:
		return builtin("concat", a.Offset, a, b)
	case a.Kind() == event.Number || b.Kind() == event.Number:
		return builtin("+", a.Offset, a, b)
	default:
		return builtin("add_or_concat", a.Offset, a, b)
	}
}

func (p *parser) compare(a *expr.Node, t token, right *phrase) (*expr.Node, error) {
	b := right.node
	name, negated := strings.CutPrefix(t.spelling, "not_")
	switch name {
	case "!=":
		name, negated = "==", true
	case "is", "is_not":
		if !b.IsConstant() || b.Kind() > event.Bool {
			return nil, expr.Errorf(t.offset, `"is" goes only with null, true and false; write "==" or "!="`)
		}
		name, negated = "==", name == "is_not"
	case "in":
		if b.IsConstant() && p.tokens[right.first].spelling == "(" { // SQL's list of one
			b = builtin("list", b.Offset, b)
			b.Span = p.span(right.first, right.last)
		}
		if kind := b.Kind(); kind != event.Missing && kind < event.String {
			return nil, expr.Errorf(b.Offset, `want a list after "in", such as [1, 2]`)
		}
	}
	n := builtin(name, a.Offset, a, b)
	if name == "contains" {
		n = builtin("in", a.Offset, b, a)
	}
	if negated {
		n = builtin("not", a.Offset, n)
	}
	return n, nil
}

// chain reads a < b < c as a < b AND b < c.
func (p *parser) chain(left *phrase, t token, right *phrase) (*expr.Node, error) {
	middle := left.right
	allowed := left.operator[0] == t.spelling[0] && strings.ContainsAny(t.spelling, "<>")
	// The middle is evaluated twice, so ranges inside it would double the work at each level.
	for i := middle.first; i <= middle.last; i++ {
		allowed = allowed && !p.ranges[i]
	}
	if !allowed {
		return nil, expr.Errorf(t.offset, "%q follows another comparison; join the two with AND, or add parentheses", t.text)
	}
	if p.ranges == nil {
		p.ranges = make(map[int]bool)
	}
	p.ranges[left.last+1] = true
	second := builtin(t.spelling, middle.node.Offset, middle.node, right.node)
	second.Span = p.span(middle.first, right.last)
	return junction("and", left.node, second)
}
