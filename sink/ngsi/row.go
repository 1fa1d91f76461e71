package ngsi

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/ngsi"
)

// A mapping turns rows into entities.
type mapping struct {
	dialect   dialect
	defaultID string
	idPath    event.Path
	columns   []column
	rows      sync.Pool
}

// A column is a declared attribute or metadata, and where a row has it.
type column struct {
	name, declared string
	held           scalar.Type
	path           event.Path
	metadata       []column
}

// An update is one entity as its version writes it. It has no JSON if there is nothing to say.
type update struct {
	id      string
	json    []byte
	key     string
	headers event.Fields
}

func newMapping(e Entity, d dialect) *mapping {
	m := &mapping{dialect: d, defaultID: e.ID, idPath: event.MustPath("id")}
	m.rows.New = func() any { return new(event.Event) }
	for _, a := range e.Attributes {
		c := newColumn(a.Name, a.Type, a.Name)
		for _, meta := range a.Metadata {
			c.metadata = append(c.metadata, newColumn(meta.Name, meta.Type, ngsi.Member(a.Name, meta.Name)))
		}
		m.columns = append(m.columns, c)
	}
	return m
}

func newColumn(name, declared, member string) column {
	return column{name: name, declared: declared, held: ngsi.TypeOf(declared), path: event.MustPath("[" + strconv.Quote(member) + "]")}
}

// identify returns the id of body's entity, or nothing if it has none.
func (m *mapping) identify(body []byte) string {
	row := m.rows.Get().(*event.Event)
	defer m.rows.Put(row)
	id, _ := m.open(row, body) // Send reports it
	return id
}

func (m *mapping) update(body []byte) (u update, err error) {
	row := m.rows.Get().(*event.Event)
	defer m.rows.Put(row)
	if u.id, err = m.open(row, body); err != nil {
		return u, err
	}
	var values []value
	if len(m.columns) > 0 {
		values, err = readColumns(row, m.columns)
	} else {
		values, err = m.readMembers(row)
	}
	if err == nil && len(values) > 0 {
		const perValue = 64 // bytes around each
		u.json, err = m.dialect.appendEntity(make([]byte, 0, len(body)+perValue*(len(values)+2)), row, u.id, values)
	}
	if err != nil {
		return u, fmt.Errorf("entity %.80q: %w", u.id, err)
	}
	return u, nil
}

// open makes row of body, and returns its entity's id.
func (m *mapping) open(row *event.Event, body []byte) (string, error) {
	if err := row.Reset(body); err != nil {
		return "", fmt.Errorf("the body is not JSON: %w", err)
	}
	if row.Get(event.Path{}).Kind() != event.Object {
		return "", errors.New("the body must be a JSON object of an id and attributes")
	}
	given := row.Get(m.idPath)
	if given.Kind() >= event.Array {
		return "", errors.New("the body's id must be a string or a number")
	}
	text := cmp.Or(given.Text(), m.defaultID)
	if text == "" {
		return "", errors.New("the body has no id, and entity.id gives no default")
	}
	id, err := m.dialect.id(text)
	if err != nil {
		return "", fmt.Errorf("the body's id %w", err)
	}
	return id, nil
}

// readColumns leaves out what is null, and with an attribute its metadata.
func readColumns(row *event.Event, columns []column) ([]value, error) {
	values := make([]value, 0, len(columns))
	for _, c := range columns {
		given := row.Get(c.path)
		if given.IsNull() {
			continue
		}
		converted, err := scalar.Convert(given, c.held)
		v := value{Value: converted, name: c.name, declared: c.declared, held: c.held}
		if err == nil {
			v.metadata, err = readColumns(row, c.metadata)
		}
		if err != nil {
			return nil, v.blame(err)
		}
		values = append(values, v)
	}
	return values, nil
}

func (m *mapping) readMembers(row *event.Event) (values []value, err error) {
	taken := map[string]bool{}
	for member, given := range row.Children(row.Get(event.Path{})) {
		if member == "id" || given.IsNull() {
			continue
		}
		name, err := m.dialect.name(member, given)
		switch {
		case member == "":
			return nil, errors.New("a member with an empty name cannot be an attribute")
		case err != nil:
			return nil, fmt.Errorf("the name %.80q %w", member, err)
		case taken[name]:
			return nil, fmt.Errorf("two members would be the attribute %.80q", name)
		}
		taken[name] = true
		values = append(values, value{Value: given, name: name, held: scalar.Dynamic})
	}
	return values, nil
}
