package eplparse

import (
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

func (p *parser) statement() ast.Statement {
	head := p.head()
	switch {
	case p.at("insert"), p.at("select"):
		return p.query(head)
	case p.accept("create"):
		return p.create(head)
	case p.accept("on"):
		return p.on(head)
	}
	p.refuse("context", "a context")
	p.refuse("into table", "a table")
	p.refuse("expression", "a declared expression")
	p.refuse("update istream", "update istream")
	p.refuse("module", "a module")
	p.refuse("import", "import")
	p.want(`"select", "insert", "create" or "on"`)
	return nil
}

// head reads the annotations. Those that change how a statement runs are refused.
func (p *parser) head() ast.Head {
	var head ast.Head
	for p.accept("@") {
		name := p.name("the name of an annotation")
		switch strings.ToLower(name.Name) {
		case "name":
			p.expect("(")
			head.Name = p.annotationValue()
			p.expect(")")
		case "description", "tag":
			enclosed(p, "(", ")", p.annotationValue)
		default:
			failf(name, "the annotation @%.60s is not supported", name.Name)
		}
	}
	head.Pos = p.peek().Pos
	return head
}

func (p *parser) annotationValue() string {
	_ = p.accept("name =") || p.accept("value =")
	if p.peek().kind != quoted {
		p.want("text in quotes")
	}
	return p.take().text
}

func (p *parser) create(head ast.Head) ast.Statement {
	switch {
	case p.accept("schema"), p.accept("map schema"), p.accept("objectarray schema"):
		return p.createSchema(head)
	case p.accept("window"):
		return p.createWindow(head)
	case p.accept("variable"):
		return p.createVariable(head, false)
	case p.accept("constant variable"), p.accept("const variable"):
		return p.createVariable(head, true)
	}
	for _, what := range []string{"context", "table", "index", "unique index", "expression", "dataflow", "variant schema"} {
		p.refuse(what, "create "+what)
	}
	p.want(`"schema", "window" or "variable"`)
	return nil
}

func (p *parser) createSchema(head ast.Head) ast.Statement {
	schema := &ast.CreateSchema{Head: head, Stream: p.name("the name of a stream")}
	if p.accept("as") && p.atName() {
		unsupported(p.peek(), "a schema from a Java class")
	}
	schema.Fields = p.fields()
	for _, what := range []string{"inherits", "copyfrom", "starttimestamp", "endtimestamp"} {
		p.refuse(what, "a schema with "+what)
	}
	return schema
}

func (p *parser) fields() []ast.Field {
	return enclosed(p, "(", ")", func() ast.Field {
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
	p.refuse("retain - union", "retain-union")
	p.accept("as")
	if p.at("(") {
		w.Fields = p.fields()
		return w
	}
	if !p.accept("select * from") && p.accept("select") {
		w.Columns = separated(p, ",", p.column)
		p.from()
	}
	w.Like = p.name("the name of a stream, or properties in parentheses")
	p.refuse("insert", "filling a new window from another")
	return w
}
