package event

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
