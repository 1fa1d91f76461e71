package pattern

import (
	"strings"

	"github.com/tocsin/tocsin/internal/cep/flow"
)

func (p *pattern) Save(e *flow.Encoder) {
	e.Uint(p.turns)
	p.root.saveChildren(e)
}

// Load may file waiting states in another order than they had, which does not
// show: an event's hits are sorted by their turns.
func (p *pattern) Load(d *flow.Decoder) {
	p.turns = d.Uint()
	p.root.loadChildren(d)
}

func (s *state) saveChildren(e *flow.Encoder) {
	for child := range members(s.children, siblings) {
		e.Bool(true)
		e.Int(int64(child.slot))
		e.Uint(child.turn)
		child.save(e)
	}
	e.Bool(false)
}

func (s *state) loadChildren(d *flow.Decoder) {
	for d.Bool() {
		slot := d.Int()
		if slot < 0 || slot >= int64(len(s.node.operands)) {
			d.Fail()
			return
		}
		s.adopt(int(slot), d.Uint()).load(d)
	}
}

func (s *state) save(e *flow.Encoder) {
	e.Bool(len(s.match) > 0)
	if len(s.match) > 0 {
		e.Row(s.match)
	}
	s.pattern.SaveTimer(e, &s.timer)
	e.Int(s.count)
	e.Int(s.least)
	e.Int(s.most)
	for slot := range s.node.operands {
		e.Len(len(s.keptOf(slot)))
		for _, m := range s.keptOf(slot) {
			e.Row(m)
		}
	}
	var seen []sighting
	if s.seen != nil {
		seen = s.seen.order
	}
	e.Len(len(seen))
	for _, value := range seen {
		e.Text(value.key)
		e.Int(value.until)
	}
	s.saveChildren(e)
}

func (s *state) load(d *flow.Decoder) {
	if d.Bool() {
		s.remember(s.loadMatch(d))
	}
	s.pattern.LoadTimer(d, &s.timer)
	s.count, s.least, s.most = d.Int(), d.Int(), d.Int()
	for slot := range s.node.operands {
		for range d.Len() {
			s.keep(slot, s.loadMatch(d))
		}
	}
	for range d.Len() {
		s.see(sighting{strings.Clone(d.Text()), d.Int()})
	}
	if f, ok := s.node.operator.(*filter); ok && d.Err == nil {
		_ = f.enlist(s) // any error was reported when it started
	}
	s.loadChildren(d)
}

func (s *state) loadMatch(d *flow.Decoder) flow.Row {
	m := d.Row()
	if len(m) != s.pattern.width {
		d.Fail()
	}
	return m
}
