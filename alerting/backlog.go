package alerting

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/queue"
)

const (
	loadPage  = 256  // deliveries that one destination reads from the Store at once
	maxLoaded = 4096 // for all destinations, beyond which each gets one at a time
	// maxPending stops the loading while the Store cannot take what comes of it.
	maxPending = 128 << 20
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

// refill brings due tickets to the ready list, or sets the timer for when it can.
func (q *destination) refill(now time.Time) {
	s, b := q.shift, &q.backlog
	if b.tickets.Len()+len(b.overdue)+b.loaded == 0 {
		return
	}
	if !s.retrying.Load() || !s.leased(now) {
		if b.loaded > 0 {
			q.unload(now)
		}
		q.wakeBy(now.Add(patience), now)
		return
	}
	if b.tickets.Len() > 0 {
		if b.sweepAt <= now.UnixNano() {
			b.sweep(now.UnixNano())
		}
		q.wakeBy(time.Unix(0, b.sweepAt), now)
	}
	for !b.loading {
		if now.Before(b.retryAt) || s.journal.PendingBytes() > maxPending {
			q.wakeBy(now.Add(recheck), now)
			return
		}
		tickets := q.dueTickets(now)
		if len(tickets) == 0 {
			return
		}
		q.fetch(tickets, now)
	}
}

// dueTickets takes the tickets to load next.
func (q *destination) dueTickets(now time.Time) (tickets []ticket) {
	b := &q.backlog
	page := int64(loadPage)
	if q.bytes > 0 {
		page = max(1, min(page, store.PageBytes*q.stored/q.bytes))
	}
	switch {
	case len(b.overdue) > 0:
		n := min(len(b.overdue), int(page))
		if tickets, b.overdue = b.overdue[:n:n], b.overdue[n:]; len(b.overdue) == 0 {
			b.overdue = nil
		}
	case b.tickets.Len() == 0:
	case q.breaker.Open():
		if !q.breaker.Allows(now) {
			q.wakeBy(q.breaker.NextProbe(), now)
		} else if q.ready.Len() == 0 {
			tickets = append(tickets, b.tickets.Pop()) // a probe goes whether it is due or not
		}
	default:
		page = max(1, min(page, (maxLoaded-q.shift.loaded.Load())/4))
		for int64(b.loaded) <= page/2 && int64(len(tickets)) < page && b.tickets.Len() > 0 {
			if due := b.tickets.Peek().due; due > now.UnixNano() {
				q.wakeBy(time.Unix(0, due), now)
				break
			}
			tickets = append(tickets, b.tickets.Pop())
		}
	}
	return tickets
}

// fetch readies the resident deliveries and starts loading the others.
func (q *destination) fetch(tickets []ticket, now time.Time) {
	var absent []ticket
	for _, t := range tickets {
		if d := q.resident[t.id]; d != nil {
			delete(q.resident, t.id)
			q.unshelve(d, now)
		} else {
			absent = append(absent, t)
		}
	}
	if len(absent) > 0 {
		q.backlog.loading = true
		q.countLoaded(len(absent))
		q.shift.spawn(q.shift.ctx, func(ctx context.Context) error {
			q.load(ctx, absent)
			return nil
		})
	}
}

func (q *destination) load(ctx context.Context, tickets []ticket) {
	s := q.shift
	deliveries, err := q.read(ctx, tickets)

	q.mu.Lock()
	defer q.mu.Unlock()
	now, b := time.Now(), &q.backlog
	b.loading = false
	q.countLoaded(-len(tickets))
	switch {
	case ctx.Err() != nil:
		return
	case err != nil:
		s.retryingStore(err)
		b.failures++
		b.retryAt = now.Add(backoff.Reconnect().After(b.failures))
		for _, t := range tickets {
			b.add(t, now)
		}
	default:
		b.failures = 0
		for i, d := range deliveries {
			if d == nil {
				q.vanished(tickets[i], now)
			} else {
				q.unshelve(d, now)
			}
		}
	}
	q.kick(now)
}

// read returns the delivery for each ticket, or nil. It needs no lock.
func (q *destination) read(ctx context.Context, tickets []ticket) ([]*delivery, error) {
	ids := make([]store.ID, len(tickets))
	for i, t := range tickets {
		ids[i] = t.id
	}
	records, err := q.shift.cfg.Store.Get(ctx, q.table, ids)
	if err != nil {
		return nil, err
	}
	r := router{plan: q.shift.plan}
	deliveries := make([]*delivery, len(tickets))
	for i, data := range records {
		if data == nil {
			continue
		}
		var d *delivery
		if stored, err := store.DecodeDelivery(data); err != nil {
			d = damaged(store.Record{ID: ids[i], Data: data}, err)
		} else {
			d = r.restore(stored)
		}
		d.ID, d.to, d.key, d.size = ids[i], q, tickets[i].key, int64(len(data))
		deliveries[i] = d
	}
	return deliveries, nil
}

// damaged wraps a record that cannot be decoded, so that a dead letter keeps its bytes.
func damaged(r store.Record, cause error) *delivery {
	d := &delivery{Delivery: store.Delivery{ID: r.ID, Data: r.Data}}
	d.giveUp(store.Unreadable, fmt.Errorf("stored delivery: %w", cause))
	return d
}

var errSuperseded = errors.New("a later delivery of its key has been made; force the replay to send it anyway")

// unshelve makes d ready, unless there is a reason to give it up or to wait.
func (q *destination) unshelve(d *delivery, now time.Time) {
	switch {
	case d.reason != "":
		q.bury(d, now)
	case !now.Before(d.Deadline):
		q.expire(d, now)
	case d.Replayed && !d.Forced && q.chains[d.key].hasDeliveredAfter(d.ID):
		d.giveUp(store.Superseded, errSuperseded)
		q.bury(d, now)
	case q.breaker.Open() && q.ready.Len() > 0:
		q.shelve(d, now)
	default:
		d.loaded = true
		q.countLoaded(1)
		q.ready.Push(d, &d.inLine)
	}
}

// vanished writes off a record that the Store no longer has.
func (q *destination) vanished(t ticket, now time.Time) {
	q.count--
	q.account(-1, -q.bytes/q.stored) // its size went with it
	q.advance(t.key, now)
	// If another replica has taken the queue over, a commit will say so.
	q.shift.suspect(t.id, q.table)
}

func (q *destination) countLoaded(n int) {
	q.backlog.loaded += n
	q.shift.loaded.Add(int64(n))
}
