package shown

import (
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/predicate"
	"github.com/tocsin/tocsin/internal/veil"
)

// HostMatcher stands for a condition that has no text.
const HostMatcher = "(a Go function)"

// Predicate returns the inside of a compiled condition, or nil for any other matcher.
func Predicate(m condition.Matcher) *predicate.Predicate {
	if c, _ := m.(*condition.Condition); c != nil {
		return predicate.Of(c)
	}
	return nil
}

// Condition returns m's text with no variable's value in it, or nothing if m is nil.
func Condition(v *veil.Veil, m condition.Matcher) string {
	if m == nil {
		return ""
	}
	if p := Predicate(m); p != nil {
		return v.Hide(p.Redacted())
	}
	return HostMatcher
}
