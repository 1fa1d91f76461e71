package sms

import (
	"maps"
	"sync"
	"time"
)

const (
	// resumeWithin is short because a handset does not keep loose parts for long.
	resumeWithin = 5 * time.Minute
	maxSuspended = 1024
)

// progress remembers how far long texts got. Without it, a server that takes
// fewer parts in a second than a text has would be sent the first ones for ever.
type progress struct {
	mu        sync.Mutex
	reference byte
	suspended map[delivery]position
}

type delivery struct{ key, to, text string }

type position struct {
	part      int
	reference byte
	since     time.Time
}

func (m message) delivery() delivery { return delivery{m.key, m.to, m.text.String()} }

func (at position) stale() bool { return time.Since(at.since) > resumeWithin }

// resume returns where an earlier attempt at m stopped, or else a new start.
func (p *progress) resume(m message) position {
	if m.text.Parts() == 1 {
		return position{}
	}
	d := m.delivery()
	p.mu.Lock()
	defer p.mu.Unlock()
	at, ok := p.suspended[d]
	delete(p.suspended, d)
	if ok && !at.stale() {
		return at
	}
	if p.suspended == nil {
		// A restart should not reuse the references of the run before.
		p.suspended, p.reference = map[delivery]position{}, byte(time.Now().UnixMicro()&0xFF)
	}
	p.reference++
	return position{reference: p.reference, since: time.Now()}
}

func (p *progress) suspend(m message, at position) {
	if at.part == 0 || m.key == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.suspended, func(_ delivery, old position) bool { return old.stale() })
	if len(p.suspended) < maxSuspended {
		p.suspended[m.delivery()] = at
	}
}
