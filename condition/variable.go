package condition

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Variable is a value that was filled into a condition's source, and may be a secret.
type Variable struct {
	Name, Value string
	// Offset counts the bytes of source before the value.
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

// A veil takes variables' values out of text that comes from events.
type veil struct {
	replacer *strings.Replacer
	longest  int
}

func newVeil(conditions []*Condition) veil {
	const shortestBare = 6 // or "1" and "true" would be taken out of everything
	names := map[string]string{}
	for _, c := range conditions {
		for _, v := range c.variables {
			quoted := string(event.AppendQuoted(nil, v.Value))
			if utf8.RuneCountInString(v.Value) < shortestBare {
				names[quoted] = `"` + v.reference() + `"`
				continue
			}
			for _, spelling := range []string{v.Value, quoted[1 : len(quoted)-1], url.QueryEscape(v.Value), url.PathEscape(v.Value)} {
				names[spelling] = v.reference()
			}
		}
	}
	var v veil
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs, v.longest = append(pairs, value, names[value]), max(v.longest, len(value))
	}
	v.replacer = strings.NewReplacer(pairs...)
	return v
}

// show hides before it shortens, or the start of a value could be left in view.
func (v veil) show(text string, limit int) string {
	if len(text) <= limit+v.longest {
		return shorten(v.replacer.Replace(text), limit)
	}
	text = v.replacer.Replace(text[:limit+v.longest+1])
	return shorten(text, max(0, min(limit, len(text)-v.longest-1)))
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}
