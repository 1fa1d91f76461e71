package cep

import (
	"cmp"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

func looksBack(name string) bool {
	return name == "prior" || name == "prev" || name == "prevtail" || name == "prevcount"
}

// lookBack compiles prior, which reads earlier rows of a stream, or one of the
// prev functions, which read other rows of its window.
func (sc scope) lookBack(name string, call *ast.Call) scalar.Expr {
	st, args := sc.st, call.Args
	var distance ast.Expr = &ast.Literal{Kind: ast.Int, Int: 1}
	if name == "prevtail" {
		distance = &ast.Literal{Kind: ast.Int}
	}
	switch {
	case len(args) == 2 && name != "prevcount":
		distance, args = args[0], args[1:]
		if _, swapped := args[0].(*ast.Literal); swapped {
			distance, args = args[0], call.Args[:1]
		}
	case len(args) != 1 || name == "prior":
		st.refuse(call, "write prev(1, property), prevtail(0, property), prevcount(property) or prior(1, property)")
		return null()
	}
	var value scalar.Expr
	sc.groups = nil
	found := st.traced(func() { value = sc.compile(args[0]) })
	if len(found.reads) == 0 || !found.isOnlyOf(found.reads[0].source) {
		st.refuse(args[0], "%s needs a property of one stream", name)
		return null()
	}
	s := found.reads[0].source
	switch {
	case s.follows != nil:
		st.refuse(call, "%s is not supported on a named window", name)
	case !s.opened:
		st.refuse(call, "%s cannot be used in a filter or in the arguments of a window; move it to where", name)
	case name != "prior" && !s.views.any:
		st.refuse(call, "%s needs a window, such as win:length(2); prior needs none", name)
	}
	s.keepsAll, found.relative, found.varies = true, true, name != "prior"
	st.note(found)
	if name == "prior" {
		return s.priors.add(s, sc.fixedCount(distance, 0), value)
	}
	s.looksBack = true
	if name == "prevcount" {
		return scalar.Leaf(scalar.Long, func(*event.Event) (event.Value, error) { return s.countPrevious(), nil })
	}
	steps := sc.compileAs(distance, scalar.Long)
	return scalar.Leaf(value.Type, func(memory *event.Event) (event.Value, error) {
		n, err := steps.Eval(memory)
		if err != nil || n.IsNull() {
			return n, err
		}
		return s.evalOn(s.previous(scalar.IntOf(n), name == "prevtail"), value)
	})
}

// evalOn computes x from a row other than the current one, or gives null if that is nil.
func (s *source) evalOn(row flow.Row, x scalar.Expr) (event.Value, error) {
	if row == nil {
		return event.OfNull(), nil
	}
	current := s.row
	s.row = row
	v, err := x.Eval(s.st.Memory)
	s.row = current
	return v, err
}

// around returns the partition of the current row, unless that is leaving.
func (s *source) around() *partition {
	w := s.window.(*linkedWindow)
	if s.leaving || s.row == nil {
		return nil
	}
	w.key, _ = s.st.AppendKey(w.key[:0], s.views.groupBy)
	return w.partitions[string(w.key)]
}

func (s *source) countPrevious() event.Value {
	switch p := s.around(); {
	case p == nil:
		return event.OfNull()
	case p.batch != nil:
		return event.OfInt(int64(len(p.released)))
	default:
		return event.OfInt(int64(p.entries.Len()))
	}
}

// previous returns the row n after the oldest, or else n before the newest. In a
// batch, each row counts back from itself.
func (s *source) previous(n int64, fromOldest bool) flow.Row {
	p := s.around()
	if p == nil || n < 0 {
		return nil
	}
	if p.batch != nil {
		own, found := findItem(p.released, s.id)
		if !fromOldest {
			n = int64(own) - n
		}
		if !found || n < 0 || n >= int64(len(p.released)) {
			return nil
		}
		return p.released[n].row
	}
	if n >= int64(len(p.sequence)) {
		return nil
	}
	if !fromOldest {
		n = int64(len(p.sequence)) - 1 - n
	}
	return p.sequence[n].row
}

func findItem(items []item, id uint64) (at int, found bool) {
	return slices.BinarySearchFunc(items, id, func(it item, id uint64) int { return cmp.Compare(it.id, id) })
}

// without removes an item, in constant time if it is the oldest.
func without(items []item, id uint64) []item {
	if items[0].id == id {
		items[0] = item{}
		return items[1:]
	}
	at, _ := findItem(items, id)
	return slices.Delete(items, at, at+1)
}

// priors works out each use of prior as a row arrives, and adds it to the end of
// the row, so that it is the same whenever that row is read.
type priors struct {
	uses     []prior
	furthest int64
	history  []flow.Row
	extended flow.Row
}

type prior struct {
	distance int64
	value    scalar.Expr
}

func (p *priors) add(s *source, distance int64, value scalar.Expr) scalar.Expr {
	at := len(p.uses)
	p.uses, p.furthest = append(p.uses, prior{distance, value}), max(p.furthest, distance)
	return scalar.Leaf(value.Type, func(*event.Event) (event.Value, error) {
		if s.row == nil {
			return event.OfNull(), nil
		}
		return s.row[len(s.row)-len(p.uses)+at], nil
	})
}

func (p *priors) extend(s *source, row flow.Row) flow.Row {
	if len(p.uses) == 0 {
		return row
	}
	p.extended = append(p.extended[:0], row...)
	for _, use := range p.uses {
		var earlier flow.Row
		if at := int64(len(p.history)) - use.distance; use.distance == 0 {
			earlier = row
		} else if at >= 0 {
			earlier = p.history[at]
		}
		v, err := s.evalOn(earlier, use.value)
		if err != nil {
			s.st.Report(err)
			v = event.OfNull()
		}
		p.extended = append(p.extended, v)
	}
	p.remember(s, p.extended.Clone())
	return p.extended
}

func (p *priors) remember(s *source, row flow.Row) {
	p.history = append(p.history, row)
	if s.st.Charge(row.Size()); int64(len(p.history)) > p.furthest {
		s.st.Charge(-p.history[0].Size())
		p.history[0], p.history = nil, p.history[1:]
	}
}

func (p *priors) save(e *flow.Encoder) { saveRows(e, p.history) }

func (p *priors) load(s *source, d *flow.Decoder) {
	for range d.Len() {
		p.remember(s, d.Row())
	}
}

func saveRows(e *flow.Encoder, rows []flow.Row) {
	e.Len(len(rows))
	for _, row := range rows {
		e.Row(row)
	}
}
