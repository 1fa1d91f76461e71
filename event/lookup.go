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
