package index

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A bound is one end of a range. The zero bound is no limit.
type bound struct {
	value event.Value
	open  bool
}

// The sign that a value has, compared with a bound that it is inside of.
const (
	aboveLow  = 1
	belowHigh = -1
)

func (b bound) admits(v event.Value, inside int) bool {
	order, _ := expr.Compare(v, b.value)
	return b.value.IsNull() || order == inside || order == 0 && !b.open
}

type compareFunc func(a, b event.Value) (order int, ok bool)

func tighter(a, b bound, inside int, compare compareFunc) bound {
	order, _ := compare(a.value, b.value)
	if b.value.IsNull() || order == inside || order == 0 && a.open {
		return a
	}
	return b
}

// A scale is a subject and the way that its bounds are written, which decides what they order.
type scale struct {
	subject *subject
	// A number orders numbers and the text that spells them. Text orders text,
	// and numbers too if it spells one.
	numbers, texts bool
}

// A span is a range on a scale.
type span struct {
	scale
	numberLow, numberHigh, textLow, textHigh bound
	// orUnordered admits what the scale cannot order, as NOT (x < 5) does null.
	orUnordered bool
}

// ordering restates <, <=, > or >=.
func (a *analyzer) ordering(s *subject, role expr.Role, v event.Value, swapped, want bool) (g *guard, exact bool) {
	_, numeric := v.Float()
	r := span{scale: scale{s, numeric, v.Kind() == event.String}, orUnordered: !want}
	if !r.numbers && !r.texts {
		return nil, false
	}
	upper := (role == expr.Less || role == expr.AtMost) != swapped == want
	b := bound{value: v, open: (role == expr.Less || role == expr.Greater) == want}
	if upper {
		r.numberHigh, r.textHigh = b, b
	} else {
		r.numberLow, r.textLow = b, b
	}
	return a.spanGuard(r), true
}

func (a *analyzer) narrow(g, h *guard) *guard {
	x, y := g.span, h.span
	both := a.spanGuard(span{
		scale:       x.scale,
		numberLow:   tighter(x.numberLow, y.numberLow, aboveLow, event.CompareNumbers),
		numberHigh:  tighter(x.numberHigh, y.numberHigh, belowHigh, event.CompareNumbers),
		textLow:     tighter(x.textLow, y.textLow, aboveLow, expr.Compare),
		textHigh:    tighter(x.textHigh, y.textHigh, belowHigh, expr.Compare),
		orUnordered: x.orUnordered && y.orUnordered,
	})
	both.same = allOf(g, h)
	return both
}

func (a *analyzer) spanGuard(r span) *guard {
	var parts []*guard
	numbers, unordered := inNumbers, notOrdered
	if r.texts {
		numbers = inBareNumbers
	}
	if r.numbers {
		parts = append(parts, a.ask(question{r.subject, numbers, r.numberLow, r.numberHigh}))
	} else {
		unordered = notText
	}
	if r.texts {
		parts = append(parts, a.ask(question{r.subject, inTexts, r.textLow, r.textHigh}))
	} else {
		unordered = notNumeric
	}
	if r.orUnordered {
		parts = append(parts, a.ask(question{subject: r.subject, test: unordered}))
	}
	g := anyOf(parts...)
	g.span = &r
	return g
}
