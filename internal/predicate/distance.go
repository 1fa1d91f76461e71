package predicate

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// Distance says how far e is from matching p, for ranking conditions that miss: 0 if
// it matches, and less the fewer clauses fail and the more hold. It calls no host's function.
func (x *Explainer) Distance(p *Predicate, e *event.Event) float64 {
	return inquiry{x, p, e}.score(p.Tree, true).distance()
}

// A score weighs the clauses that come out as wanted, and those that do not.
type score struct{ held, failed float64 }

func (s score) distance() float64 { return s.failed / (1 + s.held) }

func (q inquiry) score(n *expr.Node, want bool) score {
	switch role := n.Role(); {
	case role == expr.Not:
		return q.score(n.Args[0], !want)
	case role != expr.And && role != expr.Or:
		return q.scoreLeaf(n, want)
	}
	total := q.score(n.Args[0], want)
	for _, arg := range n.Args[1:] {
		if part := q.score(arg, want); (n.Role() == expr.And) == want {
			total = score{total.held + part.held, total.failed + part.failed}
		} else if part.distance() < total.distance() {
			total = part
		}
	}
	return total
}

func (q inquiry) scoreLeaf(n *expr.Node, want bool) score {
	if callsHost(n) {
		return score{failed: 1}
	}
	v, err := n.Eval(q.event)
	switch held := err == nil && expr.Truthy(v) == want; {
	case held && want && (n.Role() == expr.Equals || n.Role() == expr.In):
		return score{held: 2} // which sets a rule apart from others more than a threshold does
	case held:
		return score{held: 1}
	case want && q.looksMistaken(n):
		return score{failed: 0.1}
	default:
		return score{failed: 1}
	}
}

// looksMistaken reports whether a clause fails for a slip in a path or in a text.
func (q inquiry) looksMistaken(leaf *expr.Node) bool {
	const mostSearches = 200 // for one event
	mistaken := !walkFields(leaf, func(field *expr.Node) bool {
		if q.event.Get(*field.Path).Kind() != event.Missing {
			return true
		}
		o := q.outlineOf(q.event)
		if len(o.hints) >= mostSearches {
			return o.hints[field.Path.String()] == ""
		}
		return o.hint(*field.Path) == ""
	})
	if mistaken || leaf.Role() != expr.Equals || len(q.variables) > 0 {
		return mistaken
	}
	a, _ := leaf.Args[0].Eval(q.event) // after an error it is no text
	b, _ := leaf.Args[1].Eval(q.event)
	return differInSpelling(q.event, expr.Equals, a, b)
}
