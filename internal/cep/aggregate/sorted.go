package aggregate

import (
	"math/rand/v2"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// sorted is a multiset that finds a value by its rank. It is a treap, whose shape
// is random and shows in no result.
type sorted struct {
	t     scalar.Type
	root  *node
	bytes int
}

type node struct {
	value         event.Value
	copies, total int64
	priority      uint64
	child         [2]*node // lower and higher
}

const nodeBytes = 24

func (n *node) count() int64 {
	if n == nil {
		return 0
	}
	return n.total
}

func (n *node) recount() *node {
	n.total = n.copies + n.child[0].count() + n.child[1].count()
	return n
}

func (s *sorted) Add(_ uint64, v event.Value)    { s.root = s.change(s.root, v, 1) }
func (s *sorted) Remove(_ uint64, v event.Value) { s.root = s.change(s.root, v, -1) }
func (s *sorted) Size() int                      { return 24 + s.bytes }

// change adds copies of v under n, or removes them, and returns what takes n's place.
func (s *sorted) change(n *node, v event.Value, copies int64) *node {
	if n == nil {
		if copies <= 0 {
			return nil
		}
		n = &node{value: scalar.Detach(v), copies: copies, total: copies, priority: rand.Uint64()} //nolint:gosec // only balances the tree
		s.bytes += nodeBytes + sizeOf(v)
		return n
	}
	order := scalar.Compare(s.t, v, n.value)
	if order == 0 {
		if n.copies += copies; n.copies > 0 {
			return n.recount()
		}
		s.bytes -= nodeBytes + sizeOf(n.value)
		return merge(n.child[0], n.child[1])
	}
	side := min(max(order, 0), 1)
	below := s.change(n.child[side], v, copies)
	if below == nil || below.priority <= n.priority {
		n.child[side] = below
		return n.recount()
	}
	n.child[side] = below.child[1-side]
	below.child[1-side] = n.recount()
	return below.recount()
}

func merge(low, high *node) *node {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		low.child[1] = merge(low.child[1], high)
		return low.recount()
	default:
		high.child[0] = merge(low, high.child[0])
		return high.recount()
	}
}

// at returns the value that rank others come before, or null.
func (s *sorted) at(rank int64) event.Value {
	for n := s.root; n != nil; {
		switch lower := n.child[0].count(); {
		case rank < lower:
			n = n.child[0]
		case rank < lower+n.copies:
			return n.value
		default:
			n, rank = n.child[1], rank-lower-n.copies
		}
	}
	return event.OfNull()
}

func (s *sorted) Save(e *flow.Encoder) {
	s.root.save(e)
	e.Int(0)
}

func (n *node) save(e *flow.Encoder) {
	if n != nil {
		n.child[0].save(e)
		e.Int(n.copies)
		e.Value(n.value)
		n.child[1].save(e)
	}
}

func (s *sorted) Load(d *flow.Decoder) {
	for copies := d.Int(); copies > 0; copies = d.Int() {
		s.root = s.change(s.root, d.Value(), copies)
	}
}

type median struct{ sorted }

func (s *median) Value() event.Value {
	n := s.root.count()
	if n == 0 {
		return event.OfNull()
	}
	middle := scalar.FloatOf(s.at(n / 2))
	if n%2 == 0 {
		middle = (scalar.FloatOf(s.at(n/2-1)) + middle) / 2
	}
	return event.OfFloat(middle)
}
