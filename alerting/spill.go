package alerting

import (
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
)

const (
	// patience is how long a delivery may hold others up before it is stored.
	patience = time.Second
	// stall is how long a destination may answer nothing before it counts as
	// holding up the source itself, whose server may be trimming what is unread.
	stall   = 5 * time.Second
	recheck = 250 * time.Millisecond
)

// watch sets the timer for the deliveries that are only in memory.
func (q *destination) watch(now time.Time) {
	if q.parked.Len() > 0 {
		q.wakeBy(now.Add(recheck), now)
	}
	if d := q.held.Front(); d != nil {
		at := d.Received.Add(patience)
		if !at.After(now) {
			at = now.Add(recheck)
		}
		q.wakeBy(at, now)
	}
}

// relieve stores the held deliveries if one has kept others waiting for too long.
func (q *destination) relieve(now time.Time) {
	var checked *intake
	for d := range q.held.All() {
		if now.Sub(d.Received) < patience {
			return
		}
		in := d.receipt.intake
		if in != checked && (in.traits.Interactive || in.crowded() || q.shift.draining.Load()) && q.holdsUp(in, now) {
			q.lagging = true
			q.spill(now)
			return
		}
		checked = in
	}
}

// holdsUp reports whether anyone would gain if the intake did not wait for q.
func (q *destination) holdsUp(in *intake, now time.Time) bool {
	if in.traits.Interactive || q.shift.draining.Load() || q.flying.Len() > 0 && now.Sub(q.progress) >= stall {
		return true
	}
	for _, out := range q.shift.plan().feeds[in.name].outlets {
		if out.anyHost {
			return true
		}
		if other := q.shift.find(destinationKey{outlet: out}); other != q && (other == nil || !other.busy.Load()) {
			return true
		}
	}
	return false
}

// spill stores every held delivery. As it goes by age, each key's are stored in order.
func (q *destination) spill(now time.Time) {
	for d := range q.held.All() {
		if q.persist(d); d.inLine.In(&q.ready) && (d.size > 0 || q.breaker.Open()) {
			q.shelve(d, now)
		}
	}
}

// persist writes d to the Store, or parks it until it can. It leaves d in its place.
func (q *destination) persist(d *delivery) {
	if d.unsafe.In(&q.parked) {
		return
	}
	if q.staysAtSource(d) {
		q.kept.Push(d, &d.unsafe)
		d.leaveWindow()
		return
	}
	data := d.encode()
	if d.size == 0 {
		if err := q.room(len(data)); err != nil {
			q.parked.Push(d, &d.unsafe)
			d.holdUp(err)
			return
		}
	}
	q.write(d, data)
}

// staysAtSource reports whether d must not be stored, where a peer could not get at it.
func (q *destination) staysAtSource(d *delivery) bool {
	return q.shift.cfg.Duty != nil && d.size == 0 && !d.awaited()
}

// unpark stores the parked deliveries that there is now room for.
func (q *destination) unpark() {
	for d := range q.parked.All() {
		data := d.encode()
		if q.fits(len(data)) != nil {
			return
		}
		q.write(d, data)
	}
}

// turnAway refuses a caller's event that needs storing and cannot have it.
// Keeping it as well would multiply it by each time that the caller tries again.
func (q *destination) turnAway(d *delivery) bool {
	if d.size > 0 || !d.awaited() {
		return false
	}
	err := q.room(len(d.encode()))
	if err != nil {
		d.holdUp(err)
	}
	return err != nil
}

// room says why a new record cannot be stored, if it cannot. None may pass a parked one.
func (q *destination) room(size int) error {
	err := q.fits(size)
	if err == nil && q.parked.Len() > 0 {
		return ErrStoreFull
	}
	return err
}

func (q *destination) fits(size int) error {
	s := q.shift
	if err := s.journal.Err(); err != nil {
		return err
	}
	limit, elsewhere := s.cfg.Capacity, s.elsewhere.Load()
	var err error
	switch {
	case s.bytes.Load()+elsewhere.total+int64(size) > limit.StoreBytes:
		err = fmt.Errorf("%w: waiting deliveries have reached store_bytes (%d)", ErrStoreFull, limit.StoreBytes)
	case q.bytes+elsewhere.byDestination[q.destinationKey]+int64(size) > limit.DestinationBytes:
		err = fmt.Errorf("%w: this destination has reached destination_bytes (%d)", ErrStoreFull, limit.DestinationBytes)
	default:
		return nil
	}
	s.log.Error("the store is full; events that need it stay unacknowledged", "sink", q.outlet.sinkName, "error", err)
	return err
}

func (q *destination) write(d *delivery, data []byte) {
	s := q.shift
	if d.size == 0 {
		s.note(Stored, d)
	}
	change := new(journal.Change)
	change.Put(q.table, d.ID, data)
	change.Done = func(err error) {
		q.mu.Lock()
		defer q.mu.Unlock()
		switch {
		case d.write != change:
		case err != nil:
			d.holdUp(err)
		default:
			d.write = nil
			delete(q.resident, d.ID)
			d.release()
		}
	}
	d.unsafe.Leave()
	q.resize(d, int64(len(data)))
	d.write = change
	s.journal.Submit(change)
}

// unstore forgets d's record, which the caller is deleting.
func (q *destination) unstore(d *delivery) { q.resize(d, 0) }

// resize accounts for a new version of d's record, which replaces any not yet committed.
func (q *destination) resize(d *delivery, size int64) {
	if d.write != nil {
		d.write.Cancel()
		d.write = nil
	}
	q.account(min(size, 1)-min(d.size, 1), size-d.size)
	d.size = size
}

func (q *destination) account(records, bytes int64) {
	q.stored, q.bytes = q.stored+records, q.bytes+bytes
	q.shift.bytes.Add(bytes)
	q.shift.waiting.add(records)
}
