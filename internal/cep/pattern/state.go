package pattern

import (
	"iter"
	"unsafe"

	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/ranged"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An operator is the behaviour of a node. A match holds the tags that are bound
// so far, and is only ever lent.
type operator interface {
	// start begins to wait. It neither succeeds nor fails before it returns.
	start(s *state, m flow.Row)
	// matched takes a match of the operand in a slot. If done, that child has ended.
	matched(s *state, slot int, m flow.Row, done bool)
	// failed learns that a child has ended and will never match. Unless retry is
	// set, starting it again would fail again at once.
	failed(s *state, retry bool)
}

// A node is an operator at its place in a pattern.
type node struct {
	operator
	operands []*node
	// leads is set if every or a repeat may start it with no event in between.
	leads bool
	// instant is set if it can match as it starts.
	instant bool
	spare   []*state
}

// A state is one start of a node. Each operator uses the fields that it needs.
type state struct {
	pattern *pattern
	node    *node
	turn    uint64 // orders states by age, and is 0 once it has ended
	held    int    // bytes

	parent   *state
	slot     int // among the parent's operands
	children *state
	sibling  ring

	match   flow.Row // what it was started with
	timer   flow.Timer
	broken  bool
	count   int64
	least   int64
	most    int64
	kept    [][]flow.Row // matches of each operand
	seen    *recent
	key     []byte // under which a filter waits
	waiting ring
	place   ranged.Place // in the filter's byRange
}

// A handle is a state that may have ended, and been used again, since it was taken.
type handle struct {
	*state
	taken uint64
}

func (s *state) handle() handle { return handle{s, s.turn} }

func (h handle) alive() bool { return h.turn == h.taken }

// A ring links states in a circle, which is known by its oldest.
type ring struct{ prev, next *state }

func siblings(s *state) *ring { return &s.sibling }

// link adds s to the end of a circle, which may be nil, and returns its oldest.
func link(oldest, s *state, of func(*state) *ring) *state {
	if oldest == nil {
		*of(s) = ring{s, s}
		return s
	}
	newest := of(oldest).prev
	*of(s) = ring{newest, oldest}
	of(newest).next, of(oldest).prev = s, s
	return oldest
}

// unlink takes s out of a circle and returns the oldest that is left, or nil.
func unlink(oldest, s *state, of func(*state) *ring) *state {
	r := *of(s)
	*of(s) = ring{}
	if r.next == s {
		return nil
	}
	of(r.prev).next, of(r.next).prev = r.next, r.prev
	if oldest == s {
		return r.next
	}
	return oldest
}

// members yields a circle from its oldest.
func members(oldest *state, of func(*state) *ring) iter.Seq[*state] {
	return func(yield func(*state) bool) {
		for s := oldest; s != nil && yield(s); {
			if s = of(s).next; s == oldest {
				return
			}
		}
	}
}

// spawn starts the operand in a slot.
func (s *state) spawn(slot int, m flow.Row) {
	s.pattern.turns++
	child := s.adopt(slot, s.pattern.turns)
	child.node.start(child, m)
}

// adopt adds a blank child.
func (s *state) adopt(slot int, turn uint64) *state {
	var child *state
	n := s.node.operands[slot]
	if last := len(n.spare) - 1; last >= 0 {
		child, n.spare = n.spare[last], n.spare[:last]
	} else {
		child = &state{pattern: s.pattern, node: n}
		if timed, ok := n.operator.(interface{ fire(*state) }); ok {
			child.timer = flow.Timer{Phase: flow.Match, Fire: func() {
				timed.fire(child)
				child.pattern.settle()
			}}
		}
	}
	child.parent, child.slot, child.turn = s, slot, turn
	s.children = link(s.children, child, siblings)
	child.charge(int(unsafe.Sizeof(*child)))
	return child
}

// end stops s and all below it.
func (s *state) end() {
	for s.children != nil {
		s.children.end()
	}
	if s.waiting.next != nil {
		filterOf(s).withdraw(s)
	}
	s.parent.children = unlink(s.parent.children, s, siblings)
	s.pattern.Stop(&s.timer)
	s.charge(-s.held)
	clear(s.match)
	s.match, s.kept, s.seen, s.parent = s.match[:0], nil, nil, nil
	s.turn, s.count, s.least, s.most, s.broken = 0, 0, 0, 0, false

	const mostSpare = 64
	if len(s.node.spare) < mostSpare {
		s.node.spare = append(s.node.spare, s)
	}
}

// succeed passes a match up, having ended s if it is done.
func (s *state) succeed(m flow.Row, done bool) {
	parent, slot := s.parent, s.slot
	if done {
		s.end()
	}
	parent.node.matched(parent, slot, m, done)
}

func (s *state) fail(retry bool) {
	parent := s.parent
	s.end()
	parent.node.failed(parent, retry)
}

// owe has s succeed with its match as soon as the start that it is part of is over.
func (s *state) owe() { s.pattern.owed = append(s.pattern.owed, s.handle()) }

// abandon is owe for a state that could not start, and so fails.
func (s *state) abandon() {
	s.broken = true
	s.owe()
}

func (s *state) charge(bytes int) {
	s.held += bytes
	s.pattern.Charge(bytes)
}

// remember makes m the state's own match.
func (s *state) remember(m flow.Row) {
	for _, v := range m {
		s.match = append(s.match, scalar.Detach(v))
	}
	if len(m) > 0 {
		s.charge(s.match.Size())
	}
}

// keep stores a match of the operand in a slot.
func (s *state) keep(slot int, m flow.Row) {
	if s.kept == nil {
		s.kept = make([][]flow.Row, len(s.node.operands))
	}
	s.kept[slot] = append(s.kept[slot], m.Clone())
	s.charge(m.Size())
}

// keptOf returns the matches that were stored for a slot.
func (s *state) keptOf(slot int) []flow.Row {
	if s.kept == nil {
		return nil
	}
	return s.kept[slot]
}
