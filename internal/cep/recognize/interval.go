package recognize

import (
	"cmp"
	"slices"
)

// postpone holds back the matches that the last row has completed, each in place
// of a shorter one with the same start unless that was content as it stood.
func (r *recognizer) postpone(p *partition) {
	for _, a := range p.attempts {
		if !r.isMatch(a) {
			continue
		}
		i, found := slices.BinarySearchFunc(p.pending, a, func(held, a attempt) int {
			if r.allMatches { // after the others of its start
				return cmp.Or(cmp.Compare(held.first, a.first), -1)
			}
			return cmp.Compare(held.first, a.first)
		})
		if !found {
			p.pending = slices.Insert(p.pending, i, a)
		} else if held := p.pending[i]; held.last < a.last && !r.places[held.place].content {
			p.pending[i] = a
		}
	}
	r.release(p)
}

// due returns when the first pending match has waited out its interval.
func (r *recognizer) due(p *partition) int64 { return p.entry(p.pending[0].first).at + r.interval }

// release reports the pending matches that are due.
func (r *recognizer) release(p *partition) {
	for resume := 0; len(p.pending) > 0 && r.due(p) <= r.Now(); {
		a := p.pending[0]
		p.pending[0], p.pending = attempt{}, p.pending[1:]
		if resume = max(resume, r.report(p, a)); len(p.pending) == 0 || p.pending[0].first != a.first {
			p.dropAttempts(resume)
		}
	}
}
