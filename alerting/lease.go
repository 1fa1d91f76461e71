package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/source"
)

const (
	leaseTime  = 10 * time.Second
	renewEvery = 2 * time.Second
)

// hold works a post for as long as ctx lasts, one shift for each time that it gets the lease.
func (e *Engine) hold(ctx context.Context, t *term, p post) error {
	for {
		lease, until, err := e.acquire(ctx, p)
		if source.IsFatal(err) {
			return err
		} else if err != nil {
			return nil //nolint:nilerr // ctx ended with nothing under way
		}
		if err := newShift(ctx, e, t, p, lease, until).run(ctx); !errors.Is(err, store.ErrFenced) {
			return err
		}
		p.mark(Opening)
		e.log.Warn("lost the lease; unsettled events go back to their sources", "lease", p.lease)
		_ = backoff.Sleep(ctx, renewEvery) // acquire notices the end of ctx
	}
}

// acquire waits for a lease, and returns the time until which it is surely good.
func (e *Engine) acquire(ctx context.Context, p post) (lease store.Lease, until time.Time, err error) {
	name, standingBy := p.lease, false
	err = backoff.Policy{First: 50 * time.Millisecond, Max: time.Second}.Retry(ctx, func() (err error) {
		if err := ctx.Err(); err != nil {
			return err
		}
		until = time.Now().Add(leaseTime)
		lease, err = e.store.Acquire(ctx, store.Lease{Name: name, Holder: e.plan().cfg.Instance}, leaseTime)
		if err != nil && ctx.Err() == nil {
			return cmp.Or(e.listen(ctx, p.feeds), err)
		}
		return err
	}, func(err error) bool {
		if source.IsFatal(err) {
			return false
		}
		if !errors.Is(err, store.ErrHeld) {
			if !standingBy && ctx.Err() == nil {
				p.mark(Opening)
			}
			return e.retryingStore(err)
		}
		if !standingBy {
			standingBy = true
			p.mark(StandingBy)
			e.log.Info("standing by while another replica holds the lease", "lease", name)
		}
		return true
	})
	if err == nil && standingBy {
		p.mark(Opening)
		e.log.Info("taking over", "lease", name)
	}
	return lease, until, err
}

// listen has the listeners among feeds tell senders that they are not being read. Were they
// to listen from the start, a sender that waits for the port would be turned away.
func (e *Engine) listen(ctx context.Context, feeds []feed) error {
	for _, f := range feeds {
		if l, ok := f.source.(source.Listener); ok {
			if err := l.Listen(ctx, e.log.With("source", f.name)); err != nil {
				return source.Fatal(fmt.Errorf("source %s: %w", f.name, err))
			}
		}
	}
	return nil
}

// retryingStore logs an error of the Store, and reports whether to try again.
func (e *Engine) retryingStore(err error) bool {
	if errors.Is(err, store.ErrFenced) {
		return false
	}
	e.storeFault.note(err)
	e.log.Warn("cannot use the store; trying again", "error", err)
	return true
}

// renew keeps the lease until the shift ends, and returns why if it cannot.
func (s *shift) renew(ctx context.Context) error {
	for wait := renewEvery; backoff.Sleep(ctx, wait) == nil; {
		asked := time.Now()
		try, cancel := context.WithTimeout(ctx, renewEvery)
		_, err := s.cfg.Store.Acquire(try, s.lease, leaseTime)
		cancel()
		switch {
		case err == nil:
			until := asked.Add(leaseTime)
			s.leasedUntil.Store(&until)
			wait = renewEvery
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrHeld) || !s.retryingStore(err):
			return store.ErrFenced
		case s.lease.Name == leaderLease && !s.leased(time.Now().Add(renewEvery)):
			// Stop before a standby can start.
			return fmt.Errorf("%w: %w", store.ErrFenced, err)
		default:
			s.troubled.Store(&asked)
			wait = renewEvery / 4
		}
	}
	return nil
}

// leased reports whether no other replica can have taken the lease by that time.
func (s *shift) leased(at time.Time) bool { return !s.shared || at.Before(*s.leasedUntil.Load()) }
