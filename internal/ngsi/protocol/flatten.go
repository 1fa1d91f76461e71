package protocol

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/source"
)

// maxNameBytes limits an undeclared name, which each of its metadata repeats.
const maxNameBytes = 1024

// An invalidError is an element's fault in the words of Cepheus, which clients may match.
type invalidError string

func (e invalidError) Error() string { return string(e) }

// A noMatchError says that a jsonpath found nothing, which NGSI v1 answers in its own way.
type noMatchError struct{ error }

// flatten returns the event that e makes. In NGSI v1 an attribute needs a value.
func (s *Schema) flatten(b *batch, e *element, needValues bool) (m source.Message, err error) {
	b.scratch = event.AppendQuoted(append(b.scratch[:0], `{"id":`...), e.id)
	switch t := s.types[e.typ]; {
	case s.open:
		err = b.appendAll(e, needValues)
	case t == nil:
		err = invalidError("Event type named '" + excerpt(e.typ) + "' has not been defined")
	default:
		m.Stream, err = t.name, b.appendDeclared(t, e, needValues)
	}
	if err == nil && len(b.scratch) >= event.MaxSize {
		err = fmt.Errorf("the event would be over the limit of %d bytes", event.MaxSize)
	}
	if err != nil {
		return source.Message{}, err
	}
	b.scratch = append(b.scratch, '}')
	m.Data = slices.Clone(b.scratch)
	return m, nil
}

// appendDeclared writes every column of t, with null for those that e lacks.
func (b *batch) appendDeclared(t *entityType, e *element, needValues bool) (err error) {
	clear(b.row)
	b.row = slices.Grow(b.row[:0], len(t.columns))[:len(t.columns)]
	for i := range e.fields {
		f := &e.fields[i]
		at, ok := t.byField[f.fieldName]
		if !ok || t.columns[at].key == "" {
			continue
		}
		if b.row[at], err = t.columns[at].read(f, needValues); err != nil {
			return err
		}
	}
	for i, v := range b.row {
		if key := t.columns[i].key; key != "" {
			b.scratch = v.AppendJSON(append(b.scratch, key...))
		}
	}
	return nil
}

// appendAll writes the type and every field. Clashes end as they do among
// columns, and of two fields with one name the later counts.
func (b *batch) appendAll(e *element, needValues bool) error {
	b.scratch = event.AppendQuoted(appendKey(b.scratch, "type"), e.typ)
	winners := map[string]int{"id": -1, "type": -1}
	for i := range e.fields {
		f := &e.fields[i]
		if f.attribute == "" || len(f.attribute)+len(f.metadata) > maxNameBytes {
			return fmt.Errorf("an attribute needs a name, of at most %d bytes", maxNameBytes)
		}
		name := f.member()
		if rival, ok := winners[name]; !ok || rival >= 0 && (f.metadata == "" || e.fields[rival].metadata != "") {
			winners[name] = i
		}
	}
	untyped := column{typ: scalar.Dynamic}
	for i := range e.fields {
		f := &e.fields[i]
		if name := f.member(); winners[name] == i && len(b.scratch) < event.MaxSize {
			v, err := untyped.read(f, needValues)
			if err != nil {
				return err
			}
			b.scratch = v.AppendJSON(appendKey(b.scratch, name))
		}
	}
	return nil
}

// read returns the value that f gives to c.
func (c *column) read(f *field, needValues bool) (v event.Value, err error) {
	if v = f.value; c.path.path != nil && !v.IsNull() {
		if v, err = c.path.pick(v, c.typ != scalar.Dynamic); err != nil {
			if err = fmt.Errorf("the jsonpath %s of %v %w", c.path.text, f.fieldName, err); errors.Is(err, errNoMatch) {
				err = noMatchError{err}
			}
			return v, err
		}
	}
	if v.IsNull() && needValues && f.metadata == "" {
		return v, invalidError("Value cannot be null for attribute " + f.attribute)
	}
	if c.typ == scalar.Dynamic {
		return asSent(v, f.typ), nil
	}
	converted, ok := convert(v, c.typ)
	if !ok {
		return v, invalidError("Failed to parse value " + excerpt(v.Text()) + " for attribute " + f.member())
	}
	return converted, nil
}

// excerpt shortens a sender's text for an error.
func excerpt(text string) string {
	const most = 200
	return prose.Shorten(text, most)
}
