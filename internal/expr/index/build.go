package index

import (
	"math"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
)

const (
	// fewRules are quicker to check one by one than to look up.
	fewRules = 3
	// fewProbes are quicker to try one by one than to choose by the event's keys.
	fewProbes = 16
	maxLevels = 12
)

// An entry is a rule on its way into a bucket.
type entry struct {
	posting
	// budget is the largest guard that may still be filed. A rule filed under
	// several atoms shares it among them, which keeps the index linear in size.
	budget int
}

func budgetFor(g *guard) int {
	if g == nil {
		return 0
	}
	return 64 + 16*g.size
}

type builder struct {
	marks int
	// scratch is an event with no fields.
	scratch event.Event
}

// A group is the entries filed under one atom.
type group struct {
	question
	entries []entry
}

func (b *builder) fill(into *bucket, entries []entry, level int) {
	var open []entry
	for _, en := range entries {
		if en.rest == nil || en.rest.size > en.budget || len(entries) <= fewRules || level == maxLevels {
			into.postings = append(into.postings, en.posting)
		} else {
			open = append(open, en)
		}
	}
	if len(open) == 0 {
		return
	}
	groups, unfiled := partition(open)
	into.postings = append(into.postings, unfiled...)
	probes := map[*subject]*probe{}
	for _, g := range groups {
		if probes[g.subject] == nil {
			probes[g.subject] = &probe{subject: g.subject}
			into.probes = append(into.probes, probes[g.subject])
		}
		child := probes[g.subject].add(&b.scratch, g.question)
		if g.test == hasElement || g.test == hasKey || g.test == hasPiece {
			child.mark = b.mark()
		}
		b.fill(child, g.entries, level+1)
	}
	for _, p := range into.probes {
		p.finish()
	}
	if len(into.probes) > fewProbes {
		b.fileByKey(into)
	}
}

func (b *builder) mark() int {
	b.marks++
	return b.marks
}

// partition files each entry under its cheapest atoms.
func partition(entries []entry) (groups []group, unfiled []posting) {
	atoms := price(entries)
	var choices []choice
	for _, en := range entries {
		if math.IsInf(en.rest.cost(), 1) {
			unfiled = append(unfiled, en.posting)
			continue
		}
		choices = en.rest.cover(choices[:0], nil)
		for _, c := range choices {
			if c.atom.group == 0 {
				groups = append(groups, group{question: c.atom.question})
				c.atom.group = len(groups)
			}
			g := &groups[c.atom.group-1]
			g.entries = append(g.entries, entry{posting{en.Candidate, c.rest}, en.budget / len(choices)})
		}
	}
	for _, a := range atoms {
		a.uses, a.group = 0, 0
	}
	return groups, unfiled
}

// A choice is one way for a guard to hold: an atom, and what must hold with it.
type choice struct {
	atom *atom
	rest *guard
}

// cover appends choices, one of which holds exactly when both g and rest do.
func (g *guard) cover(dst []choice, rest *guard) []choice {
	switch {
	case g.atom != nil:
		return append(dst, choice{g.atom, rest})
	case !g.any:
		best, _ := g.cheapest()
		others := slices.Clone(g.parts)
		others[best] = rest
		return g.parts[best].cover(dst, allOf(others...))
	}
	for _, part := range g.parts {
		dst = part.cover(dst, rest)
	}
	return dst
}

// fileByKey moves each probe that needs a key under the rarest word of its path.
func (b *builder) fileByKey(into *bucket) {
	words, uses := make([][]string, len(into.probes)), map[string]int{}
	for i, p := range into.probes {
		if p.subject.path == nil || p.finds(&b.scratch) {
			continue
		}
		for key := range p.subject.path.Keys() {
			for word := range strings.SplitSeq(key, ".") {
				words[i] = append(words[i], word)
				uses[word]++
			}
		}
	}
	var always []*probe
	byKey := map[string]*bucket{}
	for i, p := range into.probes {
		if words[i] == nil {
			always = append(always, p)
			continue
		}
		word := slices.MinFunc(words[i], func(a, b string) int { return uses[a] - uses[b] })
		if byKey[word] == nil {
			byKey[word] = &bucket{mark: b.mark()}
		}
		byKey[word].probes = append(byKey[word].probes, p)
	}
	if len(byKey) > 0 {
		into.probes, into.byKey = always, byKey
	}
}
