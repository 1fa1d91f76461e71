package pattern

import "github.com/tocsin/tocsin/internal/cep/flow"

// leaf is embedded by operators that have no operands to hear from.
type leaf struct{}

func (leaf) matched(*state, int, flow.Row, bool) {}
func (leaf) failed(*state, bool)                 {}

// strict is embedded by operators that fail as soon as an operand does.
type strict struct{}

func (strict) failed(s *state, retry bool) { s.fail(retry) }

// lenient is embedded by operators that fail once nothing is left waiting.
type lenient struct{}

func (lenient) failed(s *state, retry bool) {
	if s.children == nil {
		s.fail(retry)
	}
}

func (s *state) spawnAll(m flow.Row) {
	for slot := range s.node.operands {
		s.spawn(slot, m)
	}
}

// followedBy starts each step once for every match of the one before.
type followedBy struct{ lenient }

func (followedBy) start(s *state, m flow.Row) { s.spawn(0, m) }

func (followedBy) matched(s *state, slot int, m flow.Row, _ bool) {
	if next := slot + 1; next < len(s.node.operands) {
		s.spawn(next, m)
	} else {
		s.succeed(m, s.children == nil)
	}
}

// anyOf passes on every match, and ends with the first operand that is done.
type anyOf struct{ lenient }

func (anyOf) start(s *state, m flow.Row) { s.spawnAll(m) }

func (anyOf) matched(s *state, _ int, m flow.Row, done bool) { s.succeed(m, done) }

// absent matches as it starts, and fails when its operand matches.
type absent struct {
	// implied is set under an allOf that takes the match for granted.
	implied bool
}

func (a *absent) start(s *state, m flow.Row) {
	s.spawn(0, m)
	if !a.implied {
		s.remember(m)
		s.owe()
	}
}

func (*absent) matched(s *state, _ int, _ flow.Row, _ bool) { s.fail(true) }
func (*absent) failed(*state, bool)                         {}

// allOf combines each match of an operand with all those of the others so far.
type allOf struct {
	strict
	needed []int // the slots that must match
	choice []int // a kept match of each, as an odometer
	out    flow.Row
}

func (*allOf) start(s *state, m flow.Row) { s.spawnAll(m) }

func (a *allOf) matched(s *state, slot int, m flow.Row, _ bool) {
	complete, more, othersMore := true, false, false
	for _, other := range a.needed {
		complete = complete && (other == slot || len(s.keptOf(other)) > 0)
	}
	for child := range members(s.children, siblings) {
		if _, negative := child.node.operator.(*absent); !negative {
			more, othersMore = true, othersMore || child.slot != slot
		}
	}
	if !complete || othersMore {
		s.keep(slot, m)
	}
	clear(a.choice)
	for h, last := s.handle(), !complete; !last && h.alive(); {
		last = a.combine(s, slot, m)
		s.succeed(a.out, last && !more)
	}
}

// combine merges m with the chosen matches, and moves on to the next choice.
func (a *allOf) combine(s *state, slot int, m flow.Row) (last bool) {
	a.out, last = append(a.out[:0], m...), true
	for i, other := range a.needed {
		if other == slot {
			continue
		}
		kept := s.kept[other]
		for column, v := range kept[a.choice[i]] {
			if a.out[column].IsNull() {
				a.out[column] = v
			}
		}
		if last {
			a.choice[i] = (a.choice[i] + 1) % len(kept)
			last = a.choice[i] == 0
		}
	}
	return last
}
