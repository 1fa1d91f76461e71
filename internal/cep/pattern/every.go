package pattern

import (
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// every starts its operand afresh each time that it matches or fails.
type every struct {
	*layout
	// lasting is set if the operand is a filter, which simply stays.
	lasting  bool
	distinct []scalar.Expr
	expiry   *amount // or nil
	key      []byte
}

func (e *every) start(s *state, m flow.Row) {
	if e.expiry != nil && !e.expiry.eval(s, m, &s.most) {
		return
	}
	s.remember(m)
	s.spawn(0, m)
}

func (e *every) matched(s *state, _ int, m flow.Row, _ bool) {
	if !e.lasting {
		s.spawn(0, s.match)
	}
	if e.distinct == nil || e.isNew(s, m) {
		s.succeed(m, false)
	}
}

// failed forgets the distinct values too, as Esper does.
func (*every) failed(s *state, retry bool) {
	for s.seen != nil && len(s.seen.order) > 0 {
		s.forgetOldest()
	}
	s.pattern.Stop(&s.timer)
	if retry {
		s.spawn(0, s.match)
	} else if s.children == nil {
		s.fail(false)
	}
}

func (e *every) isNew(s *state, m flow.Row) (ok bool) {
	e.bound = m
	if e.key, ok = s.pattern.AppendKey(e.key[:0], e.distinct); !ok || s.seen != nil && s.seen.keys[string(e.key)] {
		return false
	}
	until := s.pattern.Now() + s.most
	s.see(sighting{string(e.key), until})
	if e.expiry != nil && !s.timer.IsSet() {
		s.pattern.Set(&s.timer, until)
	}
	return true
}

// fire forgets the values that have expired.
func (*every) fire(s *state) {
	for len(s.seen.order) > 0 {
		if until := s.seen.order[0].until; until > s.pattern.Now() {
			s.pattern.Set(&s.timer, until)
			return
		}
		s.forgetOldest()
	}
}

// recent is the values that every-distinct has let through.
type recent struct {
	keys  map[string]bool
	order []sighting
}

type sighting struct {
	key   string
	until int64
}

func (s sighting) size() int { return 64 + len(s.key) }

func (s *state) see(value sighting) {
	if s.seen == nil {
		s.seen = &recent{keys: make(map[string]bool)}
	}
	s.seen.keys[value.key] = true
	s.seen.order = append(s.seen.order, value)
	s.charge(value.size())
}

func (s *state) forgetOldest() {
	oldest := s.seen.order[0]
	delete(s.seen.keys, oldest.key)
	s.seen.order[0], s.seen.order = sighting{}, s.seen.order[1:]
	s.charge(-oldest.size())
}
