package cep

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// A selection is a compiled select list.
type selection struct {
	columns []selected
	// spreads are stars over events whose properties are dynamic.
	spreads []spread
}

type selected struct {
	ast.Pos
	name  string
	value scalar.Expr
	// starred columns give way to others of the same name, and are dropped by a stream that lacks them.
	starred bool
}

type spread struct {
	ast.Pos
	source *source
	path   []ast.Step
}

func (s spread) property(name string) scalar.Expr {
	return s.source.column(append(slices.Clone(s.path), ast.Step{Pos: s.Pos, Name: name})).At(s.Offset())
}

func (sel *selection) find(name string) *selected {
	if at := slices.IndexFunc(sel.columns, func(c selected) bool { return c.name == name }); at >= 0 {
		return &sel.columns[at]
	}
	return nil
}

func (sel *selection) add(st *statement, c selected) {
	switch earlier := sel.find(c.name); {
	case earlier == nil:
		sel.columns = append(sel.columns, c)
	case earlier.starred && !c.starred:
		*earlier = c
	case earlier.starred == c.starred:
		st.refuse(c, "two columns are named %q; rename one with as", c.name)
	}
}

// selectList compiles columns, which names rename if there are any. A bare star is of the starred sources.
func (sc scope) selectList(columns []ast.Column, names []ast.Ident, starred []*source) (sel selection) {
	if len(names) > 0 && len(names) != len(columns) {
		sc.st.refuse(names[0], "%d columns are listed, and %d are selected", len(names), len(columns))
		names = nil
	}
	for i, column := range columns {
		alias := column.Alias
		if len(names) > 0 {
			alias = names[i]
		}
		star, isStar := column.Expr.(*ast.Star)
		switch {
		case !isStar && alias.Name == "":
			sel.add(sc.st, selected{Pos: column.Pos, name: columnName(column), value: sc.compile(column.Expr)})
		case !isStar:
			sel.add(sc.st, selected{Pos: alias.Pos, name: alias.Name, value: sc.compile(column.Expr)})
		case alias.Name == "":
			sc.expand(&sel, star, starred)
		case star.Of != nil:
			sel.add(sc.st, selected{Pos: alias.Pos, name: alias.Name, value: sc.compile(star.Of)})
		default:
			sc.st.refuse(star, "* cannot be given a name; list the properties")
		}
	}
	return sel
}

func columnName(column ast.Column) string {
	if ref, ok := column.Expr.(*ast.Ref); ok && len(ref.Path) == 1 {
		return ref.Path[0].Name
	}
	return column.Text
}

// expand adds the columns of a star. That of a join has each stream's event, under its name.
func (sc scope) expand(sel *selection, star *ast.Star, starred []*source) {
	of := spread{Pos: star.Pos, source: starred[0]}
	switch {
	case star.Of != nil:
		if of.source = sc.named(star.Of.Path[0].Name); of.source != nil {
			of.path = star.Of.Path[1:]
		} else if of.source, of.path = sc.declared(star.Of); of.source == nil {
			of.source = sc.only(star.Of, (*source).isOpen)
		}
		if of.source == nil {
			sc.st.ok(sc.unknown(star.Of))
			return
		}
	case len(starred) > 1:
		for _, s := range starred {
			if s.name() == "" {
				sc.st.refuse(star, "to select * from a join, give each pattern a name with as")
			}
			sel.add(sc.st, selected{star.Pos, s.name(), s.column(nil).At(star.Offset()), true})
		}
		return
	}
	names, open := of.source.layout.Fields(of.path)
	if open {
		sel.spreads = append(sel.spreads, of)
	} else if len(names) == 0 && star.Of != nil {
		sc.compile(star.Of)
		sc.st.refuse(star, "%s has no properties for * to stand for", pathText(star.Of.Path))
	}
	for _, name := range names {
		sel.add(sc.st, selected{star.Pos, name, of.property(name), true})
	}
}

// fields returns those of a stream that is made to fit sel.
func (sel *selection) fields() (fields []Field) {
	if len(sel.spreads) > 0 {
		return nil
	}
	for _, c := range sel.columns {
		field := Field{Name: c.name, Type: c.value.Type}
		if field.Type == scalar.Null {
			field.Type = scalar.Dynamic
		}
		fields = append(fields, field)
	}
	return fields
}

// An output computes rows of a stream.
type output struct {
	st     *statement
	to     *stream
	values []scalar.Expr
}

// newOutput fits a selection to a stream, or makes the stream if there is none.
func (st *statement) newOutput(name ast.Ident, sel selection) *output {
	to, err := st.net.find(name.Name, st)
	if st.ok(err); to == nil {
		to = st.create(name, sel.fields())
		to.derived = true
	}
	st.use(to)
	o := &output{st: st, to: to}
	if to.written = true; to.window != nil {
		o.to = to.window.inflow
	}
	if to.isDynamic() {
		o.values = []scalar.Expr{sel.object()}
		return o
	}
	for _, c := range sel.columns {
		if !c.starred && to.field(c.name) < 0 {
			hint := check.Suggest(c.name, slices.Values(to.fieldNames()))
			if hint == "" {
				hint = "; name the column with as"
			}
			st.refuse(c, "%s has no property %q%s", to.name, c.name, hint)
		}
	}
	for _, field := range to.fields {
		o.values = append(o.values, st.fit(sel.valueOf(field.Name), field, to.name))
	}
	return o
}

func (sel *selection) valueOf(name string) scalar.Expr {
	if c := sel.find(name); c != nil {
		return c.value
	}
	if len(sel.spreads) > 0 {
		return sel.spreads[0].property(name)
	}
	return null()
}

// fit widens x to the type of a field.
func (st *statement) fit(x scalar.Expr, field Field, of string) scalar.Expr {
	fitted, err := x.As(field.Type)
	if err != nil {
		st.refuse(ast.Pos(x.Offset), "%s.%s: %v", of, field.Name, err)
		return null()
	}
	return fitted
}

// object returns the selection as one JSON object, for a stream whose fields are dynamic.
func (sel *selection) object() scalar.Expr {
	var wholes []scalar.Expr
	for _, s := range sel.spreads {
		wholes = append(wholes, s.source.column(s.path))
	}
	if len(wholes) == 1 && len(sel.columns) == 0 && len(sel.spreads[0].path) == 0 && !sel.spreads[0].source.tabled {
		return wholes[0]
	}
	return scalar.Leaf(scalar.Dynamic, func(memory *event.Event) (event.Value, error) {
		var err error
		text := memory.Compose(func(dst []byte) []byte {
			dst, err = sel.appendMembers(append(dst, '{'), wholes, memory)
			return append(dst, '}')
		})
		if err != nil {
			return event.OfNull(), err
		}
		return event.OfJSON(text)
	})
}

func (sel *selection) appendMembers(dst []byte, wholes []scalar.Expr, memory *event.Event) ([]byte, error) {
	for _, x := range wholes {
		whole, err := x.Eval(memory)
		if err != nil {
			return dst, err
		}
		for name, member := range whole.Members() {
			if sel.find(name) == nil {
				dst = member.AppendJSON(appendMemberName(dst, name))
			}
		}
	}
	for _, c := range sel.columns {
		v, err := c.value.Eval(memory)
		if err != nil {
			return dst, err
		}
		dst = scalar.AppendJSON(appendMemberName(dst, c.name), c.value.Type, v)
	}
	return dst, nil
}

// appendRow computes a row from the sources' current ones, and reports whether it could.
func (o *output) appendRow(dst flow.Row) (flow.Row, bool) {
	for _, x := range o.values {
		v, ok := o.st.Eval(x)
		if !ok {
			return dst, false
		}
		dst = append(dst, v)
	}
	return dst, true
}

func (o *output) send(row flow.Row) { o.st.net.send(o.st, o.to, row) }
