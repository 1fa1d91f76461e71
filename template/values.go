package template

import (
	"errors"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
)

// Values returns what is embedded in src, without the markers: the paths after
// __stream__: and the expressions in braces. It returns none if src has a mistake.
func Values(src string) (paths, expressions []string) {
	pieces, _ := split(src)
	for _, p := range pieces {
		switch p.kind {
		case path:
			paths = append(paths, p.name())
		case expression:
			expressions = append(expressions, p.name())
		default:
		}
	}
	return paths, expressions
}

// ParsePath is [event.ParsePath] for a path that may have been copied from a
// template with its marker, and would then name a key that no event has.
func ParsePath(text string) (event.Path, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), pathMarker)
	if !hasMarker(text) && !strings.Contains(text, "${!") {
		return event.ParsePath(text)
	}
	pieces, _ := split(text)
	if value, ok := lone(pieces); ok {
		if program, err := dsl.Compile(value.name(), nil); err == nil && program.Tree().Path != nil {
			return *program.Tree().Path, nil
		}
	}
	return event.Path{}, errors.New("must be a path, such as device.ts, not a template")
}
