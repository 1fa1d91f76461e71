// Package siddhi runs queries in WSO2's Siddhi language: filters, windows,
// aggregates, joins and patterns over streams of JSON events.
//
// [New] checks execution plans and returns a [Program]. Give it to the engine,
// which keeps its state durably, or drive it yourself through its Start method.
// The runtime and the types are those of package epl. docs/siddhi.md describes
// the language.
package siddhi

import (
	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/language"
	"github.com/tocsin/tocsin/internal/cep/siddhiparse"
	"github.com/tocsin/tocsin/internal/dsl"
)

type (
	// Config is the plans, as Statements, any Streams that they do not define, and a limit of StateBytes.
	Config = language.Config
	// A Statement has a Text of definitions and queries, with semicolons between.
	// If there are several, its Name is numbered for each: "plan-1", "plan-2".
	Statement = language.Statement
	// A Stream does what "define stream" does, and can also give events their own Time.
	Stream = language.Stream
	// A Field is an attribute of a [Stream].
	Field = language.Field
	// A Program is plans that have been checked. Any number of goroutines may use it.
	Program = language.Program
	// A Run drives a [Program] by the caller's clock, without the engine.
	Run = language.Run
	// A Row is an event that a query has inserted.
	Row = language.Row
	// An Error is a mistake at a Line and Column of a [Statement].
	Error = dsl.Error
)

// ErrStateFull is in the error of an event for which the windows had no room.
var ErrStateFull = cep.ErrStateFull

// New checks cfg and reports the first mistake of every query at once, each
// wrapping an [*Error].
func New(cfg Config) (*Program, error) {
	return language.Grammar{Parse: siddhiparse.Parse, Split: siddhiparse.Split}.Compile(cfg)
}
