// Package condition decides which events a rule applies to.
//
// [Compile] turns text such as
//
//	action == 'DELETE' AND (severity >= 4 OR 'urgent' in tags)
//
// into a [Matcher], and an [Index] finds the matching ones among many. The
// language is described in docs/conditions.md.
package condition

import (
	"maps"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/predicate"
)

// A Matcher decides whether an event is of interest.
type Matcher interface {
	// Match may be called concurrently, on different events, and must not keep e.
	// An error makes the event a dead letter of the rule.
	Match(e *event.Event) (bool, error)
}

// Func lets a plain function be a [Matcher].
type Func func(*event.Event) (bool, error)

// Match calls f.
func (f Func) Match(e *event.Event) (bool, error) { return f(e) }

// An Error is a mistake in a condition: its Line and Column, counted in
// characters from 1, and its Cause. Its text shows the place under a caret.
type Error = dsl.Error

// A Condition is a compiled condition. It is safe for concurrent use.
type Condition struct{ holder }

// The alias keeps the embedded field unexported.
type holder = predicate.Holder

// Compile compiles a condition that may call funcs, of which the later win. An
// empty condition matches everything. The error is an [*Error].
func Compile(src string, funcs ...Functions) (*Condition, error) {
	all := Functions{}
	for _, set := range funcs {
		maps.Copy(all, set)
	}
	program, err := dsl.CompileCondition(src, all)
	if err != nil {
		return nil, err
	}
	return &Condition{predicate.Hold(predicate.Predicate{Source: src, Tree: program.Tree()})}, nil
}

// MustCompile is [Compile] for a condition written in the program. It panics on a mistake.
func MustCompile(src string, funcs ...Functions) *Condition {
	c, err := Compile(src, funcs...)
	if err != nil {
		panic(err)
	}
	return c
}

// Match reports whether e meets the condition. It fails only if a host's function
// does, or if e supplies a bad regular expression, time zone or duration.
func (c *Condition) Match(e *event.Event) (bool, error) {
	v, err := predicate.Of(c).Tree.Eval(e)
	return err == nil && expr.Truthy(v), err
}

// String returns the condition as it was written.
func (c *Condition) String() string { return predicate.Of(c).Source }
