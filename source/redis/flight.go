package redis

import (
	"sync"

	"github.com/tocsin/tocsin/source"
)

// flight is the set of entries that were handed out and whose outcome is not yet known.
//
// Only the reader changes the set, and only between requests. If Ack took an entry
// out directly, a page of pending entries that was already on its way would hand
// that entry out again.
type flight struct {
	ids map[string]struct{}
	// term counts the calls to Open. Each message carries it, so that a late outcome
	// from before a standby does not release the same entry's second delivery.
	term uint64

	mu       sync.Mutex
	outcomes []outcome
	spare    []outcome // the reader's, swapped with outcomes
}

type outcome struct {
	id     string
	term   uint64
	failed bool
}

func (f *flight) reset() {
	f.ids = map[string]struct{}{}
	f.term++
}

func (f *flight) empty() bool { return len(f.ids) == 0 }

func (f *flight) has(id string) bool {
	_, ok := f.ids[id]
	return ok
}

// add reports whether id is new.
func (f *flight) add(id string) bool {
	before := len(f.ids)
	f.ids[id] = struct{}{}
	return len(f.ids) > before
}

func (f *flight) remove(id string) { delete(f.ids, id) }

// finish notes outcomes for the reader to land. It alone is safe beside the other methods.
func (f *flight) finish(done []source.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range done {
		f.outcomes = append(f.outcomes, outcome{done[i].ID, done[i].Handle, done[i].Err != nil})
	}
}

// land removes the finished entries, and reports whether any of them failed.
func (f *flight) land() (failures bool) {
	f.mu.Lock()
	f.outcomes, f.spare = f.spare[:0], f.outcomes
	f.mu.Unlock()
	for _, o := range f.spare {
		if o.term == f.term {
			delete(f.ids, o.id)
			failures = failures || o.failed
		}
	}
	return failures
}
