// Package statement holds what the statement languages have in common: the
// [Config] that declares streams and statements, the [Program] that it compiles
// to, and a [Run] that drives one by hand, without the engine.
//
// Packages epl and siddhi each fix the [Language], and repeat these types under
// their own names, so most hosts import only one of those.
package statement

import (
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/cep"
)

// A Program is a set of statements that have been checked. It holds no state,
// and is safe for concurrent use.
type Program struct{ compiled *cep.Program }

var _ condition.Program = (*Program)(nil)

// WithSecrets returns a copy of p whose snapshots hold the names of these values, which were
// filled into its statements, and not the values. The program that restores one must be told of them too.
func (p *Program) WithSecrets(secrets map[string]string) condition.Program {
	return &Program{p.compiled.WithSecrets(secrets)}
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
