// Package language is the public face of package cep, whichever language the
// statements are in. Packages epl and siddhi export its types.
package language

import (
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Program is a set of statements that have been checked. It holds no state,
// and is safe for concurrent use.
type Program struct{ compiled *cep.Program }

var _ condition.Program = (*Program)(nil)

// A Grammar reads a language.
type Grammar struct {
	Parse cep.Parser
	// Split finds the statements in a text that may hold several. If it is nil, a text is one.
	Split func(text string) ([]syntax.Span, error)
}

// An origin is where a compiled statement stands in a [Config].
type origin struct{ index, offset int }

// Compile checks cfg and reports every mistake at once.
func (g Grammar) Compile(cfg Config) (*Program, error) {
	definition, mistakes := cfg.definition()
	var origins []origin
	for i, s := range cfg.Statements {
		spans, err := g.split(s.Text)
		if err != nil {
			mistakes = append(mistakes, cfg.locate(origin{index: i}, err))
		}
		for n, span := range spans {
			part := cep.Statement{Name: s.Name, Text: s.Text[span.Start:span.End]}
			if s.Name != "" && len(spans) > 1 {
				part.Name = fmt.Sprintf("%s-%d", s.Name, n+1)
			}
			definition.Statements, origins = append(definition.Statements, part), append(origins, origin{i, span.Start})
		}
	}
	compiled, err := cep.Compile(definition, g.Parse)
	for _, err := range check.Split(err) {
		if wrong, ok := errors.AsType[*cep.StatementError](err); ok {
			err = cfg.locate(origins[wrong.Index], wrong.Err)
		}
		mistakes = append(mistakes, err)
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return &Program{compiled}, nil
}

func (g Grammar) split(text string) ([]syntax.Span, error) {
	if g.Split == nil {
		return []syntax.Span{{End: len(text)}}, nil
	}
	return g.Split(text)
}

// locate names the setting, line and column of a mistake in a statement.
func (cfg Config) locate(from origin, err error) error {
	text := cfg.Statements[from.index].Text
	if text == "" {
		return nil // reported as a missing setting
	}
	if at, ok := errors.AsType[*ast.Error](err); ok {
		err = dsl.Locate("statement", text, &expr.Error{Offset: min(from.offset+at.Offset(), len(text)), Cause: at.Cause})
	}
	return &check.FieldError{Field: fmt.Sprintf("statements[%d].text", from.index), Err: err}
}

// Inputs names the streams that the statements read and that events can be given to.
func (p *Program) Inputs() []string { return p.compiled.Inputs() }

// Outputs names the streams that the statements insert into. A query with no
// "insert into" emits under its own name.
func (p *Program) Outputs() []string { return p.compiled.Outputs() }

// Fields returns the properties of a stream, be it declared or made by a
// statement. It returns nil for a stream that is unknown, or whose fields are dynamic.
func (p *Program) Fields(stream string) []Field {
	var fields []Field
	for _, f := range p.compiled.Fields(stream) {
		fields = append(fields, Field{Name: f.Name, Type: f.Type.String(), Path: f.Path})
	}
	return fields
}

// Statements returns the statements in order, each with its name.
func (p *Program) Statements() []Statement {
	var statements []Statement
	for _, s := range p.compiled.Statements() {
		statements = append(statements, Statement(s))
	}
	return statements
}

// NewMachine returns a machine that has seen nothing. It emits each row as a
// JSON object with every property of its stream, and allocates less than a [Run].
func (p *Program) NewMachine() condition.Machine { return p.compiled.NewMachine() }
