package ruletest

import "slices"

// A pairing gives outcomes to the expectations that they fit, as many as can be.
// Taking the first that fits would let a loose expectation starve a strict one.
type pairing struct {
	// fits lists, for each outcome, the expectations that describe it.
	fits [][]int
	// wanted and given are by expectation.
	wanted []int
	given  [][]int
	// next is where to look first in given for one to move: those before it have just been.
	next []int
	// spare are the outcomes that none has room for.
	spare []int
}

func newPairing(expect []Expectation, outcomes []outcome) *pairing {
	p := &pairing{fits: make([][]int, len(outcomes)), given: make([][]int, len(expect)), next: make([]int, len(expect))}
	for x := range expect {
		p.wanted = append(p.wanted, expect[x].count())
		for o := range outcomes {
			if expect[x].fits(&outcomes[o]) {
				p.fits[o] = append(p.fits[o], x)
			}
		}
	}
	// What a failed search has tried stays in vain until one succeeds.
	tried := make([]bool, len(expect))
	for o := range outcomes {
		if p.place(o, tried) {
			clear(tried)
		} else {
			p.spare = append(p.spare, o)
		}
	}
	return p
}

// place finds room for an outcome, moving others on if it must.
func (p *pairing) place(o int, tried []bool) bool {
	for _, x := range p.fits[o] {
		if len(p.given[x]) < p.wanted[x] {
			p.given[x] = append(p.given[x], o)
			return true
		}
	}
	for _, x := range p.fits[o] {
		if tried[x] {
			continue
		}
		tried[x] = true
		for range p.given[x] {
			i := p.next[x] % len(p.given[x])
			if p.next[x]++; p.place(p.given[x][i], tried) {
				p.given[x][i] = o
				return true
			}
		}
	}
	return false
}

// fitting returns the outcomes that an expectation describes, whichever has them.
func (p *pairing) fitting(x int) []int {
	var found []int
	for o, fits := range p.fits {
		if slices.Contains(fits, x) {
			found = append(found, o)
		}
	}
	return found
}

// firstOutOfOrder returns the first expectation that cannot be met after those before it, or -1.
func (p *pairing) firstOutOfOrder() int {
	o := 0
	for x, wanted := range p.wanted {
		for ; wanted > 0; o++ {
			if o == len(p.fits) {
				return x
			}
			if slices.Contains(p.fits[o], x) {
				wanted--
			}
		}
	}
	return -1
}

// paired returns the outcomes that an expectation has.
func (p *pairing) paired() []int { return slices.Concat(p.given...) }

// takeSpare removes and returns the spare outcomes that are wanted.
func (p *pairing) takeSpare(wanted func(o int) bool) (taken []int) {
	kept := p.spare[:0]
	for _, o := range p.spare {
		if wanted(o) {
			taken = append(taken, o)
		} else {
			kept = append(kept, o)
		}
	}
	p.spare = kept
	return taken
}
