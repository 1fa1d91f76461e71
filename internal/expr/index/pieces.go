package index

import (
	"math/bits"
	"strings"
)

// A pieceTable finds the constants that are anywhere in a text.
type pieceTable struct {
	*textTable
	// starts rules most places out. Under the hash of each constant's first width
	// bytes, it has the bit for that constant's length. It is nil if they are few.
	starts []uint16
	width  int
}

func newPieceTable(filed []filing) *pieceTable {
	t := &pieceTable{textTable: newTextTable(filed), width: 4}
	if len(filed) <= fewProbes {
		return t
	}
	for _, length := range t.lengths {
		if length > 0 {
			t.width = min(t.width, length)
		}
	}
	t.starts = make([]uint16, min(1<<16, 32<<bits.Len(uint(len(filed)))))
	for _, f := range filed {
		piece, window := f.low.value.Text(), uint32(0)
		for i := range min(t.width, len(piece)) {
			window = window<<8 | uint32(piece[i])
		}
		*startOf(t.starts, window) |= lengthBit(len(piece))
	}
	return t
}

func startOf(starts []uint16, window uint32) *uint16 {
	return &starts[int(uint64(window)*golden>>48)&(len(starts)-1)]
}

func lengthBit(length int) uint16 { return 1 << (length & 15) }

func (t *pieceTable) findPieces(text string, visit func(*bucket)) {
	if t.starts == nil {
		for i := range t.rows {
			if r := &t.rows[i]; t.tags[i] != 0 && strings.Contains(text, r.key.Text()) {
				visit(&r.bucket)
			}
		}
		return
	}
	if t.lengths[0] == 0 {
		t.find("", visit)
	}
	starts, window, mask := t.starts, uint32(0), uint32(1)<<(8*t.width)-1
	for i := range len(text) {
		window = window<<8 | uint32(text[i])
		if lengths := *startOf(starts, window&mask); lengths != 0 && i+1 >= t.width {
			t.findStarting(text[i+1-t.width:], lengths, visit)
		}
	}
}

// findStarting is findPrefixes for only the lengths whose bits are given.
func (t *pieceTable) findStarting(text string, lengths uint16, visit func(*bucket)) {
	for _, length := range t.lengths {
		if lengths&lengthBit(length) != 0 && length <= len(text) {
			t.find(text[:length], visit)
		}
	}
}
