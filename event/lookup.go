package event

// find returns the node that steps lead to from the node at, or -1.
func (e *Event) find(at int32, steps []step) int32 {
	if len(steps) == 0 {
		return at
	}
	first := &steps[0]
	switch e.index.nodes[at].kind {
	case Array:
		if child := e.element(at, first.index); child > 0 {
			return e.find(child, steps[1:])
		}
	case Object:
		// The shortest key comes first, so that the nested reading wins.
		for extra, key := range first.keys {
			if child := e.member(at, key); child > 0 {
				if found := e.find(child, steps[1+extra:]); found >= 0 {
					return found
				}
			}
		}
	default:
	}
	return -1
}

// member returns 0 if there is none. It searches backwards: of repeated keys the
// last counts, as in encoding/json.
func (e *Event) member(object int32, key string) int32 {
	nodes := e.index.nodes
	if cells := e.listed(object); cells != nil {
		return *e.cellOf(cells, key)
	}
	at := nodes[object].last
	for ; at > 0; at = nodes[at].previous {
		if n := &nodes[at]; (n.keyEscaped || int(n.keyEnd-n.keyStart) == len(key)) && e.index.hasKey(n, key) {
			break
		}
	}
	return at
}

func (s *scanner) hasKey(n *node, key string) bool {
	name := s.src[n.keyStart:n.keyEnd]
	if !n.keyEscaped {
		return name == key
	}
	var small [128]byte
	return string(appendUnescaped(small[:0], name)) == key
}

func (e *Event) key(member int32) string {
	n := &e.index.nodes[member]
	return unquoted(e.index.src[n.keyStart:n.keyEnd], n.keyEscaped, &e.text)
}

// element returns 0 if there is none.
func (e *Event) element(array int32, index int) int32 {
	nodes := e.index.nodes
	if index < 0 || index >= int(nodes[array].length) {
		return 0
	}
	if cells := e.listed(array); cells != nil {
		return cells[index]
	}
	at := nodes[array].last
	for range int(nodes[array].length) - 1 - index {
		at = nodes[at].previous
	}
	return at
}

// A memo is a hash table of the paths looked up in the current event. A map
// would have to be cleared for each event; this only counts a generation.
type memo struct {
	slots      []slot
	used       int
	generation uint64
}

type slot struct {
	generation, hash uint64
	path             string
	value            Value
}

func (m *memo) reset() { m.generation, m.used = m.generation+1, 0 }

// find returns p's slot, taking a free one if p is not known yet.
func (m *memo) find(p Path) (s *slot, known bool) {
	if m.used*2 >= len(m.slots) {
		m.grow()
	}
	s = m.probe(p.hash, p.text)
	if s.generation == m.generation {
		return s, true
	}
	s.generation, s.hash, s.path = m.generation, p.hash, p.text
	m.used++
	return s, false
}

func (m *memo) probe(hash uint64, path string) *slot {
	for i, mask := hash, uint64(len(m.slots)-1); ; i++ { //nolint:gosec // never empty
		if s := &m.slots[i&mask]; s.generation != m.generation || s.hash == hash && s.path == path {
			return s
		}
	}
}

func (m *memo) grow() {
	old := m.slots
	m.slots = make([]slot, max(16, 2*len(old)))
	for _, s := range old {
		if s.generation == m.generation {
			*m.probe(s.hash, s.path) = s
		}
	}
}
