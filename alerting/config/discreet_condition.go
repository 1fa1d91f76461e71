package config

import (
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/predicate"
)

// discreetCondition compiles a condition that knows which of its parts came from
// variables, so that an explanation can leave them out.
func (b *builder) discreetCondition(src text) condition.Matcher {
	matcher := compile(b, b.conditions, src)
	c, ok := matcher.(*condition.Condition)
	if !ok || src.Node == nil || src.Node.Before == nil {
		return matcher
	}
	b.keepHidden(src.Node, shortestSetting)
	var filled []predicate.Variable
	written, growth := src.Node.Before.Text, 0
	for _, at := range reference.FindAllStringIndex(written, -1) {
		value, name, err := b.variables.resolve(written[at[0]:at[1]])
		if err == nil && name != "" {
			filled = append(filled, predicate.Variable{Name: name, Value: value, Offset: at[0] + growth})
		}
		growth += len(value) - (at[1] - at[0])
	}
	c = new(*c) // other rules may have the same text from other variables
	predicate.Of(c).SetVariables(filled...)
	return c
}
