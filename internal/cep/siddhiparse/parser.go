// Package siddhiparse reads stream definitions and queries in WSO2's Siddhi
// language. Where Siddhi and EPL mean different things by the same words, the
// tree spells out Siddhi's meaning. What is not supported is refused by name.
package siddhiparse

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func dialect() syntax.Dialect {
	return syntax.Dialect{
		Comments: []string{"--", "//"}, // the second is Siddhi 2's
		Symbols:  strings.Fields("-> <= >= == != ( ) [ ] { } , . : ; = < > + - * / % # @ ?"),
		Mistakes: map[string]string{
			"<>": `Siddhi has no "<>"; write "!="`,
			"&&": `Siddhi has no "&&"; write "and"`,
			"||": `Siddhi has no "||"; write "or"`,
			"!":  `Siddhi has no "!"; write "not"`,
		},
	}
}

// Split finds the definitions and queries of an execution plan, without the
// semicolons and comments between them. Its error is an [*ast.Error].
func Split(plan string) ([]syntax.Span, error) {
	tokens, err := dialect().Scan(plan)
	if err != nil {
		return nil, err
	}
	var spans []syntax.Span
	first := 0
	for i, t := range tokens {
		if t.Key != ";" && t.Kind != syntax.End {
			continue
		}
		if i > first {
			spans = append(spans, syntax.Span{Start: tokens[first].Offset(), End: tokens[i-1].End})
		}
		first = i + 1
	}
	if len(spans) == 0 {
		return nil, ast.Errorf(ast.Pos(0), "there is no query or definition here")
	}
	return spans, nil
}

// Parse reads one of the parts that [Split] finds. Its error is an [*ast.Error].
func Parse(text string) (ast.Statement, error) {
	return syntax.Parse(dialect(), text, func(tokens *syntax.Parser) ast.Statement {
		p := &parser{Parser: tokens}
		statement := p.statement()
		if p.Peek().Kind != syntax.End {
			p.Want(`";"`)
		}
		return statement
	})
}

type parser struct {
	*syntax.Parser
	// aliases are the columns that a name can stand for, and expanded counts
	// the bytes that names have stood for.
	aliases  map[string]ast.Column
	expanded int
	// aggregates is set once one has been read.
	aggregates bool
	// driver is the unidirectional side of a join, and unused any window that it was given.
	driver *ast.Source
	unused []*ast.View
}

func (p *parser) statement() ast.Statement {
	head := p.head()
	switch {
	case p.Accept("from"):
		return p.query(head)
	case p.Accept("define stream"):
		return p.definition(head)
	}
	for _, what := range []string{"table", "partition", "window", "trigger", "function", "aggregation"} {
		p.Refuse("define "+what, "define "+what)
	}
	p.Refuse("partition", "a partition")
	p.Want(`"from" or "define stream"`)
	return nil
}

// head reads the annotations. Those that change how a query runs are refused.
func (p *parser) head() ast.Head {
	var head ast.Head
	for p.Accept("@") {
		name := p.qualifiedName("the name of an annotation")
		switch strings.ToLower(name.Name) {
		case "info":
			p.Expect("(")
			p.Accept("name =")
			head.Name = p.text()
			p.Expect(")")
		case "import", "export", "plan:name", "plan:description", "plan:trace", "plan:statistics", "app:name", "app:description":
			syntax.Enclosed(p.Parser, "(", ")", p.text)
		default:
			syntax.Failf(name, "the annotation @%.60s is not supported", name.Name)
		}
	}
	head.Pos = p.Peek().Pos
	return head
}

func (p *parser) definition(head ast.Head) ast.Statement {
	schema := &ast.CreateSchema{Head: head, Stream: p.name("the name of a stream"), Repeatable: true}
	schema.Fields = syntax.Enclosed(p.Parser, "(", ")", func() ast.Field {
		name := p.name("the name of an attribute")
		if !slices.Contains([]string{"string", "int", "long", "float", "double", "bool", "object"}, p.Peek().Key) {
			p.Want("a type: string, int, long, float, double, bool or object")
		}
		return ast.Field{Name: name, Type: p.Take().Ident()}
	})
	if len(schema.Fields) == 0 {
		syntax.Failf(schema.Stream, "a stream needs at least one attribute")
	}
	return schema
}

func (p *parser) text() string {
	if p.Peek().Kind != syntax.Quoted {
		p.Want("text in quotes")
	}
	if next := p.Ahead(1); p.Peek().Text == "" && next.Kind == syntax.Quoted && next.Offset() == p.Peek().End {
		syntax.Unsupported(p.Peek(), "text in triple quotes")
	}
	return p.Take().Text
}

func (p *parser) name(what string) ast.Ident {
	reserved := []string{"from", "select", "insert", "having", "as", "and", "or", "not", "true", "false", "null"}
	if !p.Peek().IsName() || slices.Contains(reserved, p.Peek().Key) {
		p.Want(what)
	}
	return p.Take().Ident()
}

// qualifiedName reads "name" or "namespace:name".
func (p *parser) qualifiedName(what string) ast.Ident {
	if !p.Peek().IsName() {
		p.Want(what)
	}
	name := p.Take().Ident()
	if p.Accept(":") {
		name.Name += ":" + p.name(what).Name
	}
	return name
}
