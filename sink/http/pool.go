package http

import (
	"slices"
	"sync"
	"time"
	"unique"
)

const (
	// maxIdle bounds a pool's idle connections, however many hosts events choose.
	maxIdle = 1024
	// sweepEvery makes a connection close after one to two such periods of idleness.
	sweepEvery = 30 * time.Second
)

// A Pool holds idle connections for the sinks that share it. They share one
// only where they agree on host, TLS settings, proxy and address guard.
//
// The zero value is ready to use. It runs no goroutine and needs no closing:
// its connections go when they have been idle for a while, or when the last of
// its sinks is closed.
type Pool struct {
	mu      sync.Mutex
	idle    map[unique.Handle[route]]*idleConns
	count   int
	sinks   int
	sweeper *time.Timer // nil unless a sweep is due
}

// idleConns is a stack, so that a lull lets the surplus at the bottom age out.
type idleConns []*conn

func (p *Pool) join() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sinks++
}

func (p *Pool) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sinks--; p.sinks == 0 {
		p.closeIf(func(*conn) bool { return true })
		p.scheduleSweep()
	}
}

// take returns the connection on r that was used last, or nil.
func (p *Pool) take(r unique.Handle[route]) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	stack := p.idle[r]
	if stack == nil || len(*stack) == 0 {
		return nil
	}
	top := len(*stack) - 1
	c := (*stack)[top]
	(*stack)[top], *stack = nil, (*stack)[:top]
	p.count--
	return c
}

func (p *Pool) put(r unique.Handle[route], c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sinks == 0 {
		c.close()
		return
	}
	if p.count >= maxIdle {
		p.evict()
	}
	stack := p.idle[r]
	if stack == nil {
		if p.idle == nil {
			p.idle = make(map[unique.Handle[route]]*idleConns)
		}
		stack = new(idleConns)
		p.idle[r] = stack
	}
	c.swept = false
	*stack = append(*stack, c)
	p.count++
	if p.sweeper == nil {
		p.scheduleSweep()
	}
}

// evict closes the oldest connection of a route picked by the map's own randomness.
func (p *Pool) evict() {
	for r, stack := range p.idle {
		if len(*stack) <= 1 {
			delete(p.idle, r)
		}
		if len(*stack) > 0 {
			(*stack)[0].close()
			*stack = slices.Delete(*stack, 0, 1)
			p.count--
			return
		}
	}
}

// sweep closes the connections that have not been used since the sweep before.
func (p *Pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeIf(func(c *conn) bool {
		unused := c.swept
		c.swept = true
		return unused
	})
	p.scheduleSweep()
}

func (p *Pool) scheduleSweep() {
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	if p.count > 0 {
		p.sweeper = time.AfterFunc(sweepEvery, p.sweep)
	}
}

func (p *Pool) closeIf(unwanted func(*conn) bool) {
	for r, stack := range p.idle {
		*stack = slices.DeleteFunc(*stack, func(c *conn) bool {
			if !unwanted(c) {
				return false
			}
			c.close()
			p.count--
			return true
		})
		if len(*stack) == 0 {
			delete(p.idle, r)
		}
	}
}
