package alerting

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/tocsin/tocsin/alerting/internal/breaker"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/queue"
)

// A destination queues, paces and retries the deliveries to one place, so that
// its troubles are no other's.
//
// Each delivery has a place and, independently, a degree of safety. Its place is
// the ready list, a worker, or a ticket in the backlog or behind its key's head.
// It is held, with its message unacknowledged; parked, which is held against its
// will for want of room; kept, which is held for a peer's sake; or in the Store.
//
// Methods expect mu to be held, except finish, wake and load, which take it.
type destination struct {
	destinationKey
	shift *shift
	table string
	// busy is set while more events would not get deliveries here any sooner.
	busy atomic.Bool

	mu      sync.Mutex
	retired bool
	count   int // deliveries, wherever they are
	used    time.Time

	ready   queue.List[delivery]
	flying  queue.List[delivery] // being sent
	backlog backlog
	chains  map[uint64]*chain

	held, parked, kept queue.List[delivery] // oldest first
	// resident has the deliveries with a ticket that the Store could not yet give back.
	resident      map[store.ID]*delivery
	stored, bytes int64
	// lagging is set from when deliveries were stored for slowness until they are caught up with.
	lagging  bool
	progress time.Time // when an attempt last ended, or the first began

	breaker   breaker.Breaker
	lastError error
	limiter   *rate.Limiter
	timer     *time.Timer
	wakeAt    time.Time
}

func newDestination(s *shift, key destinationKey) *destination {
	limits := key.outlet.limits
	q := &destination{
		destinationKey: key, shift: s, used: time.Now(),
		table:    s.tableOf(key),
		chains:   map[uint64]*chain{},
		resident: map[store.ID]*delivery{},
		breaker:  breaker.Breaker{After: limits.BreakAfter},
	}
	if limits.Rate > 0 {
		q.limiter = rate.NewLimiter(rate.Limit(limits.Rate), limits.Burst)
	}
	return q
}

// accept takes a delivery that an event has just caused.
func (q *destination) accept(d *delivery, now time.Time) {
	d.to, d.key, q.used = q, chainKey(q.outlet, &d.Delivery), now
	c := q.chains[d.key]
	paused := q.breaker.Open() && (c != nil || q.ready.Len() > 0 || !q.breaker.Allows(now)) // else d is the probe
	divert := paused || q.lagging && q.holdsUp(d.receipt.intake, now)
	mustStore := divert || c.isFailing()
	if mustStore && q.turnAway(d) {
		return
	}
	if divert {
		q.spill(now)
	}
	q.count++
	if q.held.Push(d, &d.unsafe); mustStore {
		q.persist(d)
	}
	switch {
	case d.key != 0 && q.queueBehind(newTicket(&d.Delivery, d.key)):
		q.resident[d.ID] = d
	case paused:
		// The newest is the best probe, since those that wait may be at fault themselves.
		q.unload(now)
		q.unshelve(d, now)
	case divert && d.size > 0:
		q.shelve(d, now)
	default:
		q.ready.Push(d, &d.inLine)
	}
}

// kick starts whatever can start.
func (q *destination) kick(now time.Time) {
	if d := q.pump(now); d != nil {
		q.shift.assign(d)
	}
}

// pump is kick for a worker, which gets the first delivery for itself.
func (q *destination) pump(now time.Time) (first *delivery) {
	if q.shift.ctx.Err() != nil {
		if q.timer != nil {
			q.timer.Stop()
		}
		return nil
	}
	for {
		q.refill(now)
		d, more := q.next(now)
		if !more {
			break
		}
		if first == nil {
			first = d
		} else if d != nil {
			q.shift.assign(d)
		}
	}
	q.watch(now)
	q.busy.Store(q.ready.Len() > 0 || q.held.Len() > q.flying.Len() || q.lagging || q.breaker.Open())
	return first
}

// next takes the front of the ready list, if its time has come. It returns the
// delivery unless that had to be given up.
func (q *destination) next(now time.Time) (d *delivery, taken bool) {
	if d = q.ready.Front(); d == nil || q.flying.Len() >= q.outlet.limits.Concurrency {
		return nil, false
	}
	if !now.Before(d.Deadline) {
		q.expire(d, now)
		return nil, true
	}
	if !q.breaker.Allows(now) {
		q.wakeBy(q.breaker.NextProbe(), now)
		return nil, false
	}
	if q.limiter != nil && !q.limiter.AllowN(now, 1) {
		seconds := min((1-q.limiter.TokensAt(now))/q.outlet.limits.Rate, time.Hour.Seconds())
		q.wakeBy(now.Add(time.Duration(seconds*float64(time.Second))+time.Microsecond), now)
		return nil, false
	}
	q.leaveReady(d)
	if q.flying.Push(d, &d.inLine); q.flying.Len() == 1 {
		q.progress = now
	}
	q.shift.sending.add(1)
	d.probe, d.began = q.breaker.Start(now), now
	return d, true
}

func (q *destination) leaveReady(d *delivery) {
	d.inLine.Leave()
	if d.loaded {
		d.loaded = false
		q.countLoaded(-1)
	}
}

var errTooLate = errors.New("its time ran out")

func (q *destination) expire(d *delivery, now time.Time) {
	d.reason = store.Expired
	if q.breaker.Open() {
		d.setError(q.lastError) // probes are not written down
	} else if d.Error == "" {
		d.setError(errTooLate)
	}
	q.bury(d, now)
}

// wakeBy has wake called no later than at.
func (q *destination) wakeBy(at, now time.Time) {
	if !q.wakeAt.IsZero() && !at.Before(q.wakeAt) {
		return
	}
	if q.wakeAt = at; q.timer == nil {
		q.timer = time.AfterFunc(at.Sub(now), q.wake)
	} else {
		q.timer.Reset(at.Sub(now))
	}
}

// wake does what only the passing of time calls for.
func (q *destination) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.wakeAt = time.Time{}
	if q.shift.ctx.Err() == nil {
		q.unpark()
		q.relieve(now)
	}
	q.kick(now)
}

// unused reports whether forgetting q would forget nothing, not even a limit.
func (q *destination) unused(now time.Time) bool {
	return q.count == 0 && len(q.chains) == 0 && now.Sub(q.used) > time.Minute && q.breaker.Allows(now) &&
		(q.limiter == nil || q.limiter.TokensAt(now) >= float64(q.limiter.Burst()))
}

// about names d in the log. A URL's path and query are left out, as they may be secret.
func about(d *delivery) slog.Attr {
	d.nameDestination()
	return slog.Group("", "rule", d.Rule, "destination", d.Destination, "event", d.EventID)
}
