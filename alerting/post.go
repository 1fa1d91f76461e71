package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/source"
)

const (
	leaseTime   = 10 * time.Second
	renewEvery  = 2 * time.Second
	leaderLease = "leader"
)

// A post is work done under one lease: reading some sources, and delivering what
// they cause from queues that belong to the lease.
//
// Replicas each hold a post of their own for the sources that they can share.
// One of them also holds the leader's, for the sources that need a single reader.
type post struct {
	lease string
	feeds []feed
	// adopts says that it takes over the queues that nobody holds. Where there is a
	// leader only it does, since those may have to keep their order.
	adopts bool
	// finished tells the engine that the post's sources have ended and all is delivered.
	finished func()
}

func (e *Engine) posts() []post {
	leader := post{lease: leaderLease, adopts: true}
	own := post{lease: "replica-" + url.PathEscape(e.cfg.Instance)}
	for _, name := range slices.Sorted(maps.Keys(e.cfg.Sources)) {
		own.feeds = append(own.feeds, e.feedOf(name))
	}
	if e.cfg.Statements != nil {
		f := feed{name: statementKeeper, reach: reachOf(e.plan.results...)}
		f.ordered = true
		own.feeds = append(own.feeds, f)
	}
	if len(e.plan.outputs) > 0 {
		own.feeds = append(own.feeds, feed{name: noiseKeeper, reach: reachOf(e.plan.outputs...)})
	}
	// A destination with limits of its own is served from one post, or they would double.
	limited := map[*outlet]bool{}
	for before := -1; len(leader.feeds) > before; {
		before = len(leader.feeds)
		own.feeds = slices.DeleteFunc(own.feeds, func(f feed) bool {
			if e.cfg.Store.Shared() && !f.ordered && !f.traits.Sole && !slices.ContainsFunc(f.outlets, func(out *outlet) bool { return limited[out] }) {
				return false
			}
			for _, out := range f.outlets {
				limited[out] = out.limits.Rate > 0 || out.limits.Concurrency < defaultConcurrency
			}
			leader.feeds = append(leader.feeds, f)
			return true
		})
	}
	switch {
	case len(own.feeds) == 0 && (len(leader.feeds) > 0 || !e.cfg.Store.Shared()):
		return []post{leader}
	case len(leader.feeds) == 0:
		own.adopts = true
		return []post{own}
	default:
		return []post{leader, own}
	}
}

func (e *Engine) feedOf(name string) feed {
	f := feed{name: name, source: e.cfg.Sources[name]}
	if s, ok := f.source.(source.Describer); ok {
		f.traits = s.Traits()
	}
	streams := slices.Clone(e.plan.routed)
	for _, name := range append([]string{name}, streamsOf(f.source)...) {
		streams = append(streams, e.plan.streams[name])
	}
	f.reach = reachOf(streams...)
	f.ordered = f.ordered || f.traits.Ordered
	return f
}

// hold works a post for as long as ctx lasts, one shift for each time that it gets the lease.
func (e *Engine) hold(ctx context.Context, p post) error {
	for {
		lease, until, err := e.acquire(ctx, p)
		if source.IsFatal(err) {
			return err
		} else if err != nil {
			return nil //nolint:nilerr // ctx ended with nothing under way
		}
		if err := newShift(ctx, e, p, lease, until).run(ctx); !errors.Is(err, store.ErrFenced) {
			return err
		}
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
		lease, err = e.cfg.Store.Acquire(ctx, store.Lease{Name: name, Holder: e.cfg.Instance}, leaseTime)
		if err != nil {
			return cmp.Or(e.listen(ctx, p), err)
		}
		return nil
	}, func(err error) bool {
		if source.IsFatal(err) {
			return false
		}
		if !errors.Is(err, store.ErrHeld) {
			return e.retryingStore(err)
		}
		if !standingBy {
			standingBy = true
			e.log.Info("standing by while another replica holds the lease", "lease", name)
		}
		return true
	})
	if err == nil && standingBy {
		e.log.Info("taking over", "lease", name)
	}
	return lease, until, err
}

// listen has the post's listeners tell senders that it is not being worked. Were they
// to listen from the start, a sender that waits for the port would be turned away.
func (e *Engine) listen(ctx context.Context, p post) error {
	for _, f := range p.feeds {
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
