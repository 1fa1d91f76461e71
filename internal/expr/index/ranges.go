package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/tocsin/tocsin/event"
)

// fanOut is high, as reading on along a level costs less than a step down to the next.
const fanOut = 16

// A rangeTable finds the ranges that hold a point.
type rangeTable[T cmp.Ordered] struct {
	// rows are sorted by their low ends.
	rows []rangeRow[T]
	// An extent on the first level covers fanOut rows, and one on any other covers
	// fanOut extents on the level before it.
	levels [][]extent[T]
}

type rangeRow[T cmp.Ordered] struct {
	extent[T]
	bucket
	from, to bound
}

// An extent is a closed range.
type extent[T cmp.Ordered] struct{ low, high T }

// newRangeTable passes each end through pack, so that the text of a level lies together.
func newRangeTable[T cmp.Ordered](filed []filing, ends func(*question) (low, high T), pack func(T) T) *rangeTable[T] {
	type measured struct {
		extent[T]
		*filing
	}
	sorted := make([]measured, len(filed))
	for i := range filed {
		low, high := ends(filed[i].question)
		sorted[i] = measured{extent[T]{low, high}, &filed[i]}
	}
	slices.SortFunc(sorted, func(a, b measured) int { return cmp.Compare(a.low, b.low) })
	t, level := &rangeTable[T]{rows: make([]rangeRow[T], len(filed))}, make([]extent[T], len(filed))
	for i, m := range sorted {
		level[i] = extent[T]{pack(m.low), pack(m.high)}
		t.rows[i] = rangeRow[T]{level[i], m.bucket, m.question.low, m.question.high}
	}
	for len(level) > fanOut {
		var above []extent[T]
		for run := range slices.Chunk(level, fanOut) {
			highest := slices.MaxFunc(run, func(a, b extent[T]) int { return cmp.Compare(a.high, b.high) })
			above = append(above, extent[T]{pack(run[0].low), pack(highest.high)})
		}
		level, t.levels = above, append(t.levels, above)
	}
	return t
}

// find visits the ranges that hold v, whose place on the table's scale is point.
func (t *rangeTable[T]) find(v event.Value, point T, visit func(*bucket)) {
	t.descend(len(t.levels), 0, v, point, visit)
}

func (t *rangeTable[T]) descend(height, first int, v event.Value, point T, visit func(*bucket)) {
	if height == 0 {
		for i := first; i < min(first+fanOut, len(t.rows)); i++ {
			switch r := &t.rows[i]; {
			case r.high < point:
			case r.low > point:
				return
			case r.holds(v, point):
				visit(&r.bucket)
			}
		}
		return
	}
	level := t.levels[height-1]
	for i := first; i < min(first+fanOut, len(level)); i++ {
		switch x := &level[i]; {
		case x.high < point:
		case x.low > point:
			return
		default:
			t.descend(height-1, i*fanOut, v, point, visit)
		}
	}
}

// holds decides a point in r's extent. At an end only the bound itself can tell: it may be open, or have more digits.
func (r *rangeRow[T]) holds(v event.Value, point T) bool {
	return (point != r.low || r.from.admits(v, aboveLow)) && (point != r.high || r.to.admits(v, belowHigh))
}

func numberEnds(q *question) (low, high float64) {
	low, bounded := q.low.value.Float()
	if !bounded {
		low = math.Inf(-1)
	}
	if high, bounded = q.high.value.Float(); !bounded {
		high = math.Inf(1)
	}
	return low, high
}

// lastText sorts after all UTF-8, and stands in for any text that sorts later still.
const lastText = "\xff"

func textEnds(q *question) (low, high string) {
	high = lastText
	if !q.high.value.IsNull() {
		high = min(high, q.high.value.Text())
	}
	return min(q.low.value.Text(), lastText), high
}
