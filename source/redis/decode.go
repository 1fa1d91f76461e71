package redis

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

// A decoder turns an entry's fields into an event.
type decoder struct {
	field   string
	scalars bool
}

// decode returns new memory. If the entry is unreadable, that holds all of its
// fields for the dead letter.
func (d decoder) decode(fields event.Fields) ([]byte, error) {
	if d.field == "" {
		return d.object(fields)
	}
	for _, f := range fields {
		if f.Name == d.field {
			return []byte(f.Value), nil // the engine checks it
		}
	}
	data, err := d.object(fields)
	return data, errors.Join(fmt.Errorf("the entry has no field %q", d.field), err)
}

func (d decoder) object(fields event.Fields) (data []byte, err error) {
	size := len("{}")
	for _, f := range fields {
		size += len(f.Name) + len(f.Value) + len(`"":"",`)
	}
	data = append(make([]byte, 0, size), '{')
	for i, f := range fields {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(event.AppendQuoted(data, f.Name), ':')
		isJSON, tooDeep := d.classify(f.Value)
		switch {
		case !isJSON:
			data = event.AppendQuoted(data, f.Value)
		case utf8.ValidString(f.Value):
			data = append(data, f.Value...)
		default:
			data = append(data, strings.ToValidUTF8(f.Value, "\uFFFD")...)
		}
		if tooDeep != nil {
			err = fmt.Errorf("field %q: %w", f.Name, tooDeep)
		}
	}
	return append(data, '}'), err
}

// classify reports whether value is to be read as JSON. Each value is checked by
// itself, so that text such as `{},"admin":{}` cannot add a member to the event.
// The error is for JSON that is nested too deeply to tell, which must not pass as text.
func (d decoder) classify(value string) (isJSON bool, err error) {
	if !startsLikeDocument(value) && (!d.scalars || !looksLikeScalar(value)) {
		return false, nil
	}
	if _, err = event.OfJSON(value); err == nil {
		return true, nil
	}
	if syntax, ok := errors.AsType[*event.SyntaxError](err); ok && strings.HasPrefix(syntax.Cause, "nested") {
		return false, err
	}
	return false, nil
}

func startsLikeDocument(value string) bool {
	for i := range len(value) {
		if c := value[i]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c == '{' || c == '[' || c == '"'
		}
	}
	return false
}

func looksLikeScalar(value string) bool {
	switch value {
	case "":
		return false
	case "true", "false", "null":
		return true
	}
	return (value[0] == '-' || isDigit(value[0])) && isDigit(value[len(value)-1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
