package noise

import (
	"bytes"
	"slices"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/queue"
)

const (
	maxQuoted = 1 << 20 // bytes of other events in one notification
	maxRoutes = 100     // that one key's resolve goes to
)

// An entry is what one rule remembers of one key. Its exported fields are stored.
type entry struct {
	ID entryID

	// The events since the last notification.
	Count       int
	First, Last time.Time
	Samples     [][]byte
	Latest      *notified // nil unless a notification is owed

	Until time.Time // the end of the throttle's period or the digest's
	Sent  int       // in that period

	Open      []notified
	OpenUntil time.Time

	Seen   []seen // oldest first
	isSeen map[uint64]struct{}

	Changed uint64 // by the machine's count
	inShare queue.Link[entry]

	due   time.Time
	index int // in the timers, or -1
	size  int64
}

// notified is an event, and a hash of the addresses that it renders.
type notified struct {
	Route   uint64
	Event   []byte
	Headers event.Fields
}

func (n *notified) size() int {
	size := len(n.Event)
	for _, h := range n.Headers {
		size += 32 + len(h.Name) + len(h.Value)
	}
	return size
}

type seen struct {
	Twin  uint64
	Until time.Time
}

func (m *Machine) trigger(e *entry, in Input, now time.Time, emit condition.Emit) {
	r := m.settings.Rules[e.ID.Rule]
	if e.forgetPast(now); r.DedupeFor > 0 && in.Twin != 0 && !e.see(in.Twin, now.Add(r.DedupeFor)) {
		m.Note(Duplicate)
		return
	}
	if e.Count++; e.Count == 1 {
		e.First = now
	}
	e.Last, e.Latest = now, &notified{in.Route, bytes.Clone(in.Event), in.Headers}
	switch {
	case r.DigestFor > 0:
		m.Note(Digested)
		if e.Count == 1 {
			e.Until = now.Add(r.DigestFor)
		}
		if len(e.Samples) < r.DigestSamples && totalLength(e.Samples)+len(in.Event) <= maxQuoted && canNest(in.Event) {
			e.Samples = append(e.Samples, e.Latest.Event)
		}
		if e.Count == r.DigestMax {
			m.release(e, now, emit)
		}
	case r.ThrottlePer > 0 && now.Before(e.Until) && e.Sent >= r.ThrottleLimit:
		m.Note(Throttled)
	default:
		m.notify(e, e.Count-1, now, emit)
	}
}

// release sends the notification that was held back.
func (m *Machine) release(e *entry, now time.Time, emit condition.Emit) {
	m.notify(e, e.Count, now, emit)
}

func (m *Machine) notify(e *entry, heldBack int, now time.Time, emit condition.Emit) {
	r := m.settings.Rules[e.ID.Rule]
	emit(e.ID.Rule, alert{key: e.ID.Key, count: e.Count, heldBack: heldBack, first: e.First, last: e.Last, samples: e.Samples}.attachTo(e.Latest.Event, e.Latest.Headers))
	switch {
	case r.ThrottlePer == 0:
		e.Until = time.Time{}
	case now.Before(e.Until):
		e.Sent++
	default:
		e.Until, e.Sent = now.Add(r.ThrottlePer), 1
	}
	if r.ResolveWithin > 0 {
		e.Open = slices.DeleteFunc(e.Open, func(n notified) bool { return n.Route == e.Latest.Route })
		e.Open = append(slices.Delete(e.Open, 0, max(0, len(e.Open)+1-maxRoutes)), *e.Latest)
		e.OpenUntil = now.Add(r.ResolveWithin)
	}
	e.Count, e.Samples, e.Latest = 0, nil, nil
}

func (m *Machine) resolve(e *entry, by []byte, now time.Time, emit condition.Emit) {
	if e.forgetPast(now); e.Latest != nil && m.settings.Rules[e.ID.Rule].DigestFor > 0 {
		m.release(e, now, emit)
	}
	if len(by) > maxQuoted || !canNest(by) {
		by = []byte("null")
	}
	for _, n := range e.Open {
		emit(e.ID.Rule, alert{key: e.ID.Key, count: 1, heldBack: e.Count, first: now, last: now, resolvedBy: by}.attachTo(n.Event, n.Headers))
	}
	// What the throttle holds is stale now, and sending it would reopen the trouble.
	e.Count, e.Latest, e.Open, e.OpenUntil, e.Seen, e.isSeen = 0, nil, nil, time.Time{}, nil, nil
}

// see reports whether twin is new.
func (e *entry) see(twin uint64, until time.Time) bool {
	if _, ok := e.isSeen[twin]; ok {
		return false
	}
	if e.isSeen == nil {
		e.isSeen = map[uint64]struct{}{}
	}
	e.isSeen[twin], e.Seen = struct{}{}, append(e.Seen, seen{twin, until})
	return true
}

func (e *entry) forgetPast(now time.Time) {
	for len(e.Seen) > 0 && !e.Seen[0].Until.After(now) {
		delete(e.isSeen, e.Seen[0].Twin)
		e.Seen = e.Seen[1:]
	}
	if !e.OpenUntil.After(now) {
		e.Open = nil
	}
}

// nextDue returns when a notification is owed, or else when all can be forgotten.
func (e *entry) nextDue() time.Time {
	if e.Latest != nil {
		return e.Until
	}
	ends := []time.Time{e.Until, e.OpenUntil}
	if len(e.Seen) > 0 {
		ends = append(ends, e.Seen[len(e.Seen)-1].Until)
	}
	return slices.MaxFunc(ends, time.Time.Compare)
}

// measure estimates e's memory.
func (e *entry) measure() int64 {
	size := 400 + len(e.ID.Key) + totalLength(e.Samples) + 64*len(e.Seen)
	if e.Latest != nil {
		size += e.Latest.size()
	}
	for _, n := range e.Open {
		size += 32 + n.size()
	}
	return int64(size)
}

func totalLength(events [][]byte) (n int) {
	for _, e := range events {
		n += len(e)
	}
	return n
}
