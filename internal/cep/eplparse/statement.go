package eplparse

import (
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func (p *parser) statement() ast.Statement {
	head := p.head()
	switch {
	case p.At("insert"), p.At("select"):
		return p.query(head)
	case p.Accept("create"):
		return p.create(head)
	case p.Accept("on"):
		return p.on(head)
	}
	p.Refuse("context", "a context")
	p.Refuse("into table", "a table")
	p.Refuse("expression", "a declared expression")
	p.Refuse("update istream", "update istream")
	p.Refuse("module", "a module")
	p.Refuse("import", "import")
	p.Want(`"select", "insert", "create" or "on"`)
	return nil
}

// head reads the annotations. Those that change how a statement runs are refused.
func (p *parser) head() ast.Head {
	var head ast.Head
	for p.Accept("@") {
		name := p.name("the name of an annotation")
		switch strings.ToLower(name.Name) {
		case "name":
			p.Expect("(")
			head.Name = p.annotationValue()
			p.Expect(")")
		case "description", "tag":
			syntax.Enclosed(p.Parser, "(", ")", p.annotationValue)
		default:
			syntax.Failf(name, "the annotation @%.60s is not supported", name.Name)
		}
	}
	head.Pos = p.Peek().Pos
	return head
}

func (p *parser) annotationValue() string {
	_ = p.Accept("name =") || p.Accept("value =")
	if p.Peek().Kind != syntax.Quoted {
		p.Want("text in quotes")
	}
	return p.Take().Text
}

func (p *parser) create(head ast.Head) ast.Statement {
	switch {
	case p.Accept("schema"), p.Accept("map schema"), p.Accept("objectarray schema"):
		return p.createSchema(head)
	case p.Accept("window"):
		return p.createWindow(head)
	case p.Accept("variable"):
		return p.createVariable(head, false)
	case p.Accept("constant variable"), p.Accept("const variable"):
		return p.createVariable(head, true)
	}
	for _, what := range []string{"context", "table", "index", "unique index", "expression", "dataflow", "variant schema"} {
		p.Refuse(what, "create "+what)
	}
	p.Want(`"schema", "window" or "variable"`)
	return nil
}

func (p *parser) createSchema(head ast.Head) ast.Statement {
	schema := &ast.CreateSchema{Head: head, Stream: p.name("the name of a stream")}
	if p.Accept("as") && p.atName() {
		syntax.Unsupported(p.Peek(), "a schema from a Java class")
	}
	schema.Fields = p.fields()
	for _, what := range []string{"inherits", "copyfrom", "starttimestamp", "endtimestamp"} {
		p.Refuse(what, "a schema with "+what)
	}
	return schema
}

func (p *parser) fields() []ast.Field {
	return syntax.Enclosed(p.Parser, "(", ")", func() ast.Field {
		return ast.Field{Name: p.name("the name of a property"), Type: p.typeName()}
	})
}

func (p *parser) createVariable(head ast.Head, constant bool) ast.Statement {
	return &ast.CreateVariable{
		Head: head, Constant: constant,
		Type: p.typeName(), Variable: p.name("the name of a variable"), Value: p.after("="),
	}
}

func (p *parser) createWindow(head ast.Head) ast.Statement {
	w := &ast.CreateWindow{Head: head, Window: p.name("the name of a window"), Views: p.views()}
	p.Refuse("retain - union", "retain-union")
	p.Accept("as")
	if p.At("(") {
		w.Fields = p.fields()
		return w
	}
	if !p.Accept("select * from") && p.Accept("select") {
		w.Columns = syntax.Separated(p.Parser, ",", p.column)
		p.from()
	}
	w.Like = p.name("the name of a stream, or properties in parentheses")
	p.Refuse("insert", "filling a new window from another")
	return w
}
