package email

import (
	"sync"
	"time"
)

// maxIdle is short of the time after which firewalls forget a connection without a word.
const maxIdle = time.Minute

// A pool keeps sessions between messages.
type pool struct {
	size int

	mu     sync.Mutex
	idle   []*session
	closed bool
}

// take returns the session that was used last, or nil.
func (p *pool) take() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		last := len(p.idle) - 1
		c := p.idle[last]
		p.idle = p.idle[:last]
		if time.Since(c.idleSince) < maxIdle {
			return c
		}
		c.drop()
	}
	return nil
}

func (p *pool) put(c *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) >= p.size {
		c.drop()
		return
	}
	c.idleSince = time.Now()
	p.idle = append(p.idle, c)
}

func (p *pool) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()

	var wg sync.WaitGroup
	for _, c := range idle {
		wg.Go(c.quit)
	}
	wg.Wait()
}
