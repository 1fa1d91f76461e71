// Package cep runs stream statements: incrementally, deterministically, and by
// the events and the clock that it is given. Their meaning is Esper's.
//
// A [Program] is a checked [Definition]. Each [Machine] compiles it again into a
// network of its own, so that expressions can close over the state that they read.
package cep

import (
	"fmt"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// DefaultStateBytes limits the state of a definition that sets no limit.
const DefaultStateBytes = 256 << 20

// A Definition is what a machine runs. A snapshot holds the one that it was made under.
type Definition struct {
	Streams    []Stream
	Statements []Statement
	StateBytes int64
}

// A Stream is a declared stream. One with no Fields has dynamic ones.
type Stream struct {
	Name   string
	Fields []Field
	// Time is the path of an event's own time, or empty for the machine's clock.
	Time string
}

// A Field is a property of a stream.
type Field struct {
	Name string
	Type scalar.Type
	// Path finds it in an event. Empty means the key Name.
	Path string
}

// A Statement is the text of one, and its name. One that is given no name has
// that of its annotation, or else "statement-N", counting from 1.
type Statement struct{ Name, Text string }

// A Parser reads one statement of some language.
type Parser func(text string) (ast.Statement, error)

// A StatementError is a mistake in one statement. Err is an [*ast.Error], unless
// the parser returned something else.
type StatementError struct {
	Index int
	Err   error
}

func (e *StatementError) Error() string { return fmt.Sprintf("statement %d: %v", e.Index+1, e.Err) }
func (e *StatementError) Unwrap() error { return e.Err }

// A Program is a definition that has been checked.
type Program struct {
	definition Definition
	parse      Parser
	checked    *network
	// secrets are the values that snapshots leave out, the longest first.
	secrets []secret
}

// Compile checks a definition, whose streams must have distinct names and valid
// paths. The error joins a [*StatementError] for each statement that is wrong.
func Compile(definition Definition, parse Parser) (*Program, error) {
	checked, err := build(definition, parse)
	if err != nil {
		return nil, err
	}
	return &Program{definition: definition, parse: parse, checked: checked}, nil
}

// Inputs names the streams that are read and that events can be given to.
func (p *Program) Inputs() []string { return p.checked.names((*stream).isInput) }

// Outputs names the streams that are emitted.
func (p *Program) Outputs() []string {
	return p.checked.names(func(s *stream) bool { return s.written })
}

// Fields returns the properties of a stream, or nil if they are dynamic.
func (p *Program) Fields(stream string) []Field {
	if s := p.checked.streams[stream]; s != nil {
		return append([]Field(nil), s.fields...)
	}
	return nil
}

// Statements returns the statements, each with its name.
func (p *Program) Statements() []Statement {
	all := make([]Statement, len(p.checked.statements))
	for i, s := range p.checked.statements {
		all[i] = s.Statement
	}
	return all
}

// NewMachine returns a [*Machine] that has seen nothing.
func (p *Program) NewMachine() condition.Machine { return &Machine{program: p} }
