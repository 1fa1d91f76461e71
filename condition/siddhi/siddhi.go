// Package siddhi runs queries in WSO2's Siddhi language: filters, windows,
// aggregates, joins and patterns over streams of JSON events.
//
// [New] checks execution plans and returns a [Program]. Give it to the engine,
// which keeps its state durably, or drive it yourself through its Start method.
// Package [statement] documents the types, and docs/siddhi.md the language.
package siddhi

import (
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/condition/statement"
)

type (
	// Config is the plans, as Statements, any Streams that they do not define, and a limit of StateBytes.
	Config = statement.Config
	// A Statement has a Text of definitions and queries, with semicolons between.
	// If there are several, its Name is numbered for each: "plan-1", "plan-2".
	Statement = statement.Statement
	// A Stream does what "define stream" does, and can also give events their own Time.
	Stream = statement.Stream
	// A Field is an attribute of a [Stream].
	Field = statement.Field
	// A Program is plans that have been checked. Any number of goroutines may use it.
	Program = statement.Program
	// A Run drives a [Program] by the caller's clock, without the engine.
	Run = statement.Run
	// A Row is an event that a query has inserted.
	Row = statement.Row
	// An Error is a mistake at a Line and Column of a [Statement].
	Error = condition.Error
)

// ErrStateFull is in the error of an event for which the windows had no room.
var ErrStateFull = statement.ErrStateFull

// New checks cfg and reports the first mistake of every query at once, each
// wrapping an [*Error].
func New(cfg Config) (*Program, error) {
	return statement.Siddhi.Compile(cfg)
}
