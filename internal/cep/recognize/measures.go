package recognize

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// measures is the layout of a match: a column for each measure, and then for each
// part of one that is asked for.
type measures struct {
	names   []string
	columns []scalar.Expr
	parts   map[string]int
}

func (m *measures) Fields(path []ast.Step) (names []string, open bool) {
	if len(path) == 0 {
		return m.names, false
	}
	i := slices.Index(m.names, path[0].Name)
	return nil, i >= 0 && m.columns[i].Type == scalar.Dynamic
}

func (m *measures) Column(path []ast.Step) (flow.Column, error) {
	if len(path) == 0 {
		return m.part(path, scalar.Leaf(scalar.Dynamic, m.whole)), nil
	}
	name := path[0].Name
	i := slices.Index(m.names, name)
	if i < 0 {
		return flow.Column{}, ast.Errorf(path[0], "there is no measure %.60q%s", name, check.Suggest(name, slices.Values(m.names)))
	}
	if len(path) == 1 {
		return flow.Column{Index: i, Type: m.columns[i].Type}, nil
	}
	x, err := m.columns[i].Into(path[1:])
	if err != nil {
		return flow.Column{}, err
	}
	return m.part(path, x), nil
}

func (m *measures) part(path []ast.Step, x scalar.Expr) flow.Column {
	var key []byte
	for _, step := range path {
		key = fmt.Appendf(key, "%q%d", step.Name, step.Index)
	}
	i, ok := m.parts[string(key)]
	if !ok {
		i, m.columns = len(m.columns), append(m.columns, x)
		m.parts[string(key)] = i
	}
	return flow.Column{Index: i, Type: x.Type}
}

// whole computes all the measures as one object.
func (m *measures) whole(e *event.Event) (event.Value, error) {
	var text []byte
	for i, name := range m.names {
		v, err := m.columns[i].Eval(e)
		if err != nil {
			return v, err
		}
		text = append(event.AppendQuoted(append(text, ','), name), ':')
		text = scalar.AppendJSON(text, m.columns[i].Type, v)
	}
	return event.OfJSON("{" + string(text[1:]) + "}")
}
