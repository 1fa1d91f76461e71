// Package eplparse reads statements in Esper's Event Processing Language.
//
// Keywords are in any letter case, and most are reserved only where they could be
// meant. What is valid EPL but not supported is refused by name.
package eplparse

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// Parse reads one statement. Its error is an [*ast.Error].
func Parse(text string) (ast.Statement, error) { return parse(text, (*parser).statement) }

// ParseExpr reads an expression alone. Its error is an [*ast.Error].
func ParseExpr(text string) (ast.Expr, error) { return parse(text, (*parser).expr) }

func parse[N ast.Node](text string, whole func(*parser) N) (N, error) {
	dialect := syntax.Dialect{
		Comments: []string{"//"},
		Symbols:  strings.Fields("-> <= >= <> != || => ( ) [ ] { } , . : ; = < > + - * / % & | ^ # @ ?"),
		Mistakes: map[string]string{
			"==": `EPL has no "=="; write "="`,
			"&&": `EPL has no "&&"; write "and"`,
			"!":  `EPL has no "!"; write "not"`,
		},
		Escapes: true,
	}
	return syntax.Parse(dialect, text, func(tokens *syntax.Parser) N {
		p := &parser{tokens}
		node := whole(p)
		p.finish()
		return node
	})
}

type parser struct{ *syntax.Parser }

func (p *parser) finish() {
	if p.Accept(";") && p.Peek().Kind != syntax.End {
		syntax.Failf(p.Peek(), "a second statement starts here; give each one by itself")
	}
	if p.Peek().Kind != syntax.End {
		p.Want("the end of the statement")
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

func (p *parser) atName() bool { return p.Peek().IsName() && !isReserved(p.Peek().Key) }

func (p *parser) name(what string) ast.Ident {
	if !p.atName() {
		p.Want(what)
	}
	return p.Take().Ident()
}

// alias reads "as name", a bare name, or nothing.
func (p *parser) alias() ast.Ident {
	if p.Accept("as") || p.atName() && !startsClause(p.Peek().Key) {
		return p.name("a name")
	}
	return ast.Ident{}
}

// after reads an expression if the words come first.
func (p *parser) after(words string) ast.Expr {
	if p.Accept(words) {
		return p.expr()
	}
	return nil
}
