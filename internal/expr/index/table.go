package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A valueTable finds the constants that equal a value. There may be several: 1, "1" and "1.0".
type valueTable map[uint64]*valueBucket

type valueBucket struct {
	value event.Value
	next  *valueBucket
	bucket
}

func (t *valueTable) add(scratch *event.Event, v event.Value) *bucket {
	if *t == nil {
		*t = valueTable{}
	}
	hash := expr.Hash(scratch, v)
	b := &valueBucket{value: v, next: (*t)[hash]}
	(*t)[hash] = b
	return &b.bucket
}

func (t *valueTable) find(e *event.Event, v event.Value, visit func(*bucket)) {
	if *t == nil {
		return
	}
	for b := (*t)[expr.Hash(e, v)]; b != nil; b = b.next {
		if expr.Equal(e, v, b.value) {
			visit(&b.bucket)
		}
	}
}

// A textTable finds the constants that are part of a text, with one look-up for each length.
type textTable struct {
	buckets map[string]*bucket
	lengths []int // ascending
	// initials has a bit for each byte that some constant starts with.
	initials [4]uint64
}

func (t *textTable) add(text string) *bucket {
	if t.buckets == nil {
		t.buckets = map[string]*bucket{}
	}
	if at, known := slices.BinarySearch(t.lengths, len(text)); !known {
		t.lengths = slices.Insert(t.lengths, at, len(text))
	}
	if text != "" {
		t.initials[text[0]/64] |= 1 << (text[0] % 64)
	}
	b := new(bucket)
	t.buckets[text] = b
	return b
}

func (t *textTable) findPrefixes(text string, visit func(*bucket)) {
	for i := 0; i < len(t.lengths) && t.lengths[i] <= len(text); i++ {
		visit(t.buckets[text[:t.lengths[i]]])
	}
}

func (t *textTable) findSuffixes(text string, visit func(*bucket)) {
	for i := 0; i < len(t.lengths) && t.lengths[i] <= len(text); i++ {
		visit(t.buckets[text[len(text)-t.lengths[i]:]])
	}
}

func (t *textTable) findPieces(text string, visit func(*bucket)) {
	switch {
	case t.buckets == nil:
	case len(t.buckets) <= fewProbes:
		for piece, b := range t.buckets {
			if strings.Contains(text, piece) {
				visit(b)
			}
		}
	default:
		visit(t.buckets[""])
		for i := range len(text) {
			if t.initials[text[i]/64]&(1<<(text[i]%64)) != 0 {
				t.findPrefixes(text[i:], visit)
			}
		}
	}
}

// A rangeTable finds the ranges that hold a point. It is sorted by low end and
// read as a binary tree, with the root of any run in its middle.
type rangeTable[T cmp.Ordered] []rangeRow[T]

type rangeRow[T cmp.Ordered] struct {
	low, high T
	// highest is the greatest high end in the run whose root this is.
	highest T
	bucket  *rangeBucket
}

type rangeBucket struct {
	bucket
	low, high bound
}

func (t *rangeTable[T]) add(q question, ends func(question) (low, high T)) *bucket {
	low, high := ends(q)
	b := &rangeBucket{low: q.low, high: q.high}
	*t = append(*t, rangeRow[T]{low, high, high, b})
	return &b.bucket
}

func (t *rangeTable[T]) finish() {
	slices.SortFunc(*t, func(a, b rangeRow[T]) int { return cmp.Compare(a.low, b.low) })
	if len(*t) > 0 {
		noteHighest(*t)
	}
}

func noteHighest[T cmp.Ordered](run []rangeRow[T]) T {
	middle := len(run) / 2
	root := &run[middle]
	for _, side := range [][]rangeRow[T]{run[:middle], run[middle+1:]} {
		if len(side) > 0 {
			root.highest = max(root.highest, noteHighest(side))
		}
	}
	return root.highest
}

// findRanges takes every range as closed, and says when the point is at an end.
func findRanges[T cmp.Ordered](run rangeTable[T], point T, visit func(b *rangeBucket, atEnd bool)) {
	for len(run) > 0 && run[len(run)/2].highest >= point {
		middle := len(run) / 2
		root, before := &run[middle], run[:middle]
		if point < root.low {
			run = before
			continue
		}
		findRanges(before, point, visit)
		if point <= root.high {
			visit(root.bucket, point == root.low || point == root.high)
		}
		run = run[middle+1:]
	}
}
