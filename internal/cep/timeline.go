package cep

import (
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

const (
	// grace is how long events that carry their time can be silent before the
	// machine's clock moves that time on.
	grace = 2_000
	// furthestAhead is how far past the machine's clock an event can move the time.
	// A sender whose clock is fast would otherwise make all the others late.
	furthestAhead = 5_000
	// wrongDate is how far ahead is no longer a fast clock. It would end a backlog's windows.
	wrongDate = 24 * 3_600_000

	// Catching up ends, and what is left fires at once, after so many rows or instants.
	maxCatchUpRows     = 100_000
	maxCatchUpInstants = 2_000_000
	// maxRounds limits how often timers can be set for the very instant at which they fire.
	maxRounds = 10_000
)

// A timeline is a clock and the statements that go by it. Statements that share
// streams or variables with a stream that carries its own time have one to themselves.
type timeline struct {
	flow.Clock
	statements []*statement
	// ofEvents is set if events give the time. The clock then stood at mark when
	// the last of them came, which by the machine's clock was at heard.
	ofEvents    bool
	mark, heard int64
	started     bool
	firing      bool
}

func (n *network) divideTime() {
	for _, s := range n.streams {
		if !s.read { // so it carries nothing from one of its writers to another
			s.users = nil
		}
	}
	for _, declared := range n.definition.Streams {
		s := n.streams[declared.Name]
		if s.time == nil || !s.read || s.users[0].timeline != nil {
			continue
		}
		line := &timeline{ofEvents: true}
		n.timelines = append(n.timelines, line)
		line.claim(&s.users, map[*[]*statement]bool{})
	}
	for _, st := range n.statements {
		if st.timeline == nil {
			st.timeline = n.timelines[0]
		}
		st.Clock = &st.timeline.Clock
		st.timeline.statements = append(st.timeline.statements, st)
	}
	for _, s := range n.streams {
		if s.timeline = n.timelines[0]; len(s.users) > 0 {
			s.timeline = s.users[0].timeline
		}
	}
}

func (line *timeline) claim(users *[]*statement, seen map[*[]*statement]bool) {
	if seen[users] {
		return
	}
	seen[users] = true
	for _, st := range *users {
		if st.timeline == nil {
			st.timeline = line
			for _, shared := range st.shares {
				line.claim(shared, seen)
			}
		}
	}
}

// reading returns the time that line has when the machine's clock shows now.
func (line *timeline) reading(now int64) int64 {
	if line.ofEvents {
		now = line.mark + now - line.heard - grace
	}
	return max(now, line.Now())
}

// next returns when, by the machine's clock, line's first timer is due.
func (line *timeline) next() (int64, bool) {
	at, ok := line.Next()
	if line.ofEvents {
		at += line.heard + grace - line.mark
	}
	return at, ok
}

// start brings line to a time, and starts there the statements that are new.
func (n *network) start(line *timeline, at int64) {
	if !line.started {
		line.started = true
		line.Move(at)
	}
	for _, st := range line.statements {
		if _, ok := st.tree.(*ast.CreateVariable); ok {
			st.start()
		}
	}
	n.advance(line, at)
	for _, st := range line.statements {
		st.start()
		st.settle()
	}
	n.drain()
}

// advance fires the timers that are due by a time, each at its own.
func (n *network) advance(line *timeline, to int64) {
	rows, instants, rounds := n.emitted, 0, 0
	for at, ok := line.Next(); ok && at <= to; at, ok = line.Next() {
		if rounds++; at > line.Now() {
			if instants++; (instants > maxCatchUpInstants || n.emitted-rows > maxCatchUpRows) && at < to {
				n.failures.add(fmt.Errorf("too much came due at once, so the timers of the last %v fired together, and those that repeat only once", time.Duration(to-at)*time.Millisecond))
				at = to
			}
			line.Move(at)
			rounds = 0
		}
		n.fire(line, rounds > maxRounds)
	}
	line.Move(max(to, line.Now()))
}

var errTimerLoop = errors.New("stopped a loop of timers that take no time")

// fire runs every timer that is due, and only then passes on the rows that they made.
func (n *network) fire(line *timeline, looping bool) {
	line.firing = true
	var current *statement
	for allowed := maxRounds + 8*line.Waiting(); ; allowed-- {
		timer, owner := line.Due()
		// A join takes all of an instant's changes together, before its output is due.
		if current != nil && (owner != &current.Context || timer.Phase == flow.Output) {
			current.settle()
			current = nil
			continue
		}
		if timer == nil {
			break
		}
		current = n.statements[owner.Order]
		if owner.Stop(timer); looping || allowed < 0 {
			current.Report(errTimerLoop)
		} else {
			timer.Fire()
		}
	}
	line.firing = false
	n.drain()
}

// arrive brings a stream's timeline to the time of its current event. An event that
// is late counts as having come at the time that the clock has reached.
func (n *network) arrive(s *stream, now int64) error {
	line := s.timeline
	if s.time == nil {
		if !line.started {
			line.mark, line.heard = now, now
			n.start(line, now)
		}
		n.advance(line, line.reading(now))
		return nil
	}
	value := s.doc.Get(*s.time)
	t, ok := value.Time()
	if !ok {
		return fmt.Errorf("the event has no time at %q: want RFC 3339 text or a number since 1970", s.time)
	}
	if t.After(time.UnixMilli(now + wrongDate)) {
		return fmt.Errorf("the event's time, at %q, is %s, which is over a day ahead", s.time, t.UTC().Format(time.RFC3339))
	}
	at := min(t.UnixMilli(), now+furthestAhead)
	if !line.started {
		n.start(line, at)
	}
	n.advance(line, at)
	line.mark, line.heard = line.Now(), now
	return nil
}
