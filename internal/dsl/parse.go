package dsl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/PaesslerAG/gval"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

type parser struct {
	tokens  []token
	funcs   Functions
	grammar *grammar

	gval    *gval.Parser
	at      int // the last token taken
	nesting int
	// ranges holds the second operator of each a < b < c.
	ranges map[int]bool
	result *phrase
}

// parsers keeps the room for tokens, which is several times the size of a tree.
var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) release() {
	clear(p.tokens)
	*p = parser{tokens: p.tokens[:0]}
	parsers.Put(p)
}

func (p *parser) expression() (*expr.Node, error) {
	if t := p.tokens[0]; t.kind == name && p.peek().kind == end { // as in most templates; gval has nothing to group
		return field(t.text, t.offset)
	}
	whole, err := p.parseAll()
	if err != nil {
		return nil, err
	}
	if p.peek().kind != end {
		return nil, p.unexpected("an operator such as ==, AND or OR")
	}
	return whole.node, nil
}

func (p *parser) condition() (*expr.Node, error) {
	if p.tokens[0].kind == end {
		return &expr.Node{Value: event.OfBool(true)}, nil
	}
	root, err := p.expression()
	if err != nil {
		return nil, err
	}
	if root.IsConstant() && root.Kind() == event.String {
		return nil, expr.Errorf(root.Offset, "the whole condition is in quotes, which makes it text; remove them")
	}
	return root, checkTest(root)
}

// operand parses what stands between infix operators.
func (p *parser) operand(ctx context.Context) (*phrase, error) {
	t := p.scanned()
	first := p.at
	if p.nesting > MaxNesting {
		return nil, expr.Errorf(t.offset, "this is nested more than %d levels deep; flatten it", MaxNesting)
	}
	p.nesting++
	n, err := p.primary(ctx, t)
	for err == nil && (p.peek().kind == selector || p.peek().spelling == "[") {
		n, err = p.suffix(ctx, n)
	}
	if p.nesting--; err == nil && n.Span.IsEmpty() { // or else it is in parentheses
		n.Span = p.span(first, p.at)
	}
	return &phrase{parser: p, node: n, first: first, last: p.at}, err
}

// span covers the tokens from first to last.
func (p *parser) span(first, last int) expr.Span {
	return spanOf(p.tokens[first].offset, p.tokens[last].offset+len(p.tokens[last].text))
}

func spanOf(from, to int) expr.Span {
	return expr.Span{From: int32(from), To: int32(to)} //nolint:gosec // within MaxLength
}

func (p *parser) primary(ctx context.Context, t token) (*expr.Node, error) {
	switch {
	case t.kind == literal:
		return &expr.Node{Value: t.value, Offset: t.offset}, nil
	case t.kind == name && p.accept("("):
		return p.namedCall(ctx, t)
	case t.kind == name:
		return field(t.text, t.offset)
	case t.spelling == "not":
		negated, err := p.nested(ctx, p.grammar.negated)
		if err != nil {
			return nil, err
		}
		return builtin("not", t.offset, negated.node), checkTest(negated.node)
	case t.spelling == "-" || t.spelling == "+":
		p.gval.Scan()
		signed, err := p.operand(ctx)
		if err != nil {
			return nil, err
		}
		return sign(t, signed.node), nil
	case t.spelling == "(" || t.spelling == "[":
		items, err := p.items(ctx)
		if t.spelling == "(" && len(items) == 1 && p.tokens[p.at-1].spelling != "," {
			return items[0], err
		}
		return builtin("list", t.offset, items...), err
	case p.at == 0:
		return nil, expr.Errorf(t.offset, "found %s, want a field or a value", describe(t))
	default:
		return nil, expr.Errorf(t.offset, "found %s, want a field or a value after %q", describe(t), p.tokens[p.at-1].text)
	}
}

func field(text string, offset int) (*expr.Node, error) {
	span := spanOf(offset, offset+len(text))
	if len(text) > 1 && text[0] == '.' {
		text, offset = text[1:], offset+1
	}
	path, err := event.ParsePath(text)
	if mistake, ok := errors.AsType[*event.PathError](err); ok {
		return nil, expr.Errorf(offset+mistake.Offset, "%s", mistake.Cause)
	}
	return &expr.Node{Path: &path, Offset: offset, Span: span}, err
}

func sign(t token, n *expr.Node) *expr.Node {
	if t.spelling == "-" && n.IsConstant() && n.Kind() == event.Number && n.Value.Text()[0] != '-' {
		return &expr.Node{Value: expr.NumberOf(event.OfString("-" + n.Value.Text())), Offset: t.offset} // keeps every digit
	}
	return builtin(t.spelling, t.offset, &expr.Node{Value: event.OfInt(0)}, n)
}

// items parses what is between the bracket just taken and its partner.
func (p *parser) items(ctx context.Context) ([]*expr.Node, error) {
	opener, closer := p.tokens[p.at], ")"
	if opener.spelling == "[" {
		closer = "]"
	}
	var items []*expr.Node
	for !p.accept(closer) {
		if p.peek().kind == end {
			return nil, expr.Errorf(opener.offset, "this %q is never closed; add %q", opener.text, closer)
		}
		if len(items) > 0 && p.tokens[p.at].spelling != "," {
			return nil, p.unexpected(fmt.Sprintf(`an operator, "," or %q`, closer))
		}
		item, err := p.nested(ctx, p.grammar.whole)
		if err != nil {
			return nil, err
		}
		items = append(items, item.node)
		p.accept(",")
	}
	return items, nil
}

// suffix parses a subscript, a key or a method that follows n.
func (p *parser) suffix(ctx context.Context, n *expr.Node) (*expr.Node, error) {
	t := p.take()
	switch {
	case t.kind != selector:
		items, err := p.items(ctx)
		if err != nil {
			return nil, err
		}
		if len(items) != 1 {
			return nil, expr.Errorf(t.offset, `want one index or key here, such as [0] or ["key"]`)
		}
		return builtin("at", n.Offset, n, items[0]), nil
	case t.text == ".":
		return nil, expr.Errorf(t.offset, `want a key after "."; write an unusual key as ["my key"]`)
	case p.accept("("):
		return p.call(ctx, t.text[1:], t.offset+1, n)
	default:
		return builtin("at", n.Offset, n, &expr.Node{Value: event.OfString(t.text[1:])}), nil
	}
}

// namedCall parses f(x), or a.b.f(x), which means f(a.b, x).
func (p *parser) namedCall(ctx context.Context, t token) (*expr.Node, error) {
	dot := strings.LastIndexByte(t.text, '.')
	if _, hosted := p.funcs[t.text]; hosted || dot <= 0 || strings.HasSuffix(t.text, "]") {
		return p.call(ctx, t.text, t.offset)
	}
	receiver, err := field(t.text[:dot], t.offset)
	if err != nil {
		return nil, err
	}
	return p.call(ctx, t.text[dot+1:], t.offset+dot+1, receiver)
}

func (p *parser) call(ctx context.Context, name string, offset int, receiver ...*expr.Node) (*expr.Node, error) {
	args, err := p.items(ctx)
	if err != nil {
		return nil, err
	}
	return p.funcs.call(name, offset, append(receiver, args...))
}

func builtin(name string, offset int, args ...*expr.Node) *expr.Node {
	return &expr.Node{Func: expr.Builtin(name), Args: args, Offset: offset}
}

// unexpected explains why the next token cannot follow a complete operand.
func (p *parser) unexpected(want string) error {
	t := p.peek()
	word := t
	if strings.EqualFold(t.text, "not") && p.tokens[p.at+2].kind == name {
		word = p.tokens[p.at+2]
	}
	fix := ""
	switch text := strings.ToLower(word.text); {
	case text == ")" && p.nesting == 0, text == "]" && p.nesting == 0:
		return expr.Errorf(t.offset, "this %q closes nothing; remove it", text)
	case text == "like" || text == "ilike":
		fix = "x =~ 'pattern', starts_with(x, 'a') or contains(x, 'a')"
	case text == "between":
		fix = "1 <= x <= 5"
	case text == "if":
		fix = "if(test, a, b)"
	case word.kind == name && findBuiltin(text) != nil:
		fix = findBuiltin(text).Name + "(x, ...)"
		if findBuiltin(text).MaxArgs == 1 {
			fix = findBuiltin(text).Name + "(x)"
		}
	default:
		return expr.Errorf(t.offset, "found %s, want %s", describe(t), want)
	}
	return expr.Errorf(word.offset, "%q is not an operator; write %s", word.text, fix)
}

func describe(t token) string {
	if t.kind == end {
		return "the end"
	}
	return fmt.Sprintf("%.40q", t.text)
}
