package alerting

import (
	"time"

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
	q.forgetAhead()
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
	return d == nil || d.size > 0 && d.write == nil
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
