package predicate

import (
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/prose"
)

// An operand is one side of a comparison.
type operand struct {
	text string
	event.Value
}

func (o operand) is() string {
	return o.text + " is " + [...]string{
		event.Missing: "missing", event.Null: "null", event.Bool: "a boolean", event.Number: "a number",
		event.String: "text", event.Array: "a list", event.Object: "an object",
	}[o.Kind()]
}

// mismatch says how its operands' types, or their spelling alone, decided a comparison.
// It names no value, and says nothing of how near one comes to a variable.
func (q inquiry) mismatch(test *expr.Node) string {
	if test.Role() == expr.Opaque || len(test.Args) != 2 || callsHost(test) {
		return ""
	}
	var sides [2]operand
	for i, arg := range test.Args {
		v, err := arg.Eval(q.event)
		if err != nil || v.Kind() == event.Missing { // which the reading shows
			return ""
		}
		sides[i] = operand{prose.Shorten(q.text(arg), longestValue), v}
	}
	a, b := sides[0], sides[1]
	if len(q.variablesIn(test.Args[0].Span))+len(q.variablesIn(test.Args[1].Span)) == 0 && differInSpelling(q.event, test.Role(), a.Value, b.Value) {
		return "they differ only in letter case or in spaces at the ends; lower() and trim() remove that"
	}
	switch role := test.Role(); role {
	case expr.Equals:
		return unequalKinds(q.event, a, b)
	case expr.Less, expr.AtMost, expr.Greater, expr.AtLeast:
		return unorderedKinds(a, b)
	case expr.In:
		if a.Kind() == event.Array && b.Kind() == event.Array {
			return a.is() + ", and is looked for whole; contains_any() looks for each element"
		}
	case expr.StartsWith, expr.EndsWith, expr.Matches:
		if _, ok := expr.TextOf(q.event, a.Value); !ok {
			return a.is() + ", and this test wants text"
		}
	default:
	}
	return ""
}

// differInSpelling reports whether a test of equality or membership fails only for letter case or spaces.
func differInSpelling(e *event.Event, role expr.Role, a, b event.Value) bool {
	if a.Kind() != event.String {
		return false
	}
	alike := func(v event.Value) bool {
		return v.Kind() == event.String && strings.EqualFold(strings.TrimSpace(a.Text()), strings.TrimSpace(v.Text()))
	}
	if role != expr.In || b.Kind() != event.Array {
		return role == expr.Equals && alike(b) && a.Text() != b.Text()
	}
	found := false
	for _, element := range e.Children(b) {
		if expr.Equal(e, a, element) {
			return false
		}
		found = found || alike(element)
	}
	return found
}

func unequalKinds(e *event.Event, a, b operand) string {
	if a.Kind() < b.Kind() {
		a, b = b, a
	}
	_, numeric := event.CompareNumbers(a.Value, b.Value)
	_, spellsBool := expr.BoolOf(a.Value)
	switch {
	case a.Kind() == b.Kind() || b.IsNull() || numeric || spellsBool && b.Kind() == event.Bool || expr.Equal(e, a.Value, b.Value):
		return ""
	case a.Kind() == event.Array:
		return fmt.Sprintf("%s and %s, which are never equal; write %s in %s to look among its elements", a.is(), b.is(), b.text, a.text)
	case a.Kind() == event.String:
		return fmt.Sprintf("%s, but %s that does not spell one", b.is(), a.is())
	default:
		return a.is() + " and " + b.is() + ", which are never equal"
	}
}

func unorderedKinds(a, b operand) string {
	order, ordered := expr.Compare(a.Value, b.Value)
	asNumbers, numeric := event.CompareNumbers(a.Value, b.Value)
	if a.Kind() < b.Kind() {
		a, b = b, a
	}
	switch {
	case ordered && numeric && order != asNumbers:
		return "both are text, and so are ordered letter by letter; number() makes a number of one"
	case ordered:
		return ""
	case a.Kind() == event.String && b.Kind() == event.Number:
		return fmt.Sprintf("%s, but %s that does not spell one", b.is(), a.is())
	default:
		return a.is() + " and " + b.is() + ", which have no order"
	}
}
