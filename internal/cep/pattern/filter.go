package pattern

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/ranged"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// An input is a stream, and the filters that read it.
type input struct {
	flow.Layout
	pattern *pattern
	name    string
	filters []*filter
	wanted  []flow.Expectation // by each filter
	row     flow.Row           // the event in hand
	hits    []handle
}

// take finds all the states that an event matches before it tells any of them,
// so that those which it starts do not see it. The oldest is told first, but an
// event that both continues a pattern and stops it, through not or until, stops it.
// With no room left, the event still moves on and ends the waits that there are.
func (in *input) take(row flow.Row) {
	in.row, in.hits = row, in.hits[:0]
	for _, f := range in.filters {
		f.collect()
	}
	slices.SortFunc(in.hits, func(a, b handle) int {
		return cmp.Or(cmp.Compare(filterOf(b.state).vetoes, filterOf(a.state).vetoes), cmp.Compare(a.taken, b.taken))
	})
	full := false
	for _, h := range in.hits {
		if !h.alive() {
			continue
		}
		f := filterOf(h.state)
		if f.loops {
			if full = full || !in.pattern.HasRoom(); full {
				continue
			}
		}
		f.accept(h.state)
		in.pattern.settle()
	}
	clear(in.hits)
}

// A filter waits for an event. Its condition is split three ways, so that an
// event visits only the states whose equalities it meets, or else whose range it is in.
type filter struct {
	leaf
	input   *input
	tag     *tag // or nil
	lasting bool // it stays after a match
	loops   bool // it is started again and again, so its matches can add state without end
	vetoes  int  // how many nots and untils it is under

	gate             []scalar.Expr // conditions on the event alone
	eventKey, tagKey []scalar.Expr // the two sides of its equalities
	residue          []scalar.Expr

	seed    maphash.Seed
	buckets map[uint64]*state     // circles of states, by the hash of their key
	byRange *ranged.Index[*state] // nil if there are equalities, or no range
	key     []byte
	out     flow.Row
}

func filterOf(s *state) *filter { return s.node.operator.(*filter) }

func waiters(s *state) *ring { return &s.waiting }

func (f *filter) start(s *state, m flow.Row) {
	s.remember(m)
	if err := f.enlist(s); err != nil {
		s.pattern.Report(err)
	}
}

// enlist files s under its key, unless a null in that means that nothing can match.
func (f *filter) enlist(s *state) (err error) {
	var ok bool
	s.pattern.bound = s.match
	if s.key, ok, err = f.appendKey(s.key[:0], f.tagKey); ok {
		hash := maphash.Bytes(f.seed, s.key)
		if link(f.buckets[hash], s, waiters) == s {
			f.buckets[hash] = s
		}
		if f.byRange != nil {
			s.place = f.byRange.Add(s.pattern.Memory, s.turn, s)
		}
		s.charge(len(s.key))
	}
	return err
}

func (f *filter) withdraw(s *state) {
	if f.byRange != nil {
		f.byRange.Remove(s.place)
	}
	hash := maphash.Bytes(f.seed, s.key)
	if s.waiting.next == s {
		s.waiting = ring{}
		delete(f.buckets, hash)
	} else {
		f.buckets[hash] = unlink(f.buckets[hash], s, waiters)
	}
}

func (f *filter) appendKey(dst []byte, xs []scalar.Expr) (key []byte, ok bool, err error) {
	for _, x := range xs {
		v, err := x.Eval(f.input.pattern.Memory)
		if err != nil || v.IsNull() {
			return dst, false, err
		}
		dst = scalar.AppendKey(dst, x.Type, v)
	}
	return dst, true, nil
}

// collect adds the states that the event in hand matches to its hits.
func (f *filter) collect() {
	if len(f.buckets) == 0 || !f.holds(f.gate) {
		return
	}
	p := f.input.pattern
	key, ok, err := f.appendKey(f.key[:0], f.eventKey)
	if f.key = key; err != nil {
		p.Report(err)
	}
	if !ok {
		return
	}
	try := func(s *state) bool {
		if p.bound = s.match; bytes.Equal(s.key, key) && f.holds(f.residue) {
			f.input.hits = append(f.input.hits, s.handle())
		}
		return true
	}
	if f.byRange != nil {
		f.byRange.Candidates(p.Memory)(try)
	} else {
		members(f.buckets[maphash.Bytes(f.seed, key)], waiters)(try)
	}
}

func (f *filter) holds(conditions []scalar.Expr) bool {
	for _, condition := range conditions {
		if !f.input.pattern.Holds(condition) {
			return false
		}
	}
	return true
}

func (f *filter) accept(s *state) {
	f.out = append(f.out[:0], s.match...)
	if f.tag != nil {
		f.tag.bind(f.out, f.input.row)
	}
	s.succeed(f.out, !f.lasting)
}
