package predicate

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/veil"
)

// How many bytes of each are shown.
const (
	longestText  = 200
	longestValue = 120
)

// An Explainer says why predicates do or do not hold. It runs the same compiled
// trees as a match does. It is not safe for concurrent use.
type Explainer struct {
	*veil.Veil
	outline *outline // of the event that last lacked a path
}

// NewExplainer returns an explainer that hides the variables of all the predicates,
// and any others, wherever their values turn up, even in an event.
func NewExplainer(predicates iter.Seq[*Predicate], others map[string]string) *Explainer {
	variables := map[string]string{}
	maps.Copy(variables, others)
	for p := range predicates {
		for _, v := range p.variables {
			variables[v.Name] = v.Value
		}
	}
	return &Explainer{Veil: veil.New(variables)}
}

// Explain returns every clause of p, those that a match would not need included.
func (x *Explainer) Explain(p *Predicate, e *event.Event) Clause {
	clause, _ := inquiry{x, p, e}.clause(p.Tree, true)
	return clause
}

// An inquiry is one predicate asked about one event.
type inquiry struct {
	*Explainer
	*Predicate
	event *event.Event
}

// clause explains n, and returns a node that gives the same answer without working it out
// again. Needed is false if an earlier clause has decided the outcome.
func (q inquiry) clause(n *expr.Node, needed bool) (Clause, *expr.Node) {
	clause, eval := Clause{Text: q.text(n)}, n.Eval
	compound := isCompound(n) && !q.isSecret(n.Span)
	if clause.Skipped = !needed && callsHost(n); compound {
		clause.Operator = n.Func.Name
		answers := make([]*expr.Node, len(n.Args))
		for i, arg := range n.Args {
			var part Clause
			part, answers[i] = q.clause(arg, needed)
			needed = needed && (part.Error != "" || part.Result != (n.Role() == expr.Or))
			clause.Clauses = append(clause.Clauses, part)
		}
		eval, _ = n.Func.Build(&expr.Node{Args: answers}) // these three cannot fail to build
	}
	var value event.Value
	var err error
	if !clause.Skipped {
		value, err = eval(q.event)
	}
	if clause.Result = err == nil && expr.Truthy(value); err != nil {
		clause.Error = q.failure(n, clause, err)
	}
	if !compound && !clause.Skipped && !q.isSecret(n.Span) {
		q.read(&clause, n)
	}
	return clause, &expr.Node{Eval: func(*event.Event) (event.Value, error) { return value, err }}
}

// isCompound reports whether n was written with AND, OR or NOT, as a != b is not.
func isCompound(n *expr.Node) bool {
	role := n.Role()
	return role == expr.And || role == expr.Or || role == expr.Not && !n.Args[0].Span.IsEmpty()
}

// comparisonIn sees through the NOT that "!=" and "not in" imply.
func comparisonIn(leaf *expr.Node) *expr.Node {
	if leaf.Role() == expr.Not {
		return leaf.Args[0]
	}
	return leaf
}

func callsHost(n *expr.Node) bool {
	const host = expr.Varies | expr.MayFail
	return n.Effects&host == host
}

// text returns n's source, on one line.
func (q inquiry) text(n *expr.Node) string {
	lines := strings.Split(q.Show(q.written(n.Span), longestText), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

// failure words an error, which could quote any part of a variable in the clause that made it.
func (q inquiry) failure(n *expr.Node, clause Clause, err error) string {
	if i := slices.IndexFunc(clause.Clauses, func(part Clause) bool { return part.Error != "" }); i >= 0 {
		return clause.Clauses[i].Error
	}
	if variables := q.variablesIn(n.Span); len(variables) > 0 {
		return "the error is not shown, as it may quote " + variables[0].reference()
	}
	return q.Show(err.Error(), 2*longestText)
}

// read adds to a clause the fields and operands of its node, and the hints that they give.
func (q inquiry) read(clause *Clause, leaf *expr.Node) {
	const most = 12
	test := comparisonIn(leaf)
	note := func(n *expr.Node) (v event.Value, ok bool) {
		text := q.text(n)
		if len(clause.Saw) == most || len(q.variablesIn(n.Span)) > 0 || slices.ContainsFunc(clause.Saw, func(r Reading) bool { return r.Text == text }) {
			return v, false
		}
		v, err := n.Eval(q.event)
		if err == nil {
			clause.Saw = append(clause.Saw, Reading{text, q.spell(v)})
		}
		return v, err == nil
	}
	for field := range fieldsOf(test) {
		if v, ok := note(field); ok && v.Kind() == event.Missing {
			if hint := q.outlineOf(q.event).hint(*field.Path); hint != "" {
				clause.Hints = append(clause.Hints, q.Show(hint, 2*longestText))
			}
		}
	}
	for _, operand := range test.Args {
		if test.Role() != expr.Opaque && operand.Func != nil && !operand.Span.IsEmpty() {
			note(operand)
		}
	}
	if hint := q.mismatch(test); hint != "" {
		clause.Hints = append(clause.Hints, hint)
	}
}

func (q inquiry) spell(v event.Value) string {
	if v.Kind() == event.Missing {
		return "missing"
	}
	// A short number is in no quotes for Show to know it by.
	if i := slices.IndexFunc(q.variables, func(s Variable) bool { return v.Kind() == event.Number && s.Value == v.Text() }); i >= 0 {
		return q.variables[i].reference()
	}
	return q.Show(v.String(), longestValue)
}

// fieldsOf yields the paths at and under n, from left to right.
func fieldsOf(n *expr.Node) iter.Seq[*expr.Node] {
	return func(yield func(*expr.Node) bool) { walkFields(n, yield) }
}

func walkFields(n *expr.Node, yield func(*expr.Node) bool) bool {
	if n.Path != nil {
		return yield(n)
	}
	return !slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return !walkFields(arg, yield) })
}
