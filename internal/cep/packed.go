package cep

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

// A packedWindow is a window of time or length, whose rows leave in the order in
// which they came. It holds them as bytes, which the collector need not look into:
// for each, the time since the one before, and the columns that are read as it leaves.
type packedWindow struct {
	*source
	chunks [][]byte
	count  int64
	// newest is when the last row came, and gone when the last to have left did.
	newest, gone int64
	width        int
	timer        flow.Timer

	record flow.Encoder
	values flow.Row
	left   []item
}

const (
	smallestChunk = 256
	largestChunk  = 32 << 10
)

func newPackedWindow(s *source) *packedWindow {
	w := &packedWindow{source: s}
	w.timer.Fire = w.expire
	return w
}

// setWidth settles which columns are kept, once a row has shown how many there are.
func (w *packedWindow) setWidth(width int) {
	if w.width = width; w.keepsAll {
		w.kept = w.kept[:0]
		for column := range width {
			w.kept = append(w.kept, column)
		}
	}
}

func (w *packedWindow) add(it item) {
	if w.width != len(it.row) {
		w.setWidth(len(it.row))
	}
	now := w.st.Now()
	w.record.Data = reuse(w.record.Data)
	w.record.Int(now - w.newest)
	for _, column := range w.kept {
		w.record.Value(it.row[column])
	}
	w.push(w.record.Data)
	w.newest = now
	w.count++

	w.values, w.left = reuse(w.values), reuse(w.left)
	if w.views.length > 0 && w.count > w.views.length {
		w.pop()
	}
	if w.views.span > 0 && !w.timer.IsSet() {
		w.st.Set(&w.timer, w.oldest()+w.views.span)
	}
	w.one[0] = it
	w.next(w.one[:], w.left, false)
}

// push never changes a byte that it has written, since rows that leave point into them.
func (w *packedWindow) push(record []byte) {
	last := len(w.chunks) - 1
	if last < 0 || cap(w.chunks[last])-len(w.chunks[last]) < len(record) {
		size := min(max(int(w.count)*len(record)/4, smallestChunk), largestChunk)
		if last >= 0 && len(w.chunks[last]) == 0 {
			w.chunks = w.chunks[:last]
		}
		w.chunks = append(w.chunks, make([]byte, 0, max(size, len(record))))
		last = len(w.chunks) - 1
	}
	w.chunks[last] = append(w.chunks[last], record...)
	w.st.Charge(len(record))
}

func (w *packedWindow) oldest() int64 {
	since, _ := binary.Varint(w.chunks[0])
	return w.gone + since
}

func (w *packedWindow) firstID() uint64 { return w.serial - uint64(w.count) + 1 } //nolint:gosec // a count

func (w *packedWindow) pop() {
	d := flow.Decoder{Data: w.chunks[0], Lend: true}
	w.gone += d.Int()
	w.left = append(w.left, item{w.firstID(), w.unpack(&d)})
	w.count--
	w.st.Charge(len(d.Data) - len(w.chunks[0]))
	if w.chunks[0] = d.Data; len(d.Data) == 0 && len(w.chunks) > 1 {
		w.chunks[0], w.chunks = nil, w.chunks[1:]
	}
}

func (w *packedWindow) unpack(d *flow.Decoder) flow.Row {
	start := len(w.values)
	for range max(w.width, 1) { // a row is never nil
		w.values = append(w.values, event.OfNull())
	}
	row := w.values[start : start+w.width]
	for _, column := range w.kept {
		row[column] = d.Value()
	}
	return row
}

func (w *packedWindow) expire() {
	w.values, w.left = reuse(w.values), reuse(w.left)
	for w.count > 0 {
		if due := w.oldest() + w.views.span; due > w.st.Now() {
			w.st.Set(&w.timer, due)
			break
		}
		w.pop()
	}
	if len(w.left) > 0 {
		w.next(nil, w.left, false)
	}
}

func (w *packedWindow) rows() iter.Seq[item] {
	return func(yield func(item) bool) {
		id, used := w.firstID(), len(w.values)
		for _, chunk := range w.chunks {
			for d := (flow.Decoder{Data: chunk, Lend: true}); len(d.Data) > 0; id++ {
				d.Int()
				if w.values = w.values[:used]; !yield(item{id, w.unpack(&d)}) {
					return
				}
			}
		}
	}
}

func (w *packedWindow) Save(e *flow.Encoder) {
	for _, n := range []int64{w.count, w.newest, w.gone, int64(w.width)} {
		e.Int(n)
	}
	w.st.SaveTimer(e, &w.timer)
	chunks := slices.DeleteFunc(slices.Clone(w.chunks), func(chunk []byte) bool { return len(chunk) == 0 })
	e.Len(len(chunks))
	for _, chunk := range chunks {
		e.Len(len(chunk))
		e.Data = append(e.Data, chunk...)
	}
}

func (w *packedWindow) Load(d *flow.Decoder) {
	w.count, w.newest, w.gone = d.Int(), d.Int(), d.Int()
	w.setWidth(int(d.Int()))
	w.st.LoadTimer(d, &w.timer)
	for range d.Len() {
		chunk := []byte(d.Text())
		w.chunks = append(w.chunks, chunk)
		w.st.Charge(len(chunk))
	}
}
