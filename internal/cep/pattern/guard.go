package pattern

import (
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// within fails when its time is up, or at a match beyond the most that it allows.
type within struct {
	strict
	limit *amount
	most  *amount // or nil
}

func (w *within) start(s *state, m flow.Row) {
	var limit int64
	s.most = math.MaxInt64
	if w.limit.eval(s, m, &limit) && (w.most == nil || w.most.eval(s, m, &s.most)) {
		s.spawn(0, m)
		s.pattern.Set(&s.timer, s.pattern.Now()+limit)
	}
}

func (*within) matched(s *state, _ int, m flow.Row, done bool) {
	if s.count++; s.count > s.most {
		s.fail(true)
	} else {
		s.succeed(m, done)
	}
}

func (*within) fire(s *state) { s.fail(true) }

// while fails at the first match for which a condition is false, and skips one
// for which it is null.
type while struct {
	strict
	*layout
	holds scalar.Expr
}

func (*while) start(s *state, m flow.Row) { s.spawn(0, m) }

func (w *while) matched(s *state, _ int, m flow.Row, done bool) {
	w.bound = m
	switch v, _ := s.pattern.Eval(w.holds); {
	case v.Bool():
		s.succeed(m, done)
	case done || v.Kind() == event.Bool:
		s.fail(true)
	}
}
