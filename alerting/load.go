package alerting

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

const (
	loadPage  = 256  // deliveries that one destination reads from the Store at once
	maxLoaded = 4096 // for all destinations, beyond which each gets one at a time
	// maxPending stops the loading while the Store cannot take what comes of it.
	maxPending = 128 << 20
)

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

// page returns how many of q's records make a read of a fair size.
func (q *destination) page() int64 {
	if q.bytes <= 0 {
		return loadPage
	}
	return max(1, min(loadPage, store.PageBytes*q.stored/q.bytes))
}

// sharedPage is page for records that stay in memory, where all destinations have one limit.
func (q *destination) sharedPage() int64 {
	return max(1, min(q.page(), (maxLoaded-q.shift.loaded.Load())/4))
}

// dueTickets takes the tickets to load next.
func (q *destination) dueTickets(now time.Time) (tickets []ticket) {
	b := &q.backlog
	switch {
	case len(b.overdue) > 0:
		n := min(len(b.overdue), int(q.page()))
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
		page := q.sharedPage()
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
		t := q.planTrip(absent)
		q.backlog.loading = true
		q.countLoaded(len(absent))
		q.shift.spawn(q.shift.ctx, func(ctx context.Context) error {
			q.load(ctx, absent, t)
			return nil
		})
	}
}

func (q *destination) load(ctx context.Context, tickets []ticket, t trip) {
	s := q.shift
	deliveries, err := q.read(ctx, tickets, t)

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
		if !q.breaker.Open() {
			q.keepAhead(t.records)
		}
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

// read returns the delivery for each ticket, or nil, and leaves in t only the
// records that were read ahead. It needs no lock.
func (q *destination) read(ctx context.Context, tickets []ticket, t trip) ([]*delivery, error) {
	if err := t.complete(ctx, q.shift.cfg.Store, q.table); err != nil {
		return nil, err
	}
	r := router{plan: q.shift.plan()}
	deliveries := make([]*delivery, len(tickets))
	for i, ticket := range tickets {
		data := t.records[ticket.id]
		if data == nil {
			continue
		}
		delete(t.records, ticket.id)
		var d *delivery
		if stored, err := layout.DecodeDelivery(data); err != nil {
			d = damaged(store.Record{ID: ticket.id, Data: data}, err)
		} else {
			d = r.restore(stored)
		}
		d.ID, d.to, d.key, d.size = ticket.id, q, ticket.key, int64(len(data))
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
