// Package epl runs statements in Esper's Event Processing Language: windows,
// aggregates, joins and patterns over streams of JSON events.
//
// [New] checks statements and returns a [Program]. Give it to the engine, which
// keeps its state durably, or drive it yourself through [Program.Start].
// docs/statements.md describes the language.
package epl

import (
	"errors"
	"fmt"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// An Error is a mistake in a statement: its Line and Column, counted in
// characters from 1, and its Cause. Its text shows the place under a caret.
type Error = dsl.Error

// ErrStateFull is in the error of an event that was refused because the state is past [Config.StateBytes].
var ErrStateFull = cep.ErrStateFull

// A Program is a set of statements that have been checked. It holds no state,
// and is safe for concurrent use.
type Program struct{ compiled *cep.Program }

var _ condition.Program = (*Program)(nil)

// New checks cfg and reports every mistake at once. One in a statement's text
// wraps an [*Error].
func New(cfg Config) (*Program, error) {
	definition, mistakes := cfg.definition()
	compiled, err := cep.Compile(definition, eplparse.Parse)
	for _, err := range check.Split(err) {
		mistakes = append(mistakes, cfg.locate(err))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return &Program{compiled}, nil
}

// locate names the setting, line and column of a mistake in a statement.
func (cfg Config) locate(err error) error {
	wrong, ok := errors.AsType[*cep.StatementError](err)
	if !ok {
		return err
	}
	text := cfg.Statements[wrong.Index].Text
	if text == "" {
		return nil // reported as a missing setting
	}
	err = wrong.Err
	if at, ok := errors.AsType[*ast.Error](err); ok {
		err = dsl.Locate("statement", text, &expr.Error{Offset: min(at.Offset(), len(text)), Cause: at.Cause})
	}
	return &check.FieldError{Field: fmt.Sprintf("statements[%d].text", wrong.Index), Err: err}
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
