package cep

import (
	"iter"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/queue"
)

// A table holds the rows that are in a source's window, for other rows to be matched with.
type table struct {
	*source
	// admits are conditions on a row alone, which it must meet to be held.
	admits  []scalar.Expr
	byID    map[uint64]*record
	all     queue.List[record]
	indexes []*index
	key     []byte
}

type record struct {
	item
	inAll  queue.Link[record]
	places []place
}

// A place is where an index has a record. It has no bucket if its key could not be computed.
type place struct {
	queue.Link[record]
	bucket *bucket
}

type index struct {
	keys    []scalar.Expr
	buckets map[string]*bucket
}

type bucket struct {
	queue.List[record]
	key string
}

func (r *record) size() int { return 112 + 96*len(r.places) + r.row.Size() }

func newTable(s *source) *table {
	t := &table{source: s, byID: map[uint64]*record{}}
	s.tabled, s.next = true, t.change
	s.st.parts = append(s.st.parts, t)
	return t
}

func (t *table) change(entered, left []item, _ bool) {
	for _, it := range entered {
		t.insert(item{it.id, it.row.Clone()})
	}
	for _, it := range left {
		t.remove(it.id)
	}
}

// insert keeps the row that it is given.
func (t *table) insert(it item) {
	if t.item = it; !t.st.holdAll(t.admits) {
		return
	}
	r := &record{item: it, places: make([]place, len(t.indexes))}
	t.byID[it.id] = r
	t.all.Push(r, &r.inAll)
	t.st.Charge(r.size())
	for i, ix := range t.indexes {
		var ok bool
		if t.key, ok = t.st.AppendKey(t.key[:0], ix.keys); !ok {
			continue
		}
		b := ix.buckets[string(t.key)]
		if b == nil {
			b = &bucket{key: string(t.key)}
			ix.buckets[b.key] = b
		}
		r.places[i].bucket = b
		b.Push(r, &r.places[i].Link)
	}
}

func (t *table) remove(id uint64) {
	r := t.byID[id]
	if r == nil {
		return
	}
	delete(t.byID, id)
	r.inAll.Leave()
	t.st.Charge(-r.size())
	for i, ix := range t.indexes {
		if b := r.places[i].bucket; b != nil {
			if r.places[i].Leave(); b.Len() == 0 {
				delete(ix.buckets, b.key)
			}
		}
	}
}

func (t *table) Save(e *flow.Encoder) {
	e.Len(t.all.Len())
	for r := range t.all.All() {
		r.save(e)
	}
}

func (t *table) Load(d *flow.Decoder) {
	for range d.Len() {
		t.insert(loadItem(d))
	}
}

func (st *statement) holdAll(conditions []scalar.Expr) bool {
	for _, condition := range conditions {
		if !st.Holds(condition) {
			return false
		}
	}
	return true
}

// equalities are pairs of expressions that must be equal: own of one source's
// row, and given of what is known before that row is sought.
type equalities struct{ own, given []scalar.Expr }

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

// A probe finds the rows of a table that meet some equalities.
type probe struct {
	*table
	index *index
	given []scalar.Expr
}

func (t *table) probe(by equalities) probe {
	if len(by.own) == 0 {
		return probe{table: t}
	}
	ix := &index{keys: by.own, buckets: map[string]*bucket{}}
	t.indexes = append(t.indexes, ix)
	return probe{t, ix, by.given}
}

// matches yields each of the rows, having made it the source's current one.
func (p probe) matches() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		rows := &p.all
		if p.index != nil {
			var ok bool
			p.key, ok = p.st.appendSoughtKey(p.key[:0], p.given)
			b := p.index.buckets[string(p.key)]
			if !ok || b == nil {
				return
			}
			rows = &b.List
		}
		for r := range rows.All() {
			if p.item = r.item; !yield(r) {
				return
			}
		}
	}
}
