package cep

import "github.com/tocsin/tocsin/internal/cep/flow"

// A batch is what a partition of a batch window has beside the rows that it is
// collecting. Those enter together, as the ones released before them leave.
type batch struct {
	released []item
	timer    flow.Timer
	// A time_batch keeps the phase of its first row, which came at anchor.
	anchored bool
	anchor   int64
}

func (w *linkedWindow) collect(p *partition) {
	if n := w.views.batchLength; n > 0 && int64(p.entries.Len()) >= n {
		w.release(p)
	} else if !p.timer.IsSet() {
		w.schedule(p)
	}
}

func (w *linkedWindow) schedule(p *partition) {
	switch v, now := &w.views, w.st.Now(); {
	case v.batchSpan == 0:
	case v.batchLength > 0:
		w.st.Set(&p.timer, now+v.batchSpan)
	default:
		if !p.anchored {
			p.anchored, p.anchor = true, now
		}
		w.st.Set(&p.timer, nextTick(p.anchor, v.batchSpan, now))
	}
}

// nextTick returns the first time after now that is a whole number of periods after anchor.
func nextTick(anchor, period, now int64) int64 { return now + period - (now-anchor)%period }

func (w *linkedWindow) release(p *partition) {
	w.left = append(w.left, p.released...)
	w.st.Charge(-sizeOfItems(p.released))
	p.released = make([]item, 0, p.entries.Len())
	for e := range p.entries.All() {
		w.unlink(e)
		p.released = append(p.released, e.item)
	}
	w.entered = append(w.entered, p.released...)
	w.st.Charge(sizeOfItems(p.released))
	if len(p.released) > 0 || w.views.forced || w.views.batchLength > 0 && len(w.left) > 0 {
		w.schedule(p)
	}
	w.freeIfEmpty(p)
}

// isSpent reports whether an empty partition has nothing to remember.
func (b *batch) isSpent() bool {
	return len(b.released) == 0 && !b.timer.IsSet() && !b.anchored
}

func sizeOfItems(items []item) (size int) {
	for _, it := range items {
		size += 8 + it.row.Size()
	}
	return size
}

func (w *linkedWindow) saveBatch(e *flow.Encoder, b *batch) {
	w.st.SaveTimer(e, &b.timer)
	e.Bool(b.anchored)
	e.Int(b.anchor)
	e.Len(len(b.released))
	for _, it := range b.released {
		it.save(e)
	}
}

func (w *linkedWindow) loadBatch(d *flow.Decoder, b *batch) {
	w.st.LoadTimer(d, &b.timer)
	b.anchored, b.anchor = d.Bool(), d.Int()
	for range d.Len() {
		b.released = append(b.released, loadItem(d))
	}
	w.st.Charge(sizeOfItems(b.released))
}
