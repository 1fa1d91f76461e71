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
	rule int32
	// outcome is what it means that rest holds.
	outcome label
	rest    *guard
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
	marks    int32
	branches []branch
	program  program
	emitted  map[fork]label
	// scratch is an event with no fields.
	scratch event.Event
	text    []byte
}

// packText copies text next to what was packed before it, which saves cache misses.
func (b *builder) packText(text string) string {
	b.text = append(b.text[:0], text...)
	return b.scratch.Keep(b.text)
}

// A group is the entries filed under one atom.
type group struct {
	*question
	entries []entry
}

func (b *builder) bucket(entries []entry, level int) bucket {
	var open []entry
	var room [fewRules]posting
	postings := room[:0]
	for _, en := range entries {
		if en.rest == nil || en.rest.size > en.budget || len(entries) <= fewRules || level == maxLevels {
			postings = append(postings, b.posting(en))
		} else {
			open = append(slices.Grow(open, len(entries)-len(open)), en)
		}
	}
	var more branch
	if len(open) > 0 {
		groups, unfiled := partition(open)
		for _, en := range unfiled {
			postings = append(postings, b.posting(en))
		}
		if more.probes = b.probes(groups, level+1); len(more.probes) > fewProbes {
			more = b.fileByKey(more.probes)
		}
	}
	var first posting
	if len(postings) > 0 {
		first, more.postings = postings[0], append(more.postings, postings[1:]...)
	}
	return bucket{first: first, branch: b.branch(more)}
}

func (b *builder) posting(en entry) posting {
	return posting{en.rule, b.emit(fork{en.rest, en.outcome, ruledOut})}
}

func (b *builder) branch(more branch) int32 {
	if len(more.postings) == 0 && len(more.probes) == 0 && more.byKey == nil {
		return 0
	}
	b.branches = append(b.branches, more)
	return int32(len(b.branches)) //nolint:gosec // memory runs out first
}

// probes returns one for each subject that the groups are about.
func (b *builder) probes(groups []group, level int) []probe {
	var bySubject [][]filing
	places := map[*subject]int{}
	for _, g := range groups {
		at, known := places[g.subject]
		if !known {
			at, bySubject = len(bySubject), append(bySubject, nil)
			places[g.subject] = at
		}
		child := b.bucket(g.entries, level)
		if g.test == hasElement || g.test == hasKey || g.test == hasPiece {
			child.mark = b.mark()
		}
		bySubject[at] = append(bySubject[at], filing{g.question, child})
	}
	probes := make([]probe, len(bySubject))
	for i, filed := range bySubject {
		probes[i] = b.probe(filed)
	}
	return probes
}

func (b *builder) mark() int32 {
	b.marks++
	return b.marks
}

// partition files each entry under its cheapest atoms.
func partition(entries []entry) (groups []group, unfiled []entry) {
	atoms := price(entries)
	groups = make([]group, 0, len(atoms))
	var choices []choice
	for _, en := range entries {
		if math.IsInf(en.rest.cost(), 1) {
			unfiled = append(unfiled, en)
			continue
		}
		choices = en.rest.cover(choices[:0], nil)
		for _, c := range choices {
			if c.atom.group == 0 {
				groups = append(groups, group{question: &c.atom.question})
				c.atom.group = len(groups)
			}
			g := &groups[c.atom.group-1]
			g.entries = append(g.entries, entry{en.rule, en.outcome, c.rest, en.budget / len(choices)})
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
		// Coming last, rest leads straight to an outcome, and so its steps are shared.
		others := slices.Concat(g.parts[:best], g.parts[best+1:], []*guard{rest})
		return g.parts[best].cover(dst, allOf(others...))
	}
	for _, part := range g.parts {
		dst = part.cover(dst, rest)
	}
	return dst
}

// fileByKey puts each probe that needs a key under the rarest word of its path.
func (b *builder) fileByKey(probes []probe) (into branch) {
	words, uses := make([][]string, len(probes)), map[string]int{}
	for i, p := range probes {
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
	byWord := map[string][]probe{}
	for i, p := range probes {
		if words[i] == nil {
			into.probes = append(into.probes, p)
			continue
		}
		word := slices.MinFunc(words[i], func(a, b string) int { return uses[a] - uses[b] })
		byWord[word] = append(byWord[word], p)
	}
	var filed []filing
	for word, same := range byWord {
		key := &question{test: hasKey, low: bound{value: event.OfString(word)}}
		filed = append(filed, filing{key, bucket{branch: b.branch(branch{probes: same}), mark: b.mark()}})
	}
	if len(filed) > 0 {
		into.byKey = newTextTable(filed)
	}
	return into
}
