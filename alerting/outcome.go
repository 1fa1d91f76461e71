package alerting

import (
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
)

// longestPause keeps a mistaken Retry-After from stopping a destination for good.
const longestPause = time.Hour

// finish takes the outcome of an attempt, and returns the worker's next delivery, if any.
func (q *destination) finish(d *delivery, err error) *delivery {
	s := q.shift
	defer s.sending.add(-1)
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	d.inLine.Leave()
	q.progress, q.used = now, now
	switch {
	case err == nil:
		s.noteAttempt(d, nil, now)
		q.answered(d, now)
		q.delivered(d, now)
	case s.ctx.Err() != nil: // cut short by the shift, which says nothing of the destination
	case sink.IsPermanent(err):
		s.noteAttempt(d, err, now)
		q.answered(d, now)
		d.Attempts++
		d.giveUp(store.Refused, err)
		q.bury(d, now)
	default:
		s.noteAttempt(d, err, now)
		q.failed(d, err, now)
	}
	next := q.pump(now)
	if err == nil && next == nil && q.ready.Len() == 0 && !q.backlog.loading {
		q.lagging = false
	}
	return next
}

func (q *destination) answered(d *delivery, now time.Time) {
	wasOpen := q.breaker.Open()
	if q.breaker.Answered(now); wasOpen && !q.breaker.Open() {
		q.shift.log.Info("the destination is back", about(d), "waiting", q.count-1)
	}
}

func (q *destination) delivered(d *delivery, now time.Time) {
	var change *journal.Change
	if d.key != 0 {
		q.chains[d.key].noteDelivered(d.ID)
		change = q.shift.supersede(d)
	}
	if change == nil {
		d.release()
	}
	q.remove(d, change, now)
}

func (q *destination) failed(d *delivery, err error, now time.Time) {
	// An outage is the destination's fault, and costs its deliveries no attempts.
	wasOpen := q.breaker.Open()
	spent := !wasOpen && !d.probe
	wait, asked := sink.RetryDelay(err)
	if asked {
		wait = min(wait, longestPause)
		q.breaker.Pause(wait, now)
	} else {
		q.breaker.Failed(d.ID, now)
	}
	q.lastError = err
	d.setError(err)
	if spent {
		if d.Attempts++; !asked {
			wait = d.action.retryWait.After(d.Attempts)
		}
		q.shift.log.Warn("a delivery failed", about(d), "attempt", d.Attempts, "error", err)
	}
	d.Due = now.Add(wait)
	opened := !wasOpen && q.breaker.Open()
	if opened {
		q.shift.log.Warn("the destination is paused; its deliveries wait in the store", about(d), "error", err)
	}

	switch {
	case spent && d.action.attempts > 0 && d.Attempts >= d.action.attempts:
		d.reason = store.Exhausted
		q.bury(d, now)
	case q.turnAway(d):
		q.remove(d, nil, now)
	default:
		if spent || d.size == 0 {
			q.persist(d)
		}
		q.shelve(d, now)
		q.blockChain(d.key)
	}
	if opened {
		q.spill(now)
		q.unload(now)
	}
}

// bury makes d, which has its reason, a dead letter.
func (q *destination) bury(d *delivery, now time.Time) {
	if q.shift.cannotBury(d) {
		q.remove(d, nil, now)
		return
	}
	q.shift.noteDead(d)
	q.remove(d, &journal.Change{Batch: q.shift.deadLetter(d, now)}, now)
}

// remove ends d's time here. If there is a change, d's message waits for it.
func (q *destination) remove(d *delivery, change *journal.Change, now time.Time) {
	q.leaveReady(d)
	d.unsafe.Leave()
	q.count--
	// After a crash a record that is still there is sent again. What follows it
	// must then be sent again too or not at all, or the key would end on the older.
	// Plain deletes are committed in order, so one of those may follow at once.
	awaitCommit := d.key != 0 && d.size > 0 && (change != nil || !q.nextIsStored(d.key))
	d.Data, d.Headers, d.note = nil, nil, sink.Notification{} // the commit may be long in coming
	if d.size > 0 {
		if change == nil {
			change = new(journal.Change)
		}
		change.Delete(q.table, d.ID)
		q.unstore(d)
	}
	if change != nil {
		change.Done = func(err error) {
			q.mu.Lock()
			defer q.mu.Unlock()
			if err != nil {
				d.holdUp(err)
				return
			}
			if d.release(); awaitCommit {
				now := time.Now()
				q.advance(d.key, now)
				q.kick(now)
			}
		}
		q.shift.journal.Submit(change)
	}
	if !awaitCommit {
		q.advance(d.key, now)
	}
}
