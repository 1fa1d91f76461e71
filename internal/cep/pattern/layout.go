package pattern

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// maxIndex limits the place of a repeated tag's event that may be read.
const maxIndex = 1000

// A layout gives a match a column for each property of a tag that is read.
type layout struct {
	tags  []*tag
	width int
	// bound is the match that the pattern's own expressions read.
	bound flow.Row
}

// A tag is bound to a list of events: one, unless it is repeated.
type tag struct {
	name       string
	input      *input
	owner      *ast.Repeat // the innermost one around it
	repeated   bool
	count      int // the column that counts its events, if it is repeated
	properties []*property
	list       *property // all its events as one array, or nil
}

// A property has a column in the stream's rows, and one in a match for each event.
type property struct {
	source flow.Column
	places []int
}

func (l *layout) addColumn() int {
	l.width++
	return l.width - 1
}

func (l *layout) find(name string) *tag {
	if i := slices.IndexFunc(l.tags, func(t *tag) bool { return t.name == name }); i >= 0 {
		return l.tags[i]
	}
	return nil
}

func (l *layout) Fields(path []ast.Step) (names []string, open bool) {
	if len(path) == 0 {
		for _, t := range l.tags {
			names = append(names, t.name)
		}
		return names, false
	}
	t, rest := l.find(path[0].Name), path[1:]
	if t == nil || t.repeated && len(rest) == 0 {
		return nil, false
	}
	if t.repeated {
		rest = rest[1:]
	}
	return t.input.Fields(rest)
}

func (l *layout) Column(path []ast.Step) (flow.Column, error) {
	if len(path) == 0 {
		return flow.Column{}, ast.Errorf(ast.Pos(0), "a pattern's match cannot be used whole; name one of its tags")
	}
	t, rest, index := l.find(path[0].Name), path[1:], 0
	indexed := len(rest) > 0 && rest[0].IsIndex
	switch {
	case t == nil:
		return flow.Column{}, l.unknown(path[0])
	case t.repeated && len(rest) == 0:
		return l.listColumn(t)
	case t.repeated && !indexed:
		return flow.Column{}, ast.Errorf(path[0], "the tag %q is repeated; pick one of its events, as in %s[0]", t.name, t.name)
	case indexed && !t.repeated:
		return flow.Column{}, ast.Errorf(rest[0], "the tag %q is one event here, so it takes no index", t.name)
	case indexed && rest[0].Index > maxIndex:
		return flow.Column{}, ast.Errorf(rest[0], "the limit of a tag's index is %d", maxIndex)
	case indexed:
		index, rest = rest[0].Index, rest[1:]
	}
	source, err := t.input.Column(rest)
	if err != nil {
		return flow.Column{}, err
	}
	i := slices.IndexFunc(t.properties, func(p *property) bool { return p.source == source })
	if i < 0 {
		i, t.properties = len(t.properties), append(t.properties, &property{source: source})
	}
	p := t.properties[i]
	for len(p.places) <= index {
		p.places = append(p.places, l.addColumn())
	}
	return flow.Column{Index: p.places[index], Type: source.Type}, nil
}

func (l *layout) listColumn(t *tag) (flow.Column, error) {
	if t.list == nil {
		whole, err := t.input.Column(nil)
		if err != nil {
			return flow.Column{}, err
		}
		t.list = &property{source: whole, places: []int{l.addColumn()}}
	}
	return flow.Column{Index: t.list.places[0], Type: scalar.Dynamic}, nil
}

func (l *layout) unknown(step ast.Step) error {
	for _, t := range l.tags {
		if names, _ := t.input.Fields(nil); slices.Contains(names, step.Name) {
			return ast.Errorf(step, "the pattern has no tag %q; did you mean %q?", step.Name, t.name+"."+step.Name)
		}
	}
	names, _ := l.Fields(nil)
	return ast.Errorf(step, "the pattern has no tag %.60q%s", step.Name, check.Suggest(step.Name, slices.Values(names)))
}

func (t *tag) isRead() bool { return t.properties != nil || t.list != nil }

// bind puts one event in a match.
func (t *tag) bind(m, row flow.Row) {
	for _, p := range t.properties {
		m[p.places[0]] = row[p.source.Index]
	}
	if t.repeated {
		m[t.count] = event.OfInt(1)
	}
	if t.list != nil {
		m[t.list.places[0]] = row[t.list.source.Index]
	}
}

// gather puts in m all the events that the matches of a repeat's body hold.
func (t *tag) gather(m flow.Row, matches []flow.Row) error {
	total := 0
	for _, from := range matches {
		count := int(scalar.IntOf(from[t.count]))
		for _, p := range t.properties {
			for i := 0; i < count && total+i < len(p.places); i++ {
				m[p.places[total+i]] = from[p.places[i]]
			}
		}
		total += count
	}
	m[t.count] = event.OfInt(int64(total))
	if t.list == nil || total == 0 {
		return nil
	}
	column, text := t.list.places[0], []byte("[")
	for _, from := range matches {
		if from[column].Kind() == event.Object {
			text = append(from[column].AppendJSON(text), ',')
		}
		for inner := range from[column].Elements() { // of a repeat within this one
			text = append(inner.AppendJSON(text), ',')
		}
	}
	list, err := event.OfJSON(string(text[:len(text)-1]) + "]")
	if err != nil {
		return fmt.Errorf("the events of the tag %q: %w", t.name, err)
	}
	m[column] = list
	return nil
}
