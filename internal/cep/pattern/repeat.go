package pattern

import (
	"fmt"
	"math"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/flow"
)

// The operands of a repeat.
const (
	bodySlot = iota
	untilSlot
)

// repeat collects matches of its body until there are enough, or it is told to stop.
type repeat struct {
	strict
	least, most *amount // either may be nil
	tags        []*tag  // those of the body
	out         flow.Row
}

func (r *repeat) start(s *state, m flow.Row) {
	s.most = math.MaxInt64
	if r.least != nil && !r.least.eval(s, m, &s.least) || r.most != nil && !r.most.eval(s, m, &s.most) {
		return
	}
	if err := checkBounds(s.least, s.most); err != nil {
		s.pattern.Report(err)
		s.abandon()
		return
	}
	s.remember(m)
	s.spawnAll(m)
}

func checkBounds(least, most int64) error {
	if least > most {
		return fmt.Errorf("a pattern cannot repeat at least %d times and at most %d", least, most)
	}
	return nil
}

func (r *repeat) matched(s *state, slot int, m flow.Row, done bool) {
	if slot == untilSlot {
		r.finish(s, m)
		return
	}
	if s.count++; s.count <= s.most && slices.ContainsFunc(r.tags, (*tag).isRead) {
		s.keep(bodySlot, m)
	}
	if s.count == s.least && s.least == s.most {
		r.finish(s, s.match)
	} else if done {
		s.spawn(bodySlot, s.match)
	}
}

func (r *repeat) finish(s *state, m flow.Row) {
	if s.count < s.least {
		s.fail(true)
		return
	}
	r.out = append(r.out[:0], m...)
	for _, t := range r.tags {
		if err := t.gather(r.out, s.keptOf(bodySlot)); err != nil {
			s.pattern.Report(err)
			s.fail(true)
			return
		}
	}
	s.succeed(r.out, true)
}
