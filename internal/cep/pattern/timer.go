package pattern

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An amount is a count, or a length of time in milliseconds, that may depend on tags.
type amount struct {
	*layout
	scalar.Expr
	what  string
	least int64
}

func (a *amount) check(v event.Value) (int64, error) {
	const most = 1 << 60 // so that adding it to the time cannot overflow
	if n, ok := v.Int(); ok && n >= a.least {
		return min(n, most), nil
	}
	return 0, fmt.Errorf("%s is %s; it must be at least %d", a.what, v, a.least)
}

// eval computes the amount for a state that is starting, or abandons that state.
func (a *amount) eval(s *state, m flow.Row, n *int64) bool {
	a.bound = m
	v, err := a.Eval(s.pattern.Memory)
	if err == nil {
		*n, err = a.check(v)
	}
	if err != nil {
		s.pattern.Report(err)
		s.abandon()
	}
	return err == nil
}

// alarm is embedded by operators that match when their timer fires.
type alarm struct {
	leaf
	out flow.Row
}

func (a *alarm) fire(s *state) {
	// A match with no tags holds no event, and could start waits without end.
	if !slices.ContainsFunc(s.match, func(v event.Value) bool { return !v.IsNull() }) && !s.pattern.HasRoom() {
		s.fail(true)
		return
	}
	a.out = append(a.out[:0], s.match...)
	s.succeed(a.out, true)
}

// interval matches after a length of time.
type interval struct {
	alarm
	after *amount
}

func (i *interval) start(s *state, m flow.Row) {
	if i.after.eval(s, m, &s.most) {
		s.remember(m)
		s.pattern.Set(&s.timer, s.pattern.Now()+s.most)
	}
}

// at matches at the next time on a schedule.
type at struct {
	alarm
	schedule *schedule
}

func (a *at) start(s *state, m flow.Row) {
	s.remember(m)
	s.pattern.Set(&s.timer, a.schedule.next(s.pattern.Now()))
}
