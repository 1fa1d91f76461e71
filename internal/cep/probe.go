package cep

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/ranged"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// equalities are pairs of expressions that must be equal: own of one source's
// row, and given of what is known before that row is sought.
type equalities struct {
	own, given []scalar.Expr
	// others plans an index of the other conditions, and may give nil.
	others func() *ranged.Index[*record]
}

// sidesOf yields the sides of a condition, both ways round, if it is an equality.
func sidesOf(condition ast.Expr) iter.Seq2[ast.Expr, ast.Expr] {
	return func(yield func(_, _ ast.Expr) bool) {
		if b, ok := condition.(*ast.Binary); ok && b.Op == ast.Equal && yield(b.X, b.Y) {
			yield(b.Y, b.X)
		}
	}
}

// isPlain reports whether compiling e adds no state, so that it can be compiled twice.
func isPlain(e ast.Expr) bool {
	plain := true
	ast.Inspect(e, func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.Subquery:
			plain = false
		case *ast.Call:
			plain = plain && !isAggregate(e) && !looksBack(strings.ToLower(e.Name))
		}
		return plain
	})
	return plain
}

// split finds, among conditions, the equalities by which rows of s can be sought
// while the sources in unknown have no row yet. It returns the other conditions too.
func (sc scope) split(conditions []ast.Expr, s *source, unknown []*source) (found equalities, rest []ast.Expr) {
	unknown = append(slices.Clone(unknown), s)
next:
	for _, condition := range conditions {
		for left, right := range sidesOf(condition) {
			if !isPlain(condition) {
				break
			}
			var own, given scalar.Expr
			ownReads := sc.st.traced(func() { own = sc.compile(left) })
			givenReads := sc.st.traced(func() { given = sc.compile(right) })
			if !ownReads.touches(s) || !ownReads.isOnlyOf(s) || givenReads.touches(unknown...) {
				continue
			}
			if own, given, err := scalar.Comparable(own, given); err == nil {
				sc.st.note(ownReads)
				sc.st.note(givenReads)
				found.own, found.given = append(found.own, own), append(found.given, given)
				continue next
			}
		}
		rest = append(rest, condition)
	}
	found.others = func() *ranged.Index[*record] {
		return ranged.New[*record](rest, func(left, right ast.Expr) (own, given scalar.Expr, ok bool) {
			if !isPlain(left) || !isPlain(right) {
				return own, given, false
			}
			ownReads := sc.st.traced(func() { own = sc.compile(left) })
			givenReads := sc.st.traced(func() { given = sc.compile(right) })
			return own, given, ownReads.touches(s) && ownReads.isOnlyOf(s) && !givenReads.touches(unknown...) && !givenReads.varies
		})
	}
	return found, rest
}

// appendSoughtKey appends the key of xs, unless one is null, which equals nothing.
func (st *statement) appendSoughtKey(dst []byte, xs []scalar.Expr) (key []byte, ok bool) {
	for _, x := range xs {
		v, _ := st.Eval(x)
		if v.IsNull() {
			return dst, false
		}
		dst = scalar.AppendKey(dst, x.Type, v)
	}
	return dst, true
}

// A probe finds the rows of a table that meet some equalities. Without any, it finds
// those that may be within a range, or else all.
type probe struct {
	*table
	index  *index
	given  []scalar.Expr
	ranged *rangeIndex
	// anyOrder is set if the rows need not come oldest first.
	anyOrder bool
}

// A rangeIndex has no Index if the conditions name no range.
type rangeIndex struct {
	*ranged.Index[*record]
	found []*record
}

func (t *table) probe(by equalities) probe {
	if len(by.own) > 0 {
		ix := &index{keys: by.own, buckets: map[string]*bucket{}}
		t.indexes = append(t.indexes, ix)
		return probe{table: t, index: ix, given: by.given}
	}
	// Planned any sooner, it would change the order of the columns, which snapshots depend on.
	ix := new(rangeIndex)
	t.st.finishers = append(t.st.finishers, func() {
		if ix.Index = by.others(); ix.Index != nil {
			t.ranges = append(t.ranges, ix)
		}
	})
	return probe{table: t, ranged: ix}
}

// matches yields each of the rows, having made it the source's current one.
func (p probe) matches() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		visit := func(r *record) bool {
			p.item = r.item
			return yield(r)
		}
		switch {
		case p.index != nil:
			var ok bool
			p.key, ok = p.st.appendSoughtKey(p.key[:0], p.given)
			if b := p.index.buckets[string(p.key)]; ok && b != nil {
				b.All()(visit)
			}
		case p.ranged == nil || p.ranged.Index == nil:
			p.all.All()(visit)
		case p.anyOrder:
			p.ranged.Candidates(p.st.Memory)(visit)
		default:
			found := p.ranged.found
			p.ranged.found = nil
			for r := range p.ranged.Candidates(p.st.Memory) {
				found = append(found, r)
			}
			slices.SortFunc(found, func(a, b *record) int { return cmp.Compare(a.serial, b.serial) })
			slices.Values(found)(visit)
			clear(found)
			p.ranged.found = reuse(found)
		}
	}
}
