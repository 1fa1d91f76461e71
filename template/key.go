package template

import (
	"errors"
	"slices"
	"strings"
)

// Key returns a template that groups events, as for dedupe or order. Each part is
// an expression, such as device.id, or else has values embedded as in [Field].
// It reports [ErrMissing] if any value is null or missing.
//
// A key of one part is that part's text, and of several a JSON array of texts.
func Key(parts []string, funcs ...Functions) (Templater, error) {
	if len(parts) == 0 {
		return nil, errors.New("a key needs a path or an expression")
	}
	b := newBuilder(funcs)
	add := func(part string) {
		if !hasMarker(part) {
			part = "{{" + part + "}}"
		}
		for _, p := range b.split(part) {
			b.piece(p, required(p, asText))
		}
	}
	if len(parts) == 1 {
		add(parts[0])
		return b.template(parts[0])
	}
	for i, part := range parts {
		b.literal(string("[,"[min(i, 1)]))
		b.rewritten(quoteTail, func() { add(part) })
	}
	b.literal("]")
	return b.template(strings.Join(parts, "\n"))
}

// MustKey is [Key] for parts written in the program. It panics on a mistake.
func MustKey(parts ...string) Templater { return Must(Key(parts)) }

func quoteTail(dst []byte, from int) []byte {
	return append(slices.Insert(jsonEscaper.escape(dst, from), from, '"'), '"')
}
