package cep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// A tap is one statement's reading of a stream. Its rows have only the columns that
// the statement uses, so their layout depends on no other statement.
type tap struct {
	st     *statement
	stream *stream
	turn   int

	columns []tapColumn
	byPath  map[string]flow.Column
	row     flow.Row

	// source has the filter. A pattern's tap has none.
	source *source
	guards []guard
	take   func(flow.Row)
}

// A tapColumn is a path in a dynamic stream, or else a field and a way into it.
type tapColumn struct {
	path  event.Path
	field int
	rest  []ast.Step
}

func (c tapColumn) String() string { return fmt.Sprint(c.path, " ", c.field, " ", pathText(c.rest)) }

// wholeEvent is the field of a column that holds all the others, as an object.
const wholeEvent = -1

func (st *statement) newTap(s *stream, early bool) *tap {
	t := &tap{st: st, stream: s, byPath: map[string]flow.Column{}}
	if st.taps++; early {
		t.turn = -st.taps
	} else {
		t.turn = st.taps
	}
	return t
}

func (t *tap) subscribe(take func(flow.Row)) {
	t.take = take
	t.stream.taps = append(t.stream.taps, t)
}

func (t *tap) Column(path []ast.Step) (flow.Column, error) {
	text := pathText(path)
	if known, ok := t.byPath[text]; ok {
		return known, nil
	}
	column, typ, err := t.locate(path)
	if err != nil {
		return flow.Column{}, err
	}
	t.byPath[text] = flow.Column{Index: len(t.columns), Type: typ}
	t.columns, t.row = append(t.columns, column), append(t.row, event.OfNull())
	return t.byPath[text], nil
}

func (t *tap) reads(path []ast.Step) bool {
	_, known := t.byPath[pathText(path)]
	return known
}

func (t *tap) locate(path []ast.Step) (tapColumn, scalar.Type, error) {
	s := t.stream
	if len(path) == 0 {
		return tapColumn{field: wholeEvent}, scalar.Dynamic, nil
	}
	if s.isDynamic() {
		parsed, err := event.ParsePath(pathText(path))
		if err != nil {
			err = ast.Errorf(path[0], "%v", err)
		}
		return tapColumn{path: parsed}, scalar.Dynamic, err
	}
	name := path[0].Name
	at := s.field(name)
	switch {
	case at < 0:
		return tapColumn{}, 0, ast.Errorf(path[0], "%s has no property %q%s", s.name, name, check.Suggest(name, slices.Values(s.fieldNames())))
	case len(path) > 1 && s.fields[at].Type != scalar.Dynamic:
		return tapColumn{}, 0, ast.Errorf(path[1], "%q is of type %s, which has no parts", name, s.fields[at].Type)
	}
	return tapColumn{field: at, rest: path[1:]}, s.fields[at].Type, nil
}

// pathText spells a path as package event reads it.
func pathText(path []ast.Step) string {
	var text strings.Builder
	for i, step := range path {
		odd := func(r rune) bool { return r != '_' && (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') }
		switch {
		case step.IsIndex:
			fmt.Fprintf(&text, "[%d]", step.Index)
		case step.Name == "" || strings.ContainsFunc(step.Name, odd):
			text.WriteString(quotedKey(step.Name))
		case i > 0:
			text.WriteString("." + step.Name)
		default:
			text.WriteString(step.Name)
		}
	}
	return text.String()
}

func (t *tap) Fields(path []ast.Step) (names []string, open bool) {
	if len(path) == 0 {
		return t.stream.fieldNames(), t.stream.isDynamic()
	}
	_, typ, err := t.locate(path)
	return nil, err == nil && typ == scalar.Dynamic
}

// project fills t's row from its stream's current event.
func (t *tap) project() flow.Row {
	s := t.stream
	for i := range t.columns {
		var v event.Value
		switch column := &t.columns[i]; {
		case s.isDynamic():
			v = s.doc.Get(column.path)
		case column.field == wholeEvent:
			v, _ = event.OfJSON(t.st.Memory.Compose(func(dst []byte) []byte { return s.appendJSON(dst, s.row) })) // null past the limits on an event
		default:
			v = s.row[column.field]
			for _, step := range column.rest {
				v = child(v, step)
			}
		}
		if v.IsNull() {
			v = event.OfNull()
		}
		t.row[i] = v
	}
	return t.row
}

func child(parent event.Value, step ast.Step) (found event.Value) {
	if step.IsIndex {
		at := 0
		for element := range parent.Elements() {
			if at == step.Index {
				return element
			}
			at++
		}
		return found
	}
	for name, member := range parent.Members() {
		if name == step.Name {
			found = member
		}
	}
	return found
}

// accepts reports whether the current event is to be taken, and leaves it in t's row.
func (t *tap) accepts() bool {
	if !t.st.started {
		return false
	}
	row := t.project()
	// A pattern asks for room itself, since an event may end its waits.
	return t.source == nil || t.source.passes(row) && t.st.hasRoom()
}
