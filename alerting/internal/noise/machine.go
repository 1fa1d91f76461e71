// Package noise is the memory of the rules that throttle, digest or resolve.
//
// It is deterministic: the same inputs at the same times give the same state, which
// is how the engine recovers it from a log.
package noise

import (
	"container/heap"
	"slices"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/queue"
)

// A Rule is the settings of one rule. A zero duration switches its part off.
type Rule struct {
	ThrottlePer   time.Duration
	ThrottleLimit int

	DigestFor                time.Duration
	DigestSamples, DigestMax int

	ResolveWithin time.Duration
	// DedupeFor is for a rule that resolves. Its keys are kept here and not in the
	// Store, so that trouble that has been resolved is news when it comes again.
	DedupeFor time.Duration
}

// Settings are all that decides what a [Machine] does.
type Settings struct {
	// Rules are by the name of the stream that their notifications go to.
	Rules map[string]Rule
	// MaxBytes bounds the memory. Past it, the rule that holds most lets go of its oldest keys.
	MaxBytes int64
}

// An Outcome is something that happened other than a notification.
type Outcome uint8

// The outcomes.
const (
	Duplicate Outcome = iota
	Throttled
	Digested
	Forgotten // a key, for want of room
)

// A Machine is a [condition.Machine] whose inputs are encoded [Input] values.
type Machine struct {
	// Note is told of each outcome.
	Note func(Outcome)
	// Abandoned counts, by rule, the open keys that Upgrade dropped, which will not be resolved.
	Abandoned map[string]int

	want     Settings // from Upgrade on
	settings Settings
	entries  map[entryID]*entry
	timers   timers
	bytes    int64
	shares   map[string]*share // by rule
	clock    uint64            // counts the changes of entries
}

// A share is the entries of one rule, the longest unchanged first.
type share struct {
	entries queue.List[entry]
	bytes   int64
}

type entryID struct{ Rule, Key string }

// New returns a machine that remembers nothing.
func New(s Settings) *Machine {
	return &Machine{Note: func(Outcome) {}, want: s, settings: s, entries: map[entryID]*entry{}, shares: map[string]*share{}}
}

// Apply implements [condition.Machine].
func (m *Machine) Apply(now time.Time, rule string, data []byte, emit condition.Emit) error {
	in, err := decodeInput(data)
	if err != nil {
		return err
	}
	if err := m.Advance(now, emit); err != nil {
		return err
	}
	id := entryID{rule, in.Key}
	e := m.entries[id]
	switch {
	case in.Kind == Flush:
		for _, e := range m.timers.sorted() {
			if e.Latest != nil {
				m.release(e, now, emit)
				m.reschedule(e, now)
			}
		}
		return nil
	case in.Kind == Alone:
		emit(rule, alert{count: 1, first: now, last: now}.attachTo(in.Event, in.Headers))
		return nil
	case in.Kind == Trigger:
		if e == nil {
			e = &entry{ID: id, index: -1}
		}
		m.trigger(e, in, now, emit)
	case e == nil:
		return nil
	default:
		m.resolve(e, in.Event, now, emit)
	}
	m.reschedule(e, now)
	for m.bytes > m.settings.MaxBytes && len(m.timers) > 0 {
		m.Note(Forgotten)
		m.evict(m.leastNeeded(), now, emit)
	}
	return nil
}

// Advance implements [condition.Machine]. What came due while nothing ran is
// sent once, and its next period counts from now.
func (m *Machine) Advance(now time.Time, emit condition.Emit) error {
	for len(m.timers) > 0 && !m.timers[0].due.After(now) {
		e := m.timers[0]
		if e.Latest != nil {
			m.release(e, now, emit)
		}
		m.reschedule(e, now)
	}
	return nil
}

// Next implements [condition.Machine].
func (m *Machine) Next() (time.Time, bool) {
	if len(m.timers) == 0 {
		return time.Time{}, false
	}
	return m.timers[0].due, true
}

// Upgrade implements [condition.Machine]. Periods that have begun run their course,
// but a rule that is gone, or no longer holds events back, lets go of them.
func (m *Machine) Upgrade(now time.Time, emit condition.Emit) error {
	changed := slices.DeleteFunc(slices.Clone(m.timers), func(e *entry) bool {
		is, kept := m.want.Rules[e.ID.Rule]
		return kept && is == m.settings.Rules[e.ID.Rule]
	})
	m.Abandoned = map[string]int{}
	for _, e := range changed.sorted() {
		was := m.settings.Rules[e.ID.Rule]
		if len(e.Open) > 0 && e.OpenUntil.After(now) && m.want.Rules[e.ID.Rule].ResolveWithin == 0 {
			m.Abandoned[e.ID.Rule]++
		}
		switch is, kept := m.want.Rules[e.ID.Rule]; {
		case !kept:
			m.evict(e, now, emit)
		case e.Latest != nil && (was.DigestFor > 0 != (is.DigestFor > 0) || was.ThrottlePer > 0 != (is.ThrottlePer > 0)):
			m.release(e, now, emit)
			m.reschedule(e, now)
		case is.DedupeFor < was.DedupeFor: // so that new keys still come last in Seen
			for i := range e.Seen {
				e.Seen[i].Until = e.Seen[i].Until.Add(is.DedupeFor - was.DedupeFor)
			}
			m.reschedule(e, now)
		}
	}
	m.settings = m.want
	return nil
}

// leastNeeded picks from the largest share, so that one rule cannot crowd out the others.
func (m *Machine) leastNeeded() *entry {
	var name string
	var largest *share
	for rule, s := range m.shares {
		if largest == nil || s.bytes > largest.bytes || s.bytes == largest.bytes && rule < name {
			name, largest = rule, s
		}
	}
	return largest.entries.Front()
}

func (m *Machine) evict(e *entry, now time.Time, emit condition.Emit) {
	if e.Latest != nil {
		m.release(e, now, emit)
	}
	m.remove(e)
}

// reschedule files e under when it next needs attention, or drops it if it holds nothing.
func (m *Machine) reschedule(e *entry, now time.Time) {
	e.forgetPast(now)
	if e.due = e.nextDue(); e.Latest == nil && !e.due.After(now) {
		m.remove(e)
		return
	}
	m.file(e)
}

func (m *Machine) file(e *entry) {
	size := e.measure()
	s := m.shares[e.ID.Rule]
	if s == nil {
		s = new(share)
		m.shares[e.ID.Rule] = s
	}
	s.entries.Push(e, &e.inShare)
	m.clock++
	m.bytes, s.bytes, e.size, e.Changed = m.bytes+size-e.size, s.bytes+size-e.size, size, m.clock
	if e.index >= 0 {
		heap.Fix(&m.timers, e.index)
		return
	}
	m.entries[e.ID] = e
	heap.Push(&m.timers, e)
}

func (m *Machine) remove(e *entry) {
	if e.index >= 0 {
		heap.Remove(&m.timers, e.index)
		delete(m.entries, e.ID)
		e.inShare.Leave()
		m.bytes -= e.size
		m.shares[e.ID.Rule].bytes -= e.size
	}
}
