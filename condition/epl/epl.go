// Package epl runs statements in Esper's Event Processing Language: windows,
// aggregates, joins and patterns over streams of JSON events.
//
// [New] checks statements and returns a [Program]. Give it to the engine, which
// keeps its state durably, or drive it yourself through [statement.Program.Start].
// Package [statement] documents the types, and docs/statements.md the language.
package epl

import (
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/condition/statement"
)

// An Error is a mistake in a statement: its Line and Column, counted in
// characters from 1, and its Cause. Its text shows the place under a caret.
type Error = condition.Error

// ErrStateFull is in the error of an event that was refused because the state is past [statement.Config.StateBytes].
var ErrStateFull = statement.ErrStateFull

type (
	// Config is Statements, the Streams that are declared for them, and a limit of StateBytes.
	Config = statement.Config
	// A Stream has a Name, and declares its Fields, the path of its own Time, or both.
	Stream = statement.Stream
	// A Field is a property of a stream: a Name, a Type and perhaps a Path.
	Field = statement.Field
	// A Statement is the Text of one statement of EPL, and perhaps a Name.
	Statement = statement.Statement
	// A Program is a set of statements that have been checked. It holds no state,
	// and is safe for concurrent use. Start and Resume give a [Run] of it.
	Program = statement.Program
	// A Run takes events by Send and time by Advance, and returns the rows that they cause.
	Run = statement.Run
	// A Row is the JSON Data that a statement emitted, with its Stream and the time it was At.
	Row = statement.Row
)

// New checks cfg and reports every mistake at once. One in a statement's text
// wraps an [*Error].
func New(cfg Config) (*Program, error) { return statement.EPL.Compile(cfg) }
