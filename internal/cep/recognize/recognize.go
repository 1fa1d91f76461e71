// Package recognize is match_recognize: regular expressions over the consecutive
// rows of each partition, with the meaning that Esper gives them. A match is
// reported at the row that completes it, or once its interval is over.
package recognize

import (
	"cmp"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

type recognizer struct {
	*flow.Context
	*automaton
	measures
	emit       func(flow.Row)
	keys       []scalar.Expr
	defines    []scalar.Expr // by variable
	rowWise    uint64        // the variables whose definitions read no other's rows
	lookBack   int           // how far prev reaches
	allMatches bool
	skip       ast.SkipKind
	interval   int64
	// sharing says what to do with attempts that meet at one place.
	sharing sharing

	partitions map[string]*partition
	key        []byte
	spare      []attempt
	taken      []int // for each place, the attempt in the making that is there
	out        flow.Row

	// What expressions read.
	lent      flow.Row // that is entering or leaving
	partition *partition
	attempt   attempt
	focus     int // the row that an aggregate or prev has in hand
}

// If no definition reads another row's variable, attempts at one place have the
// same future, and need not each be followed.
type sharing uint8

const (
	keepAll     sharing = iota
	keepByStart         // the preferred one of those that start together
	keepBest            // the preferred one
	merge               // one for them all, which only tells that there is a match
)

func (r *recognizer) Enter(id uint64, row flow.Row) {
	p, ok := r.find(row)
	if !ok {
		return
	}
	if p == nil {
		p = r.open(string(r.key))
	}
	p.push(entry{id: id, at: r.Now(), row: row.Clone()})
	p.attempts = r.advance(p, p.attempts, p.end()-1, r.sharing)
	if r.interval > 0 {
		r.postpone(p)
	} else {
		r.conclude(p)
	}
	p.attempts = slices.DeleteFunc(p.attempts, func(a attempt) bool { return len(r.places[a.place].next) == 0 })
	r.settle(p)
}

// Leave ends the attempts that hold the row, which are all that began by then.
func (r *recognizer) Leave(id uint64, row flow.Row) {
	p, _ := r.find(row)
	if p == nil {
		return
	}
	if i, found := slices.BinarySearchFunc(p.rows, id, func(e entry, id uint64) int { return cmp.Compare(e.id, id) }); found {
		p.dropRows(p.base + i + 1)
		p.dropAttempts(p.base)
		r.settle(p)
	}
}

// find returns a row's partition, or nil, and leaves its key in r.key.
func (r *recognizer) find(row flow.Row) (p *partition, ok bool) {
	r.lent = row
	if r.key, ok = r.AppendKey(r.key[:0], r.keys); !ok {
		return nil, false
	}
	return r.partitions[string(r.key)], true
}

func (r *recognizer) open(key string) *partition {
	p := &partition{key: key}
	p.timer = flow.Timer{Phase: flow.Match, Fire: func() {
		r.release(p)
		r.settle(p)
	}}
	r.partitions[key] = p
	return p
}

// settle brings a partition's timer and charge up to date, or frees it.
func (r *recognizer) settle(p *partition) {
	size := p.tidy(r.lookBack)
	if len(p.pending) == 0 {
		r.Stop(&p.timer)
	} else if due := r.due(p); !p.timer.IsSet() || p.timer.At() != due {
		r.Set(&p.timer, due)
	}
	if len(p.rows) == 0 {
		delete(r.partitions, p.key)
		size = 0
	}
	r.Charge(size - p.held)
	p.held = size
}

// advance takes row n into the attempts, which it uses up, and starts one there.
func (r *recognizer) advance(p *partition, attempts []attempt, n int, share sharing) []attempt {
	attempts = append(attempts, attempt{place: entrance, first: n, latest: n})
	next := r.spare[:0]
	for _, from := range attempts {
		for _, to := range r.places[from.place].next {
			if i := r.taken[to]; share != keepAll && i < len(next) && next[i].place == to {
				if share == merge {
					next[i].first, next[i].latest = min(next[i].first, from.first), max(next[i].latest, from.latest)
				}
				if share != keepByStart || next[i].first == from.first {
					continue
				}
			}
			a := from
			if share == merge {
				a.trail = run{}
			}
			a.place, a.last, a.trail = to, n, a.trail.then(r.places[to].variable)
			if r.admits(p, a) {
				r.taken[to], next = len(next), append(next, a)
			}
		}
	}
	clear(attempts)
	r.spare = attempts
	return next
}

// admits reports whether an attempt's last row meets its variable's definition.
func (r *recognizer) admits(p *partition, a attempt) bool {
	e, bit := p.entry(a.last), uint64(1)<<a.trail.variable
	if e.tested&bit != 0 {
		return e.held&bit != 0
	}
	r.partition, r.attempt = p, a
	holds := r.Holds(r.defines[a.trail.variable])
	e.tested |= bit & r.rowWise
	if holds {
		e.held |= bit & r.rowWise
	}
	return holds
}

func (r *recognizer) isMatch(a attempt) bool { return r.places[a.place].final }

// conclude reports the preferred match that the last row has completed, or all of them.
func (r *recognizer) conclude(p *partition) {
	resume := 0
	for _, a := range p.attempts {
		if !r.isMatch(a) {
			continue
		}
		if r.sharing == merge {
			a = r.retrace(p, a)
		}
		if resume = max(resume, r.report(p, a)); !r.allMatches {
			break
		}
	}
	p.dropAttempts(resume)
}

// retrace goes over the rows again to find the preferred match, now that there is
// one. Matching resumes past them all, so no row is retraced twice.
func (r *recognizer) retrace(p *partition, match attempt) attempt {
	first := match.first
	for _, a := range p.attempts {
		first = min(first, a.first)
	}
	var attempts []attempt
	for n := max(first, p.base); n <= match.last; n++ {
		attempts = r.advance(p, attempts, n, keepBest)
	}
	return attempts[slices.IndexFunc(attempts, r.isMatch)]
}

// report emits a match, and returns the first row at which another may start.
func (r *recognizer) report(p *partition, a attempt) (resume int) {
	r.partition, r.attempt, r.out = p, a, r.out[:0]
	for _, x := range r.columns {
		v, ok := r.Eval(x)
		if !ok {
			break
		}
		r.out = append(r.out, v)
	}
	if len(r.out) == len(r.columns) {
		r.emit(r.out)
	}
	switch r.skip {
	case ast.SkipPastLastRow:
		return a.last + 1
	case ast.SkipToNextRow:
		return a.first + 1
	default:
		return 0
	}
}
