package protocol

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi"
)

// A Schema is the declared entities, made ready to flatten elements.
// The zero value stands for no configuration at all, and offers no event.
type Schema struct {
	types map[string]*entityType
	open  bool      // nothing is declared, and everything is taken
	spare sync.Pool // of *batch
}

func (s *Schema) configured() bool { return s.types != nil }

// Types returns the declared types, in order.
func (s *Schema) Types() []string { return slices.Sorted(maps.Keys(s.types)) }

// An entityType lays out the events of one type.
type entityType struct {
	name    string
	ids     []string // as declared, with "" for a pattern
	columns []column
	byField map[fieldName]int
}

// A fieldName names an attribute or, with both parts, one of its metadata.
type fieldName struct{ attribute, metadata string }

// A column is one member of an event.
type column struct {
	fieldName
	key  string // the JSON before its value, or nothing if another has its name
	typ  scalar.Type
	path selector
}

// member returns the name that the field has in an event.
func (n fieldName) member() string {
	if n.metadata == "" {
		return n.attribute
	}
	return ngsi.Member(n.attribute, n.metadata)
}

func (n fieldName) String() string {
	if n.metadata == "" {
		return "attribute " + n.attribute
	}
	return "metadata " + n.attribute + "/" + n.metadata
}

// NewSchema reports its mistakes as those of the field "entities". An open
// schema takes every type and attribute.
func NewSchema(entities []ngsi.Entity, open bool) (*Schema, error) {
	s := &Schema{types: map[string]*entityType{}, open: open}
	var errs []error
	for i, e := range entities {
		t := s.types[e.Type]
		if t == nil {
			t = &entityType{name: e.Type, byField: map[fieldName]int{}}
			s.types[e.Type] = t
		}
		errs = append(errs, check.Under(fmt.Sprintf("entities[%d]", i), t.declare(e)))
	}
	for _, t := range s.types {
		t.assignKeys()
	}
	return s, errors.Join(errs...)
}

func (t *entityType) declare(e ngsi.Entity) error {
	if e.Pattern {
		e.ID = ""
	}
	if !slices.Contains(t.ids, e.ID) {
		t.ids = append(t.ids, e.ID)
	}
	var errs []error
	for i, a := range e.Attributes {
		place := fmt.Sprintf("attributes[%d]", i)
		errs = append(errs, check.Under(place, t.add(fieldName{attribute: a.Name}, a.Type, a.JSONPath)))
		for j, m := range a.Metadata {
			errs = append(errs, check.Under(fmt.Sprintf("%s.metadata[%d]", place, j), t.add(fieldName{a.Name, m.Name}, m.Type, m.JSONPath)))
		}
	}
	return errors.Join(errs...)
}

func (t *entityType) add(name fieldName, declaredType, jsonPath string) error {
	path, err := newSelector(jsonPath)
	if err != nil {
		return check.Fieldf("jsonpath", "invalid jsonpath expression for %v: %w", name, err)
	}
	c := column{fieldName: name, typ: ngsi.TypeOf(declaredType), path: path}
	if i, ok := t.byField[name]; !ok {
		t.byField[name], t.columns = len(t.columns), append(t.columns, c)
	} else if earlier := t.columns[i]; earlier.typ != c.typ || earlier.path.text != c.path.text {
		return check.Fieldf("name", "%v of %s is declared earlier with another type or jsonpath", name, t.name)
	}
	return nil
}

// assignKeys settles clashes: the id beats an attribute, which beats a metadata.
func (t *entityType) assignKeys() {
	taken := map[string]bool{"id": true}
	for _, attributes := range []bool{true, false} {
		for i, c := range t.columns {
			if member := c.member(); (c.metadata == "") == attributes && !taken[member] {
				t.columns[i].key, taken[member] = string(appendKey(nil, member)), true
			}
		}
	}
}

func appendKey(dst []byte, name string) []byte {
	return append(event.AppendQuoted(append(dst, ','), name), ':')
}
