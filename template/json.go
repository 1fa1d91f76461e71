package template

import (
	"errors"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// JSON returns the template of a JSON body. A string that is one value and
// nothing else takes that value's type, and is null if it is missing; so does a
// value written without quotes. Keys keep their order and numbers their digits.
func JSON(src string, funcs ...Functions) (Templater, error) {
	root, err := parseJSON(src)
	if err != nil {
		return nil, err
	}
	b := newBuilder(funcs)
	b.json(root)
	return b.body(src, jsonType)
}

func (b *builder) json(v event.Value) {
	separator := ""
	switch v.Kind() {
	case event.Object:
		b.literal("{")
		for key, member := range v.Members() {
			b.literal(separator)
			b.jsonString(b.split(key))
			b.literal(":")
			b.json(member)
			separator = ","
		}
		b.literal("}")
	case event.Array:
		b.literal("[")
		for element := range v.Elements() {
			b.literal(separator)
			b.json(element)
			separator = ","
		}
		b.literal("]")
	case event.String:
		pieces := b.split(v.Text())
		if p, ok := lone(pieces); ok {
			b.piece(p, asJSON)
		} else {
			b.jsonString(pieces)
		}
	default:
		b.literal(v.String())
	}
}

func (b *builder) jsonString(pieces []piece) {
	b.literal(`"`)
	b.escaped(pieces, jsonEscaper)
	b.literal(`"`)
}

// escaped adds pieces whose literal text needs escaping as much as their values.
func (b *builder) escaped(pieces []piece, x *escaper) {
	for _, p := range pieces {
		if p.kind == literal {
			p.text = string(x.escape([]byte(p.text), 0))
		}
		b.piece(p, x.write)
	}
}

// parseJSON reads JSON in which values may also stand outside strings, or hold
// bare quotes inside them. It first quotes those as strict JSON would have them.
func parseJSON(src string) (event.Value, error) {
	root, strictErr := event.OfJSON(src)
	if strictErr == nil || !hasMarker(src) {
		return root, strictErr
	}
	pieces, err := split(src)
	if err != nil {
		return root, err
	}
	var strict strings.Builder
	inString := false
	for _, p := range pieces {
		switch {
		case p.kind == literal:
			inString = endsInString(p.text, inString)
		case !inString:
			p.text = `"` + escapeJSON(p.text) + `"`
		default:
			if _, err := event.OfJSON(`"` + p.text + `"`); err != nil {
				p.text = escapeJSON(p.text)
			}
		}
		strict.WriteString(p.text)
	}
	root, err = event.OfJSON(strict.String())
	if syntax, ok := errors.AsType[*event.SyntaxError](err); ok {
		err = errors.New("invalid JSON: " + syntax.Cause) // the offset is not one in src
	}
	return root, err
}

func endsInString(json string, inString bool) bool {
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	return inString
}
