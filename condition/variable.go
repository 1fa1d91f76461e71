package condition

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/expr"
)

// A Variable is a value that was filled into a condition's source or some other setting, and may be a secret.
type Variable struct {
	Name, Value string
	// Offset counts the bytes of source before the value. A [Veil] has no use for it.
	Offset int
}

func (v Variable) reference() string { return "${" + v.Name + "}" }
func (v Variable) end() int          { return v.Offset + len(v.Value) }

// WithVariables returns a copy of c in which an [Explainer] shows each value as
// ${NAME}. The values must not overlap.
func (c *Condition) WithVariables(variables ...Variable) *Condition {
	variables = slices.DeleteFunc(slices.Concat(c.variables, variables), func(v Variable) bool { return v.Value == "" })
	slices.SortFunc(variables, func(a, b Variable) int { return cmp.Compare(a.Offset, b.Offset) })
	return &Condition{source: c.source, tree: c.tree, variables: variables}
}

// Redacted is [Condition.String] with each variable as ${NAME}.
func (c *Condition) Redacted() string {
	return c.written(expr.Span{To: int32(len(c.source))}) //nolint:gosec // a condition's length is limited
}

// variablesIn returns those that make up some of the span.
func (c *Condition) variablesIn(s expr.Span) []Variable {
	return slices.DeleteFunc(slices.Clone(c.variables), func(v Variable) bool { return v.Offset >= int(s.To) || v.end() <= int(s.From) })
}

// isSecret reports whether the span lies within one variable.
func (c *Condition) isSecret(s expr.Span) bool {
	return slices.ContainsFunc(c.variables, func(v Variable) bool { return v.Offset <= int(s.From) && int(s.To) <= v.end() })
}

// written returns a span as it was before the variables were filled in.
func (c *Condition) written(s expr.Span) string {
	var text strings.Builder
	at, end := int(s.From), int(s.To)
	for _, v := range c.variablesIn(s) {
		text.WriteString(c.source[at:max(at, v.Offset)] + v.reference())
		at = min(v.end(), end)
	}
	return text.String() + c.source[at:end]
}
