// Package traceheader lets drivers carry a W3C trace context without parsing it.
// Where there is none, nothing is allocated.
package traceheader

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// The headers' names.
const (
	Parent = "traceparent"
	State  = "tracestate"
)

// MaxLength is as much of a header as W3C asks everyone to pass on.
const MaxLength = 512

// Is reports whether h is part of a trace context.
func Is(h event.Field) bool {
	return strings.EqualFold(h.Name, Parent) || strings.EqualFold(h.Name, State)
}

// Read returns a copy of the context that get finds, without a header that is too long.
func Read(get func(name string) string) event.Fields {
	parent := get(Parent)
	if parent == "" || len(parent) > MaxLength {
		return nil
	}
	found := event.Fields{{Name: Parent, Value: strings.Clone(parent)}}
	if state := get(State); state != "" && len(state) <= MaxLength {
		found = append(found, event.Field{Name: State, Value: strings.Clone(state)})
	}
	return slices.Clip(found)
}

// Only is [Read] for a list of fields.
func Only(fields event.Fields) event.Fields {
	return Read(func(name string) string {
		value, _ := fields.Get(name)
		return value
	})
}

// Without returns the other headers, which may be headers itself. Appending to them makes a copy.
func Without(headers event.Fields) event.Fields {
	if !slices.ContainsFunc(headers, Is) {
		return slices.Clip(headers)
	}
	return slices.DeleteFunc(slices.Clone(headers), Is)
}
