// Package ast is the syntax tree of stream statements, whichever language they
// were written in. It says what was written and where; meaning is checked later.
package ast

import "fmt"

// Pos is a byte offset into a statement's text. Every node embeds the one that
// an error about it should point at: its operator or name, else its start.
type Pos int

// Offset makes every node a [Node].
func (p Pos) Offset() int { return int(p) }

// A Node is any part of a statement.
type Node interface{ Offset() int }

// An Ident is a name as it was spelled, less its quotes. An absent one has no Name.
type Ident struct {
	Pos
	Name string
}

// An Error is a mistake at a place in a statement's text.
type Error struct {
	Pos
	Cause string
}

func (e *Error) Error() string { return e.Cause }

// Errorf returns an [*Error] that points at a node.
func Errorf(at Node, format string, args ...any) error {
	return &Error{Pos: Pos(at.Offset()), Cause: fmt.Sprintf(format, args...)}
}
