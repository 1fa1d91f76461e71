package index

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/tocsin/tocsin/event"
)

// price sets the cost of each atom in the entries' guards, and returns the atoms.
//
// An event picks one bucket from a table, so there the cost is the number of rules
// that share the atom. Overlapping ranges and clauses that no table can answer
// make an event do many things. They cost more than any table, and so are left
// until other atoms have thinned the rules out.
func price(entries []entry) (atoms []*atom) {
	for _, en := range entries {
		en.rest.eachAtom(func(a *atom) {
			if a.uses++; a.uses == 1 {
				atoms = append(atoms, a)
			}
		})
	}
	all := float64(len(entries))
	ranges := map[question][]*atom{}
	clausesAbout := map[string][]*atom{}
	for _, a := range atoms {
		a.cost = min(float64(a.uses), all)
		switch a.test {
		case inNumbers, inBareNumbers, inTexts:
			kind := question{subject: a.subject, test: a.test}
			ranges[kind] = append(ranges[kind], a)
		case truthy, falsy:
			a.cost = all * (1 + all/a.cost)
			if a.uses == 1 {
				a.cost = math.Inf(1)
			}
			if path := a.subject.path; path != nil {
				clausesAbout[path.String()] = append(clausesAbout[path.String()], a)
			}
		default:
		}
	}
	for _, same := range clausesAbout {
		// Alone on its field and false without it, a clause can be filed by key.
		if a := same[0]; len(same) == 1 && !a.test.passes(a.subject.value(new(event.Event))) {
			a.cost = 2 * all
		}
	}
	for kind, same := range ranges {
		if kind.test != inTexts {
			priceRanges(same, all, numberEnds)
		} else {
			priceRanges(same, all, textEnds)
		}
	}
	return atoms
}

func priceRanges[T cmp.Ordered](atoms []*atom, all float64, ends func(*question) (low, high T)) {
	lows, highs := make([]T, len(atoms)), make([]T, len(atoms))
	for i, a := range atoms {
		lows[i], highs[i] = ends(&a.question)
	}
	slices.Sort(lows)
	slices.Sort(highs)
	for _, a := range atoms {
		low, high := ends(&a.question)
		endBefore, _ := slices.BinarySearch(highs, low)
		overlapping := max(1, sort.Search(len(lows), func(i int) bool { return lows[i] > high })-endBefore)
		if overlapping > fewRules {
			a.cost = all
		}
		a.cost *= float64(overlapping)
	}
}

// cost is that of the atoms which cover would choose.
func (g *guard) cost() (sum float64) {
	switch {
	case g.atom != nil:
		return g.atom.cost
	case !g.any:
		_, sum = g.cheapest()
	default:
		for _, part := range g.parts {
			sum += part.cost()
		}
	}
	return sum
}

func (g *guard) cheapest() (best int, least float64) {
	least = math.Inf(1)
	for i, part := range g.parts {
		if cost := part.cost(); cost < least {
			best, least = i, cost
		}
	}
	return best, least
}
