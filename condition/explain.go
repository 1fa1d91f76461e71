package condition

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/predicate"
)

// A Clause is a condition, or a part of one, and what it made of an event:
//
//	Text     string     the source, shortened if it is long
//	Operator string     "and", "or" or "not", if it is made of Clauses
//	Result   bool
//	Skipped  bool       it calls a host's function, and an earlier clause has decided
//	Error    string     why it failed
//	Saw      []Reading  the fields that it read, and the operands that it computed
//	Hints    []string   what may be a mistake, such as a path that is nearly right
//	Clauses  []Clause
type Clause = predicate.Clause

// A Reading is the Text of a path or an expression, and its Value as JSON or the word "missing".
type Reading = predicate.Reading

// Explain returns every clause of c, those that [Condition.Match] would not need included.
func (c *Condition) Explain(e *event.Event) Clause {
	p := predicate.Of(c)
	return predicate.NewExplainer(slices.Values([]*predicate.Predicate{p}), nil).Explain(p, e)
}
