package cep

import (
	"fmt"
	"time"

	"github.com/tocsin/tocsin/condition"
)

// A Machine runs a [Program]. It is a [condition.Machine].
type Machine struct {
	program *Program
	net     *network
	// restored is set while the network is that of a snapshot.
	restored bool
	// overdue are errors of timers that an event set off. They are not that event's,
	// so they wait for Advance, which is due from overdueAt.
	overdue   failures
	overdueAt int64
	// snapshotBytes is the size of the last snapshot, so that the next need not grow by steps.
	snapshotBytes int
}

// Apply advances to now and takes in an event.
func (m *Machine) Apply(now time.Time, stream string, data []byte, emit condition.Emit) error {
	if err := m.ensureStarted(now, emit); err != nil {
		return err
	}
	n, at := m.net, now.UnixMilli()
	s := n.streams[stream]
	if s != nil && (!s.read || s.window != nil) {
		s = nil
	}
	n.emit = emit
	for _, line := range n.timelines {
		if line.started && (s == nil || line != s.timeline || !line.ofEvents) {
			n.advance(line, line.reading(at))
		}
	}
	var err error
	if s != nil {
		err = m.take(s, data, at)
	}
	m.postpone(at)
	if s == nil {
		return nil
	}
	if err != nil {
		return fmt.Errorf("stream %q: %w", stream, err)
	}
	s.dispatch()
	n.drain()
	return n.failures.take()
}

// take makes an event the current one of its stream, at the right time.
func (m *Machine) take(s *stream, data []byte, now int64) error {
	if err := s.parse(data); err != nil || !s.timeline.ofEvents {
		return err
	}
	before := s.dispatched
	if err := m.net.arrive(s, now); err != nil || before == s.dispatched {
		return err
	}
	return s.parse(data) // timers may have sent other events down the stream
}

func (m *Machine) postpone(now int64) {
	if err := m.net.failures.take(); err != nil {
		m.overdue.add(err)
		m.overdueAt = now
	}
}

// Advance fires the timers that are due by now.
func (m *Machine) Advance(now time.Time, emit condition.Emit) error {
	if err := m.ensureStarted(now, emit); err != nil {
		return err
	}
	n := m.net
	n.emit = emit
	n.failures.add(m.overdue.take())
	for _, line := range n.timelines {
		if line.started {
			n.advance(line, line.reading(now.UnixMilli()))
		}
	}
	return n.failures.take()
}

// Next returns when a timer is next due.
func (m *Machine) Next() (time.Time, bool) {
	if m.net == nil {
		return time.Time{}, false
	}
	first, found := m.overdueAt, m.overdue.first != nil
	for _, line := range m.net.timelines {
		if at, ok := line.next(); ok && (!found || at < first) {
			first, found = at, true
		}
	}
	if !found {
		return time.Time{}, false
	}
	return time.UnixMilli(first), true
}

// StateBytes returns the size of the state, as its limit counts it.
func (m *Machine) StateBytes() int64 {
	if m.net == nil {
		return 0
	}
	return m.net.held
}

func (m *Machine) ensureStarted(now time.Time, emit condition.Emit) error {
	if m.net != nil && m.net.timelines[0].started {
		return nil
	}
	return m.Upgrade(now, emit)
}

// Upgrade starts the program's statements. Each takes over the state of one with
// the same text and types, if the machine was restored, and then catches up with now.
// Errors of the timers that fire meanwhile are left for Advance.
func (m *Machine) Upgrade(now time.Time, emit condition.Emit) error {
	if m.net == nil || m.restored {
		n, err := build(m.program.definition, m.program.parse)
		if err == nil && m.net != nil {
			err = n.load(m.net.save())
		}
		if err != nil {
			return err
		}
		m.net, m.restored = n, false
	}
	n, at := m.net, now.UnixMilli()
	n.emit = emit
	for _, line := range n.timelines {
		if !line.ofEvents {
			n.start(line, at)
		} else if line.started { // its time stood still while the machine did
			line.mark, line.heard = line.Now(), at
			n.start(line, line.Now())
		}
	}
	m.postpone(at)
	return nil
}
