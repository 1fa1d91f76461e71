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
	a := newAnalyzer(len(trees))
	entries := make([]entry, len(trees))
	for rule, tree := range trees {
		en := entry{rule: int32(rule), outcome: possible}
		if tree != nil {
			en.rest = a.guard(tree, true)
			en.budget = budgetFor(en.rest)
			if tree.Effects&expr.MayFail == 0 {
				en.outcome = proven
			}
		}
		entries[rule] = en
	}
	b := builder{emitted: map[fork]label{}}
	x := &Index{root: b.bucket(entries, 0)}
	for i := range b.program {
		b.program[i].constant.settle()
	}
	steps, branches, marks := b.program, b.branches, b.marks
	x.searches.New = func() any {
		s := &search{program: steps, branches: branches, visited: make([]uint64, marks/64+1)}
		s.found = s.room[:0]
		return s
	}
	return x
}

// Search calls found for each candidate, in ascending order and once each.
func (x *Index) Search(e *event.Event, found func(Candidate)) {
	s, _ := x.searches.Get().(*search)
	s.event, s.found, s.marked = e, s.found[:0], s.marked[:0]
	s.visit(&x.root)
	for _, mark := range s.marked {
		s.visited[mark/64] = 0
	}
	slices.SortFunc(s.found, func(a, b Candidate) int { return cmp.Compare(a.Rule, b.Rule) })
	for _, c := range slices.Compact(s.found) {
		found(c)
	}
	s.event = nil
	x.searches.Put(s)
}

// A bucket holds the rules for which every atom on the way to it is true. Most
// have one, and a table's row has room for that.
type bucket struct {
	first posting
	// branch is 1 + the position of whatever else the bucket holds.
	branch int32
	// mark is set if one event can reach the bucket many times.
	mark int32
}

type branch struct {
	postings []posting
	probes   []probe
	// byKey holds probes that can find nothing unless the event has a certain key,
	// so that rules about many different fields cost nothing while those are absent.
	byKey *textTable
}

// A posting is a rule, and where the program decides the rest of its guard. The
// zero posting is ruled out.
type posting struct {
	rule int32
	rest label
}

type search struct {
	program  program
	branches []branch
	event    *event.Event
	found    []Candidate
	room     [32]Candidate
	// visited has a bit for each of the marks that this event has reached.
	visited []uint64
	marked  []int32
}

func (s *search) visit(b *bucket) {
	if b.mark > 0 {
		word, bit := &s.visited[b.mark/64], uint64(1)<<(b.mark%64)
		if *word&bit != 0 {
			return
		}
		*word, s.marked = *word|bit, append(s.marked, b.mark)
	}
	s.decide(b.first)
	if b.branch == 0 {
		return
	}
	more := &s.branches[b.branch-1]
	for _, p := range more.postings {
		s.decide(p)
	}
	for i := range more.probes {
		more.probes[i].lookUp(s.event, s.visit)
	}
	if more.byKey != nil {
		for key := range s.event.Keys() {
			for word := range strings.SplitSeq(key, ".") {
				more.byKey.find(word, s.visit)
			}
		}
	}
}

func (s *search) decide(p posting) {
	if outcome := s.program.run(p.rest, s.event); outcome != ruledOut {
		s.found = append(s.found, Candidate{Rule: int(p.rule), Proven: outcome == proven})
	}
}
