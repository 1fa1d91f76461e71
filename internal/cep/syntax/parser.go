// Package syntax is what the parsers of stream languages share: tokens, numbers,
// limits, and a cursor that stops at the first mistake.
package syntax

import (
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// The limits of a statement.
const (
	MaxLength = 256 << 10 // bytes
	maxDepth  = 100       // parts within parts
	maxChain  = 1000      // operators, methods or sources in a row
)

// A Parser is a place among the tokens of a text. It is used only within [Parse].
type Parser struct {
	text   string
	tokens []Token // the last is the end
	next   int
	depth  int
}

// Parse returns what a grammar makes of a text. Its error is an [*ast.Error].
func Parse[N any](d Dialect, text string, grammar func(*Parser) N) (node N, err error) {
	tokens, err := d.Scan(text)
	if err != nil {
		return node, err
	}
	err = try(func() { node = grammar(&Parser{text: text, tokens: tokens}) })
	return node, err
}

// try runs f, which leaves by a panic at the first mistake.
func try(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *ast.Error:
			err = r
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// Failf ends the parse with a mistake.
func Failf(at ast.Node, format string, args ...any) {
	panic(ast.Errorf(at, format, args...))
}

// Unsupported fails at something that the language has and the runtime lacks.
func Unsupported(at ast.Node, what string) { Failf(at, "%s is not supported", what) }

// Refuse fails if the words come next, since they start what is not supported.
func (p *Parser) Refuse(words, what string) {
	if p.At(words) {
		Unsupported(p.Peek(), what)
	}
}

// Want fails at the next token, which is not what the grammar needs.
func (p *Parser) Want(what string) {
	t := p.Peek()
	if t.Kind == End {
		Failf(t, "the statement ends too soon: want %s", what)
	}
	Failf(t, "unexpected %.40q: want %s", p.text[t.Pos:t.End], what)
}

// Nest counts a level of nesting, until the function that it returns is called.
// The outermost is level 0.
func (p *Parser) Nest() func() {
	if p.depth > maxDepth {
		Failf(p.Peek(), "the statement is nested more than %d deep", maxDepth)
	}
	p.depth++
	return func() { p.depth-- }
}

// CheckChain fails if a run of operators, methods or sources is too long.
func (p *Parser) CheckChain(length int) {
	if length > maxChain {
		Failf(p.Peek(), "more than %d parts in a row", maxChain)
	}
}

// Peek returns the next token.
func (p *Parser) Peek() Token { return p.Ahead(0) }

// Ahead returns the token n after the next.
func (p *Parser) Ahead(n int) Token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

// Take returns the next token and moves past it.
func (p *Parser) Take() Token {
	t := p.Peek()
	p.next++
	return t
}

// At reports whether keywords and symbols, given with spaces between, come next.
func (p *Parser) At(words string) bool {
	n := 0
	for w := range strings.SplitSeq(words, " ") {
		if p.Ahead(n).Key != w {
			return false
		}
		n++
	}
	return true
}

// Accept moves past the words if they come next.
func (p *Parser) Accept(words string) bool {
	if !p.At(words) {
		return false
	}
	p.next += 1 + strings.Count(words, " ")
	return true
}

// Expect moves past the words, which must come next.
func (p *Parser) Expect(words string) {
	if !p.Accept(words) {
		p.Want(fmt.Sprintf("%q", words))
	}
}

// Separated reads one item or more.
func Separated[T any](p *Parser, by string, item func() T) []T {
	items := []T{item()}
	for p.Accept(by) {
		items = append(items, item())
	}
	return items
}

// Enclosed reads a list in brackets, which may be empty.
func Enclosed[T any](p *Parser, opening, closing string, item func() T) []T {
	p.Expect(opening)
	if p.Accept(closing) {
		return nil
	}
	items := Separated(p, ",", item)
	if !p.Accept(closing) {
		p.Want(fmt.Sprintf(`"," or %q`, closing))
	}
	return items
}

// Skip moves past n tokens.
func (p *Parser) Skip(n int) { p.next += n }

// Last returns the token that was last moved past.
func (p *Parser) Last() Token { return p.Ahead(-1) }

// Since returns the text from start to the end of the last token.
func (p *Parser) Since(start ast.Pos) string { return p.text[start:p.Last().End] }
