package cep

import (
	"errors"
	"iter"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/queue"
)

// A linkedWindow follows any rules, and any of its rows can leave at any time.
type linkedWindow struct {
	*source
	all queue.List[entry]
	// byID is kept where rows are removed from outside.
	byID       map[uint64]*entry
	partitions map[string]*partition
	inOrder    queue.List[partition]
	timer      flow.Timer

	entered, left []item
	key           []byte
	uniqueKeys    []string
}

type entry struct {
	item
	// at is when it came, and stamp its own time.
	at, stamp          int64
	keys               []string
	partition          *partition
	inAll, inPartition queue.Link[entry]
}

// A partition is the window of one group of groupwin, or of all rows.
type partition struct {
	key     string
	place   queue.Link[partition]
	entries queue.List[entry]
	// byKey finds a row by each of its unique keys, which start with their view's number.
	byKey map[string]*entry
	// sequence has the rows again, by position, if prev is used.
	sequence []item
	*batch
}

const (
	entryBytes     = 160
	partitionBytes = 256
)

func (e *entry) size() int {
	size := entryBytes + e.row.Size()
	for _, key := range e.keys {
		size += 48 + len(key)
	}
	return size
}

func newLinkedWindow(s *source) *linkedWindow {
	w := &linkedWindow{source: s, partitions: map[string]*partition{}}
	w.timer.Fire = w.expire
	if s.isShared() {
		w.timer.Phase = flow.Shared
	}
	if s.isShared() || s.follows != nil {
		w.byID = map[uint64]*entry{}
	}
	if s.views.eager && len(s.views.groupBy) == 0 {
		s.st.starters = append(s.st.starters, func() { w.schedule(w.partition("")) })
	}
	return w
}

func (w *linkedWindow) add(it item) {
	w.insert(it)
	w.flush(false)
}

// flush passes on the changes since the last call.
func (w *linkedWindow) flush(forced bool) {
	if forced || len(w.entered)+len(w.left) > 0 {
		w.next(w.entered, w.left, forced)
	}
	clear(w.entered)
	clear(w.left)
	w.entered, w.left = reuse(w.entered), reuse(w.left)
}

func (w *linkedWindow) insert(it item) {
	stamp, ok := w.readKeys(it)
	if !ok {
		return
	}
	p := w.partitions[string(w.key)]
	if p == nil {
		p = w.partition(string(w.key))
	} else if !w.makeRoom(p, stamp) {
		return
	}
	e := &entry{item: item{it.id, it.row.Clone()}, at: w.st.Now(), stamp: stamp, keys: slices.Clone(w.uniqueKeys)}
	w.link(p, e)
	if p.batch != nil {
		w.collect(p)
		return
	}
	w.entered = append(w.entered, e.item)
	if w.views.span > 0 && !w.timer.IsSet() {
		w.st.Set(&w.timer, w.all.Front().at+w.views.span)
	}
}

var errNoStamp = errors.New("the timestamp of ext_timed is null")

// readKeys leaves a row's keys in w, and returns its own time.
func (w *linkedWindow) readKeys(it item) (stamp int64, ok bool) {
	w.item, w.uniqueKeys = it, w.uniqueKeys[:0]
	for i, u := range w.views.unique {
		if w.key, ok = w.st.AppendKey(append(w.key[:0], byte(i)), u.keys); !ok {
			return 0, false
		}
		w.uniqueKeys = append(w.uniqueKeys, string(w.key))
	}
	if w.key, ok = w.st.AppendKey(w.key[:0], w.views.groupBy); !ok || w.views.stampSpan == 0 {
		return 0, ok
	}
	v, ok := w.st.Eval(w.views.stamp)
	if ok && v.IsNull() {
		w.st.Report(errNoStamp)
	}
	return scalar.IntOf(v), !v.IsNull()
}

// makeRoom removes the rows that a new one displaces, or reports false if it is to
// be left out. Each view decides as if it were alone.
func (w *linkedWindow) makeRoom(p *partition, stamp int64) bool {
	v := &w.views
	for i, u := range v.unique {
		if u.first && p.byKey[w.uniqueKeys[i]] != nil {
			return false
		}
	}
	if v.firstOnly && p.entries.Len() > 0 {
		return false
	}
	if v.length > 0 && int64(p.entries.Len()) >= v.length {
		w.unlink(p.entries.Front())
	}
	for v.stampSpan > 0 && p.entries.Len() > 0 && p.entries.Front().stamp <= stamp-v.stampSpan {
		w.unlink(p.entries.Front())
	}
	for _, key := range w.uniqueKeys {
		if e := p.byKey[key]; e != nil {
			w.unlink(e)
		}
	}
	return true
}

func (w *linkedWindow) partition(key string) *partition {
	p := &partition{key: key}
	if len(w.views.unique) > 0 {
		p.byKey = map[string]*entry{}
	}
	if w.views.isBatch() {
		p.batch = &batch{}
		p.timer = flow.Timer{Phase: w.timer.Phase, Fire: func() {
			w.release(p)
			w.flush(w.views.forced)
		}}
	}
	w.partitions[key] = p
	w.inOrder.Push(p, &p.place)
	w.st.Charge(partitionBytes + len(key))
	return p
}

func (w *linkedWindow) freeIfEmpty(p *partition) {
	if p.entries.Len() == 0 && (p.batch == nil || p.isSpent()) {
		delete(w.partitions, p.key)
		p.place.Leave()
		w.st.Charge(-partitionBytes - len(p.key))
	}
}

func (w *linkedWindow) link(p *partition, e *entry) {
	e.partition = p
	w.all.Push(e, &e.inAll)
	p.entries.Push(e, &e.inPartition)
	for _, key := range e.keys {
		p.byKey[key] = e
	}
	if w.looksBack {
		p.sequence = append(p.sequence, e.item)
	}
	if w.byID != nil {
		w.byID[e.id] = e
	}
	w.st.Charge(e.size())
}

func (w *linkedWindow) unlink(e *entry) {
	p := e.partition
	e.inAll.Leave()
	e.inPartition.Leave()
	for _, key := range e.keys {
		delete(p.byKey, key)
	}
	if w.looksBack {
		p.sequence = without(p.sequence, e.id)
	}
	delete(w.byID, e.id)
	w.st.Charge(-e.size())
	if p.batch == nil { // or else it has not entered yet
		w.left = append(w.left, e.item)
	}
}

func (w *linkedWindow) remove(id uint64) {
	if e := w.byID[id]; e != nil {
		w.unlink(e)
		w.freeIfEmpty(e.partition)
	}
}

func (w *linkedWindow) expire() {
	for e := range w.all.All() {
		if due := e.at + w.views.span; due > w.st.Now() {
			w.st.Set(&w.timer, due)
			break
		}
		w.unlink(e)
		w.freeIfEmpty(e.partition)
	}
	w.flush(false)
}

func (w *linkedWindow) rows() iter.Seq[item] {
	return func(yield func(item) bool) {
		for e := range w.all.All() {
			if !yield(e.item) {
				return
			}
		}
	}
}

func (w *linkedWindow) Save(e *flow.Encoder) {
	w.st.SaveTimer(e, &w.timer)
	e.Len(w.inOrder.Len())
	for p := range w.inOrder.All() {
		if e.Text(p.key); p.batch != nil {
			w.saveBatch(e, p.batch)
		}
	}
	e.Len(w.all.Len())
	for held := range w.all.All() {
		held.save(e)
		e.Int(held.at)
	}
}

func (w *linkedWindow) Load(d *flow.Decoder) {
	w.st.LoadTimer(d, &w.timer)
	for range d.Len() {
		if p := w.partition(d.Text()); p.batch != nil {
			w.loadBatch(d, p.batch)
		}
	}
	for range d.Len() {
		e := &entry{item: loadItem(d), at: d.Int()}
		e.stamp, _ = w.readKeys(e.item)
		e.keys = slices.Clone(w.uniqueKeys)
		p := w.partitions[string(w.key)]
		if p == nil {
			d.Fail()
			return
		}
		w.link(p, e)
	}
}

func (it item) save(e *flow.Encoder) {
	e.Uint(it.id)
	e.Row(it.row)
}

func loadItem(d *flow.Decoder) item { return item{d.Uint(), d.Row()} }
