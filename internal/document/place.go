package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redact"
)

// A Place is where the user wrote a value. A node that is translated into
// another format keeps it, so that mistakes are told in the user's own terms.
type Place struct {
	// Origin names the file or the variable.
	Origin string
	// Line and Column count from 1, and are 0 where the origin has no lines.
	Line, Column int32

	keyLine, keyColumn int32
	spelling
	parent *Node
	name   string
}

// Path returns the keys that lead to p, such as "rules[2].send".
func (p Place) Path() string {
	switch {
	case p.parent == nil:
		return p.name
	case p.parent.Kind == List:
		return p.parent.Path() + "[" + p.name + "]"
	default:
		return joinPath(p.parent.Path(), p.shownName())
	}
}

// shownName hides a value that a slip has made part of its key, as in {password:secret}.
func (p Place) shownName() string {
	if shown := redact.Key(p.name); shown != p.name {
		if value := p.parent.Get(p.name); value == nil || value.Kind == Null {
			return shown
		}
	}
	return p.name
}

func joinPath(outer, inner string) string {
	if outer == "" || inner == "" || inner[0] == '[' {
		return outer + inner
	}
	return outer + "." + inner
}

// Position returns "file:line:column", or the name of the variable.
func (p Place) Position() string { return position(p.Origin, int(p.Line), int(p.Column)) }

func position(origin string, line, column int) string {
	if line == 0 {
		return origin
	}
	return fmt.Sprintf("%s:%d:%d", origin, line, column)
}

// AtKey returns the place of the value's key, if it has one.
func (p Place) AtKey() Place {
	if p.keyLine > 0 {
		p.Line, p.Column, p.spelling = p.keyLine, p.keyColumn, spelling{}
	}
	return p
}

// Errorf returns an [*Error] at p.
func (p Place) Errorf(format string, args ...any) error {
	return p.errorAt("", fmt.Errorf(format, args...))
}

func (p Place) errorAt(below string, err error) *Error {
	return &Error{Origin: p.Origin, Line: int(p.Line), Column: int(p.Column), Path: joinPath(p.Path(), below), Err: err}
}

// An Error is a mistake in a file or a variable.
type Error struct {
	// Origin names the file or the variable.
	Origin string
	// Line and Column count from 1, and are 0 where the origin has no lines.
	Line, Column int
	// Path is the setting as the origin spells it, if the mistake is in one.
	Path string
	Err  error
}

func (e *Error) Error() string {
	parts := []string{position(e.Origin, e.Line, e.Column), e.Path, e.Err.Error()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func (e *Error) Unwrap() error { return e.Err }

// Join is [errors.Join] for a reader: the mistakes come in the order of their
// lines, and only the first for each setting, since the rest follow from it.
func Join(errs ...error) error {
	var (
		located []*Error
		joined  []error
		seen    = map[Error]bool{}
		origins = map[string]int{}
	)
	for _, err := range check.Split(errors.Join(errs...)) {
		e, ok := errors.AsType[*Error](err)
		if !ok {
			joined = append(joined, err)
			continue
		}
		setting := Error{Origin: e.Origin, Line: e.Line, Column: e.Column, Path: e.Path}
		if e.Path == "" {
			setting.Path = e.Err.Error() // with no setting to go by, only the same words are a repeat
		}
		if seen[setting] {
			continue
		}
		seen[setting] = true
		if _, ok := origins[e.Origin]; !ok {
			origins[e.Origin] = len(origins)
		}
		located = append(located, e)
	}
	slices.SortStableFunc(located, func(a, b *Error) int {
		return cmp.Or(origins[a.Origin]-origins[b.Origin], a.Line-b.Line, a.Column-b.Column)
	})
	for _, e := range located {
		joined = append(joined, e)
	}
	return errors.Join(joined...)
}
