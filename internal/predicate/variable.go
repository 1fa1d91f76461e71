package predicate

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/veil"
)

// A Variable is a value that was filled into a condition's source, and may be a secret.
type Variable struct {
	Name, Value string
	// Offset counts the bytes of source before the value.
	Offset int
}

func (v Variable) reference() string { return veil.Reference(v.Name) }
func (v Variable) end() int          { return v.Offset + len(v.Value) }

// SetVariables has an [Explainer] show each value as ${NAME}. They are in the order
// of the source, and do not overlap. It is called before p is shared.
func (p *Predicate) SetVariables(variables ...Variable) {
	p.variables = slices.DeleteFunc(slices.Clone(variables), func(v Variable) bool { return v.Value == "" })
}

// Redacted is the source with each variable as ${NAME}.
func (p *Predicate) Redacted() string {
	return p.written(expr.Span{To: int32(len(p.Source))}) //nolint:gosec // a condition's length is limited
}

// variablesIn returns those that make up some of the span.
func (p *Predicate) variablesIn(s expr.Span) []Variable {
	return slices.DeleteFunc(slices.Clone(p.variables), func(v Variable) bool { return v.Offset >= int(s.To) || v.end() <= int(s.From) })
}

// isSecret reports whether the span lies within one variable.
func (p *Predicate) isSecret(s expr.Span) bool {
	return slices.ContainsFunc(p.variables, func(v Variable) bool { return v.Offset <= int(s.From) && int(s.To) <= v.end() })
}

// written returns a span as it was before the variables were filled in.
func (p *Predicate) written(s expr.Span) string {
	var text strings.Builder
	at, end := int(s.From), int(s.To)
	for _, v := range p.variablesIn(s) {
		text.WriteString(p.Source[at:max(at, v.Offset)] + v.reference())
		at = min(v.end(), end)
	}
	return text.String() + p.Source[at:end]
}
