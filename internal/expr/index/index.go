// Package index finds which of many expressions hold for an event, without
// evaluating them all.
//
// Each expression is restated as a guard: ANDs and ORs of atoms, which are tests
// that a table can answer for many rules at once, such as "this field is 7".
// A rule is filed under its most selective atoms, along with what is left of its
// guard. Where many rules share an atom, their remainders are filed in turn.
package index

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// An Index is safe for concurrent use.
type Index struct {
	root     bucket
	searches sync.Pool
}

// A Candidate is a rule that may hold, or fail, for an event.
type Candidate struct {
	Rule int
	// Proven says that the rule holds. Otherwise the caller must evaluate it.
	Proven bool
}

// New indexes compiled trees by their positions. A nil tree is always an unproven candidate.
func New(trees []*expr.Node) *Index {
	a := newAnalyzer()
	entries := make([]entry, len(trees))
	for rule, tree := range trees {
		entries[rule].Rule = rule
		if tree != nil {
			entries[rule].Proven = tree.Effects&expr.MayFail == 0
			entries[rule].rest = a.guard(tree, true)
			entries[rule].budget = budgetFor(entries[rule].rest)
		}
	}
	var b builder
	x := new(Index)
	b.fill(&x.root, entries, 0)
	marks := b.marks
	x.searches.New = func() any {
		s := &search{visited: make([]uint64, marks+1)}
		s.found = s.room[:0]
		return s
	}
	return x
}

// Search calls found for each candidate, in ascending order and once each.
func (x *Index) Search(e *event.Event, found func(Candidate)) {
	s, _ := x.searches.Get().(*search)
	s.event, s.found, s.round = e, s.found[:0], s.round+1
	s.visit(&x.root)
	slices.SortFunc(s.found, func(a, b Candidate) int { return cmp.Compare(a.Rule, b.Rule) })
	for _, c := range slices.Compact(s.found) {
		found(c)
	}
	s.event = nil
	x.searches.Put(s)
}

// A bucket holds the rules for which every atom on the way to it is true.
type bucket struct {
	postings []posting
	probes   []*probe
	// byKey holds probes that can find nothing unless the event has a certain key,
	// so that rules about many different fields cost nothing while those are absent.
	byKey map[string]*bucket
	// mark is set if one event can reach the bucket many times.
	mark int
}

// A posting is a candidate if the rest of its guard holds.
type posting struct {
	Candidate
	rest *guard
}

type search struct {
	event *event.Event
	found []Candidate
	room  [32]Candidate
	// visited holds the last round in which each marked bucket was reached.
	visited []uint64
	round   uint64
}

func (s *search) visit(b *bucket) {
	if b == nil {
		return
	}
	if b.mark > 0 {
		if s.visited[b.mark] == s.round {
			return
		}
		s.visited[b.mark] = s.round
	}
	for _, p := range b.postings {
		if p.rest.holds(s.event) {
			s.found = append(s.found, p.Candidate)
		}
	}
	for _, p := range b.probes {
		p.lookUp(s.event, s.visit)
	}
	if b.byKey != nil {
		for key := range s.event.Keys() {
			for word := range strings.SplitSeq(key, ".") {
				s.visit(b.byKey[word])
			}
		}
	}
}
