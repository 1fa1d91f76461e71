package cep

import (
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/ranged"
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
	ranges  []*rangeIndex
	serial  uint64
	key     []byte
}

type record struct {
	item
	inAll  queue.Link[record]
	places []place
	// serial orders the records as the list of all does.
	serial uint64
	ranks  []ranged.Place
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

func (r *record) size() int { return 112 + 96*len(r.places) + 96*len(r.ranks) + r.row.Size() }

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
	t.serial++
	r := &record{item: it, serial: t.serial, places: make([]place, len(t.indexes))}
	for _, ix := range t.ranges {
		r.ranks = append(r.ranks, ix.Add(t.st.Memory, r.serial, r))
	}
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
	for i, ix := range t.ranges {
		ix.Remove(r.ranks[i])
	}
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
