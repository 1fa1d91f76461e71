// Package predicate is the inside of a compiled condition, and explains what one makes of an event.
package predicate

import "github.com/tocsin/tocsin/internal/expr"

// A Predicate is a condition's source and the tree that it compiles to.
type Predicate struct {
	Source    string
	Tree      *expr.Node
	variables []Variable
}

// A Holder adds no exported name to a type that embeds it, and yet lets [Of] reach the predicate.
type Holder struct{ held Predicate }

// Hold returns a holder of p.
func Hold(p Predicate) Holder { return Holder{p} }

func (h *Holder) predicate() *Predicate { return &h.held }

// Of returns the predicate of something that embeds a [Holder].
func Of(h interface{ predicate() *Predicate }) *Predicate { return h.predicate() }
