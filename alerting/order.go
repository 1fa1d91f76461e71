package alerting

import (
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/store"
)

// A chain keeps the order of one key. It exists while the key has a head: the one
// delivery that may be ready, in the backlog or being sent.
type chain struct {
	behind    []ticket
	delivered store.ID // the latest
	// failing says that the head waits for a retry, and so for who knows how long.
	failing bool
}

func (c *chain) isFailing() bool { return c != nil && c.failing }

func (c *chain) noteDelivered(id store.ID) {
	if !c.hasDeliveredAfter(id) {
		c.delivered = id
	}
}

func (c *chain) hasDeliveredAfter(id store.ID) bool { return c != nil && c.delivered.Compare(id) > 0 }

// queueBehind puts t in its key's chain, or reports false if t is the head.
func (q *destination) queueBehind(t ticket) bool {
	c := q.chains[t.key]
	if c == nil {
		q.chains[t.key] = new(chain)
		return false
	}
	c.behind = append(c.behind, t)
	return true
}

// blockChain stores what waits behind a head that has failed.
func (q *destination) blockChain(key uint64) {
	c := q.chains[key]
	if c == nil || c.failing {
		return
	}
	c.failing = true
	for _, t := range c.behind {
		if d := q.resident[t.id]; d != nil && d.size == 0 {
			q.persist(d)
		}
	}
}

func (q *destination) nextIsStored(key uint64) bool {
	c := q.chains[key]
	if len(c.behind) == 0 {
		return false
	}
	d := q.resident[c.behind[0].id]
	return d == nil || d.size > 0
}

// advance gives a key its next head, once the last has left.
func (q *destination) advance(key uint64, now time.Time) {
	c := q.chains[key]
	if c == nil {
		return
	}
	if len(c.behind) == 0 {
		delete(q.chains, key)
		return
	}
	t := c.behind[0]
	c.behind, c.failing = c.behind[1:], false
	if d := q.resident[t.id]; d != nil && d.size == 0 {
		delete(q.resident, t.id)
		q.ready.Push(d, &d.inLine)
	} else {
		q.backlog.add(t, now)
	}
}

// buried remembers which keys have dead letters. A healthy delivery writes
// nothing, so this is how the one that supersedes them knows that it must.
type buried struct {
	mu    sync.Mutex
	byKey map[uint64][]store.ID
}

func (b *buried) add(key uint64, id store.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byKey == nil {
		b.byKey = map[uint64][]store.ID{}
	}
	b.byKey[key] = append(b.byKey[key], id)
}

// takeBefore forgets a key's dead letters up to id, and returns those before it.
func (b *buried) takeBefore(key uint64, id store.ID) (earlier []store.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(key, func(other store.ID) bool {
		if other.Compare(id) < 0 {
			earlier = append(earlier, other)
		}
		return other.Compare(id) <= 0
	})
	return earlier
}

// forgetOne drops a delivery whose dead letter has been pruned.
func (b *buried) forgetOne(key uint64, id store.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(key, func(other store.ID) bool { return other == id })
}

func (b *buried) forget(key uint64, del func(store.ID) bool) {
	ids, ok := b.byKey[key]
	if !ok {
		return
	}
	if ids = slices.DeleteFunc(ids, del); len(ids) > 0 {
		b.byKey[key] = ids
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
	for _, id := range earlier {
		change.Values = append(change.Values, store.Value{Name: store.SupersededMark(id), Data: []byte{1}, For: s.cfg.Capacity.DeadFor})
	}
	return change
}
