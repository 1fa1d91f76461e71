package http

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/sink"
)

const (
	// A token is renewed a quarter of its life before it expires, or maxRenewalLead if that is less.
	maxRenewalLead = time.Minute
	// renewalPause spaces the attempts to renew a token that still works.
	renewalPause = 2 * time.Second
	// A receiver that refuses a token's replacement too gets no further one for
	// replacementPause, or each delivery would cost a token, which issuers ration.
	replacementPause = 10 * time.Second
)

// A token is an Authorization header and the end of its life, which is zero if unknown.
type token struct {
	header string
	expiry time.Time
	// accepted says that a receiver has answered it with anything but 401.
	accepted atomic.Bool
}

func (t *token) usable() bool { return t != nil && (t.expiry.IsZero() || time.Now().Before(t.expiry)) }

// A tokenCache shares one token, and one fetch of it, among concurrent Sends.
//
// The Send that finds a token wanting fetches it, under its own context.
// oauth2.ReuseTokenSource would not do: its callers cannot stop waiting, and it cannot drop a token.
type tokenCache struct {
	fetch func(context.Context) (*token, error)

	mu      sync.Mutex
	current *token
	renewAt time.Time
	dropped time.Time // when a token was last dropped
	flight  *flight   // nil unless a fetch is under way
}

// A flight is one fetch. It ends with neither token nor error if its Send gave up.
type flight struct {
	done  chan struct{}
	token *token
	err   error
}

func (c *tokenCache) get(ctx context.Context) (*token, error) {
	for ctx.Err() == nil {
		current, f, lead := c.join()
		if current != nil {
			return current, nil
		}
		if lead {
			c.fly(ctx, f)
		}
		select {
		case <-f.done:
			if f.token != nil || f.err != nil {
				return f.token, f.err
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// join returns a token to use, or else a flight to wait for or to lead.
func (c *tokenCache) join() (current *token, f *flight, lead bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current.usable() && (c.flight != nil || c.current.expiry.IsZero() || time.Now().Before(c.renewAt)) {
		return c.current, nil, false
	}
	if lead = c.flight == nil; lead {
		c.flight = &flight{done: make(chan struct{})}
	}
	return nil, c.flight, lead
}

func (c *tokenCache) fly(ctx context.Context, f *flight) {
	// Deferred, so that a panic in a host's client strands nobody.
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.flight = nil
		close(f.done)
	}()
	fresh, err := c.fetch(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		f.token, c.current = fresh, fresh
		c.renewAt = fresh.expiry.Add(-min(time.Until(fresh.expiry)/4, maxRenewalLead))
	case ctx.Err() != nil:
		// That is no verdict on the endpoint, so a Send that is waiting takes over.
	case c.current.usable():
		asked, _ := sink.RetryDelay(err)
		f.token, c.renewAt = c.current, time.Now().Add(max(asked, renewalPause))
	default:
		f.err = err
	}
}

// drop forgets a token that was refused, and reports whether the next will be another.
func (c *tokenCache) drop(refused *token) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == refused && (refused.accepted.Load() || time.Since(c.dropped) >= replacementPause) {
		c.current, c.dropped = nil, time.Now()
	}
	return c.current != refused
}
