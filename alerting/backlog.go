package alerting

import (
	"math"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/queue"
)

// A ticket stands for a delivery that is not ready to send. There may be
// millions, so it is small and has no pointer for the collector to follow.
type ticket struct {
	id            store.ID
	key           uint64
	due, deadline int64 // Unix nanoseconds
}

// Before orders the backlog.
func (t ticket) Before(other ticket) bool {
	return t.due < other.due || t.due == other.due && t.id.Compare(other.id) < 0
}

func newTicket(d *store.Delivery, key uint64) ticket {
	t := ticket{id: d.ID, key: key, due: nanos(d.Due), deadline: nanos(d.Deadline)}
	if d.Due.IsZero() {
		t.due = nanos(d.Received)
	}
	return t
}

// nanos is UnixNano for times that may lie beyond its range.
func nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

// A backlog is the tickets that wait for nothing but their time.
type backlog struct {
	tickets queue.Heap[ticket]
	overdue []ticket // to be given up, even while the destination is paused
	sweepAt int64    // no ticket's deadline is much earlier; 0 if there is none
	swept   int64

	ahead map[store.ID][]byte // records of tickets that are behind a head

	loaded   int // in the ready list, or on the way there
	loading  bool
	failures int // of loading, in a row
	retryAt  time.Time
}

func (b *backlog) add(t ticket, now time.Time) {
	if t.deadline <= now.UnixNano() {
		b.overdue = append(b.overdue, t)
		return
	}
	b.tickets.Push(t)
	if b.sweepAt == 0 || t.deadline < b.sweepAt {
		b.sweepAt = max(t.deadline, b.swept+int64(time.Second))
	}
}

// sweep finds the overdue tickets. It looks at all, so it runs once a second at most.
func (b *backlog) sweep(now int64) {
	soonest := int64(math.MaxInt64)
	b.tickets.DeleteFunc(func(t ticket) bool {
		if t.deadline > now {
			soonest = min(soonest, t.deadline)
			return false
		}
		b.overdue = append(b.overdue, t)
		return true
	})
	b.swept, b.sweepAt = now, max(soonest, now+int64(time.Second))
}

// shelve swaps d for a ticket.
func (q *destination) shelve(d *delivery, now time.Time) {
	q.leaveReady(d)
	if d.size == 0 || d.write != nil {
		q.resident[d.ID] = d
	}
	t := newTicket(&d.Delivery, d.key)
	if q.breaker.Open() && d.Due.IsZero() {
		t.due = 0 // the untried go first, before those that may reopen the breaker
	}
	q.backlog.add(t, now)
}

// unload returns what was taken from the backlog and is not being sent.
func (q *destination) unload(now time.Time) {
	q.forgetAhead()
	for d := range q.ready.All() {
		if d.loaded {
			q.shelve(d, now)
		}
	}
}

// index takes a delivery that is in q's table already.
func (q *destination) index(d *store.Delivery, size int, now time.Time) {
	q.count++
	q.account(1, int64(size))
	if t := newTicket(d, chainKey(q.outlet, d)); t.key == 0 || !q.queueBehind(t) {
		q.backlog.add(t, now)
		if c := q.chains[t.key]; c != nil {
			c.failing = d.Attempts > 0
		}
	}
}
