package alerting

import (
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// buried remembers which keys have dead letters. A healthy delivery writes
// nothing, so this is how the one that supersedes them knows that it must.
type buried struct {
	mu    sync.Mutex
	byKey map[uint64][]grave // in the order of their deliveries
}

type grave struct {
	delivery store.ID
	at       int64 // Unix nanoseconds
}

func findGrave(graves []grave, id store.ID) (int, bool) {
	return slices.BinarySearchFunc(graves, id, func(g grave, id store.ID) int { return g.delivery.Compare(id) })
}

func (b *buried) add(key uint64, id store.ID, at time.Time) {
	if key == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey == nil {
		b.byKey = map[uint64][]grave{}
	}
	if i, found := findGrave(b.byKey[key], id); found {
		b.byKey[key][i].at = at.UnixNano()
	} else {
		b.byKey[key] = slices.Insert(b.byKey[key], i, grave{id, at.UnixNano()})
	}
}

// takeBefore forgets a key's dead letters up to id, and returns those before it.
func (b *buried) takeBefore(key uint64, id store.ID) []grave {
	b.mu.Lock()
	defer b.mu.Unlock()
	graves := b.byKey[key]
	i, found := findGrave(graves, id)
	rest := graves[i:]
	if found {
		rest = rest[1:]
	}
	b.set(key, rest)
	return graves[:i]
}

// forgetBefore drops the letters that must have been pruned or purged.
func (b *buried) forgetBefore(t time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, graves := range b.byKey {
		b.set(key, slices.DeleteFunc(graves, func(g grave) bool { return g.at < t.UnixNano() }))
	}
}

func (b *buried) set(key uint64, graves []grave) {
	if len(graves) > 0 {
		b.byKey[key] = graves
	} else {
		delete(b.byKey, key)
	}
}

// supersede returns the change that marks the dead letters that d, now
// delivered, has made obsolete. Nearly always there are none, and it returns nil.
func (s *shift) supersede(d *delivery) *journal.Change {
	earlier := s.buried.takeBefore(d.key, d.ID)
	if len(earlier) == 0 {
		return nil
	}
	change := new(journal.Change)
	for _, g := range earlier {
		change.Values = append(change.Values, store.Value{Name: layout.SupersededMark(g.delivery), Data: []byte{1}, For: s.cfg.Capacity.DeadFor})
	}
	return change
}
