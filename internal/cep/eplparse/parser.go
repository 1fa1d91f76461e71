// Package eplparse reads statements in Esper's Event Processing Language.
//
// Keywords are in any letter case, and most are reserved only where they could be
// meant. What is valid EPL but not supported is refused by name.
package eplparse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// The limits of a statement.
const (
	maxLength = 256 << 10 // bytes
	maxDepth  = 100       // parts within parts
	maxChain  = 1000      // operators, methods or sources in a row
)

// Parse reads one statement. Its error is an [*ast.Error].
func Parse(text string) (ast.Statement, error) { return parse(text, (*parser).statement) }

// ParseExpr reads an expression alone. Its error is an [*ast.Error].
func ParseExpr(text string) (ast.Expr, error) { return parse(text, (*parser).expr) }

func parse[N ast.Node](text string, whole func(*parser) N) (N, error) {
	var none N
	if len(text) > maxLength {
		return none, ast.Errorf(ast.Pos(0), "the statement is %d bytes long; the limit is %d", len(text), maxLength)
	}
	tokens, err := scan(text)
	if err != nil {
		return none, err
	}
	p := &parser{text: text, tokens: tokens}
	var node N
	if err := p.try(func() { node = whole(p); p.finish() }); err != nil {
		return none, err
	}
	return node, nil
}

type parser struct {
	text   string
	tokens []token // the last is the end
	next   int
	depth  int
}

// try runs f, which leaves by a panic at the first mistake.
func (p *parser) try(f func()) (err error) {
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

func (p *parser) finish() {
	if p.accept(";") && p.peek().kind != end {
		failf(p.peek(), "a second statement starts here; give each one by itself")
	}
	if p.peek().kind != end {
		p.want("the end of the statement")
	}
}

func failf(at ast.Node, format string, args ...any) {
	panic(ast.Errorf(at, format, args...))
}

func unsupported(at ast.Node, what string) { failf(at, "%s is not supported", what) }

// refuse fails if the words come next, since they start what is not supported.
func (p *parser) refuse(words, what string) {
	if p.at(words) {
		unsupported(p.peek(), what)
	}
}

// want fails at the next token, which is not what the grammar needs.
func (p *parser) want(what string) {
	t := p.peek()
	if t.kind == end {
		failf(t, "the statement ends too soon: want %s", what)
	}
	failf(t, "unexpected %.40q: want %s", p.text[t.Pos:t.end], what)
}

// nest counts a level of nesting, until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		failf(p.peek(), "the statement is nested more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) checkChain(length int) {
	if length > maxChain {
		failf(p.peek(), "more than %d parts in a row", maxChain)
	}
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek()
	p.next++
	return t
}

// at reports whether keywords and symbols, given with spaces between, come next.
func (p *parser) at(words string) bool {
	n := 0
	for w := range strings.SplitSeq(words, " ") {
		if p.ahead(n).key != w {
			return false
		}
		n++
	}
	return true
}

func (p *parser) accept(words string) bool {
	if !p.at(words) {
		return false
	}
	p.next += 1 + strings.Count(words, " ")
	return true
}

func (p *parser) expect(words string) {
	if !p.accept(words) {
		p.want(fmt.Sprintf("%q", words))
	}
}

// isReserved reports whether a word is never a name, unless it follows a dot.
func isReserved(key string) bool {
	switch key {
	case "select", "from", "where", "having", "as", "and", "or", "not", "is", "in", "between",
		"case", "when", "then", "else", "null", "true", "false":
		return true
	}
	return false
}

// startsClause reports whether a word could go on with a statement, and so is
// taken for an alias only after "as".
func startsClause(key string) bool {
	return slices.Contains([]string{
		"group", "output", "order", "limit", "for", "on", "join", "inner", "left", "right", "full", "outer",
		"unidirectional", "retain", "match_recognize", "insert", "set", "delete", "update", "merge",
	}, key)
}

func (p *parser) atName() bool { return p.peek().isName() && !isReserved(p.peek().key) }

func (p *parser) name(what string) ast.Ident {
	if !p.atName() {
		p.want(what)
	}
	return p.take().ident()
}

// alias reads "as name", a bare name, or nothing.
func (p *parser) alias() ast.Ident {
	if p.accept("as") || p.atName() && !startsClause(p.peek().key) {
		return p.name("a name")
	}
	return ast.Ident{}
}

// after reads an expression if the words come first.
func (p *parser) after(words string) ast.Expr {
	if p.accept(words) {
		return p.expr()
	}
	return nil
}

// separated reads one item or more.
func separated[T any](p *parser, by string, item func() T) []T {
	items := []T{item()}
	for p.accept(by) {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in brackets, which may be empty.
func enclosed[T any](p *parser, opening, closing string, item func() T) []T {
	p.expect(opening)
	if p.accept(closing) {
		return nil
	}
	items := separated(p, ",", item)
	if !p.accept(closing) {
		p.want(fmt.Sprintf(`"," or %q`, closing))
	}
	return items
}
