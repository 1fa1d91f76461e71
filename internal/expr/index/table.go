package index

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A table is a hash table that never changes. Among many rules a look-up costs
// what it misses in the cache, and here a hit reads one row and no pointers.
type table struct {
	// tags has a piece of the hash of each row's key, and 0 for an empty row.
	tags []uint8
	rows []row
}

// A row fills one cache line.
type row struct {
	key constant
	bucket
}

// A constant is a value that can carry its own text, if that is short.
type constant struct {
	event.Value
	room [16]byte
}

// settle moves the text into c. After that, c must not change.
func (c *constant) settle() {
	if c.Kind() == event.String && len(c.Text()) <= len(c.room) {
		size := copy(c.room[:], c.Text())
		c.Value = event.OfString(unsafe.String(&c.room[0], size)) //nolint:gosec // see above
	}
}

func newTable(filed []filing, hash func(event.Value) uint64) table {
	size := len(filed)*3/2 + 1
	t := table{tags: make([]uint8, size), rows: make([]row, size)}
	for _, f := range filed {
		at, tag := t.place(hash(f.low.value))
		for t.tags[at] != 0 {
			at = t.after(at)
		}
		t.tags[at], t.rows[at] = tag, row{constant{Value: f.low.value}, f.bucket}
		t.rows[at].key.settle()
	}
	return t
}

// golden is 2^64 over the golden ratio. Multiplying by it spreads low bits over high ones.
const golden = 0x9e3779b97f4a7c15

// place mixes the hash, since that of a number has few bits that vary.
func (t *table) place(hash uint64) (at uint64, tag uint8) {
	high, low := bits.Mul64(hash, golden)
	at, rest := bits.Mul64((high^low)*golden, uint64(len(t.tags)))
	return at, max(1, uint8(rest>>56))
}

func (t *table) after(at uint64) uint64 {
	if at++; at < uint64(len(t.tags)) {
		return at
	}
	return 0
}

// near yields the rows whose keys may have the given hash.
func (t *table) near(hash uint64) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for at, tag := t.place(hash); t.tags[at] != 0; at = t.after(at) {
			if t.tags[at] == tag && !yield(&t.rows[at]) {
				return
			}
		}
	}
}

// A valueTable finds the constants that equal a value. There may be several: 1, "1" and "1.0".
type valueTable struct{ table }

func newValueTable(scratch *event.Event, filed []filing) *valueTable {
	return &valueTable{newTable(filed, func(v event.Value) uint64 { return expr.Hash(scratch, v) })}
}

func (t *valueTable) find(e *event.Event, v event.Value, visit func(*bucket)) {
	for r := range t.near(expr.Hash(e, v)) {
		if expr.Equal(e, v, r.key.Value) {
			visit(&r.bucket)
		}
	}
}

// A textTable finds the constants that are part of a text, with one look-up for each length.
type textTable struct {
	table
	lengths []int // ascending
}

func newTextTable(filed []filing) *textTable {
	t := &textTable{table: newTable(filed, func(v event.Value) uint64 { return xxhash.Sum64String(v.Text()) })}
	for _, f := range filed {
		length := len(f.low.value.Text())
		if at, known := slices.BinarySearch(t.lengths, length); !known {
			t.lengths = slices.Insert(t.lengths, at, length)
		}
	}
	return t
}

func (t *textTable) find(text string, visit func(*bucket)) {
	for r := range t.near(xxhash.Sum64String(text)) {
		if r.key.Text() == text {
			visit(&r.bucket)
		}
	}
}

func (t *textTable) findPrefixes(text string, visit func(*bucket)) {
	for i := 0; i < len(t.lengths) && t.lengths[i] <= len(text); i++ {
		t.find(text[:t.lengths[i]], visit)
	}
}

func (t *textTable) findSuffixes(text string, visit func(*bucket)) {
	for i := 0; i < len(t.lengths) && t.lengths[i] <= len(text); i++ {
		t.find(text[len(text)-t.lengths[i]:], visit)
	}
}
