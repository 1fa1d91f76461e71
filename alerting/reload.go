package alerting

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"reflect"
	"slices"

	"github.com/tocsin/tocsin/source"
)

// ErrStopped is what [Engine.Reload] returns once Run has ended, or is about to.
var ErrStopped = errors.New("alerting: the engine has stopped")

// Reload replaces the configuration, and returns once new events meet the new one.
// Each event meets the old rules or the new, never both. A rule that keeps its name
// keeps its state, its counts and its waiting deliveries. The Store, Instance, Duty,
// Logger, Observers and Tracer stay as they were, whatever cfg says.
//
// Reload checks cfg as [New] does. After an error nothing has changed, and the new
// drivers are still the caller's to close. Otherwise it closes those that cfg no
// longer has. A driver or program that is to be kept must be the same pointer.
//
// Rules, streams and silences change at once. Any other change first finishes what
// has been read, for up to DrainTimeout, while callers of a kept source wait.
func (e *Engine) Reload(ctx context.Context, cfg Config) error {
	e.changing.Lock()
	defer e.changing.Unlock()
	if e.closed {
		return ErrStopped
	}
	old := e.plan()
	cfg.Store, cfg.Instance, cfg.Duty = old.cfg.Store, old.cfg.Instance, old.cfg.Duty
	cfg.Logger, cfg.Observers, cfg.Tracer = old.cfg.Logger, old.cfg.Observers, old.cfg.Tracer
	next, err := newPlan(cfg, old)
	if err != nil {
		return err
	}
	next.edition = old.edition + 1
	sources, sinks := retired(old.cfg.Sources, cfg.Sources), retired(old.cfg.Sinks, cfg.Sinks)
	if err := errors.Join(ctx.Err(), e.tryListeners(ctx, old, next, sources)); err != nil {
		return err
	}
	if t := e.term; t != nil && (len(sinks) > 0 || !next.continues(old)) {
		t.stop(source.ErrResuming)
		if <-t.ended; !source.Resuming(t.ctx) && cfg.Duty == nil { // it was ending anyway
			return ErrStopped
		}
	}
	e.current.Store(next)
	for name, leaving := range sources {
		if s, ok := leaving.(source.Subscriber); ok && cfg.Sources[name] != nil {
			s.KeepSubscriptions()
		}
	}
	if err := errors.Join(closeAll("source", sources), closeAll("sink", sinks)); err != nil {
		e.log.Warn("cannot close a driver that is no longer used", "error", err)
	}
	if cfg.Duty != nil && e.started.Load() && e.term == nil {
		e.keepStandingBy(ctx)
	}
	return nil
}

// tryListeners binds the new listeners while the old plan can still go on. One
// may have to wait for its port until another has left.
func (e *Engine) tryListeners(ctx context.Context, old, next *plan, leaving map[string]source.Source) error {
	if !e.started.Load() {
		return nil
	}
	for _, f := range next.feeds {
		if _, kept := old.feedWith(f.source); kept {
			continue
		}
		if err := e.listen(ctx, []feed{f}); err != nil && !mayBeDueTo(leaving, err) {
			return err
		}
	}
	return nil
}

// mayBeDueTo reports whether a failure to listen could end once those sources are closed.
func mayBeDueTo(leaving map[string]source.Source, failure error) bool {
	refused, _ := errors.AsType[*net.OpError](failure)
	for _, s := range leaving {
		if _, ok := s.(source.Listener); !ok {
			continue
		}
		bound, ok := s.(interface{ Addr() net.Addr })
		if !ok || refused == nil || portOf(bound.Addr()) == portOf(refused.Addr) {
			return true
		}
	}
	return false
}

func portOf(address net.Addr) int {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp != nil {
		return tcp.Port
	}
	return 0
}

// continues reports whether the shifts of the plan before could go on under p: they
// read the same sources in the same way, and their state and queues still apply.
func (p *plan) continues(before *plan) bool {
	for id, out := range before.outlets {
		if p.outlets[id] != out {
			return false
		}
	}
	// What a removed action leaves waiting could be overtaken, were it put back with another URL.
	ordered := slices.ContainsFunc(slices.Collect(maps.Values(before.feeds)), func(f feed) bool { return f.ordered })
	for id, was := range before.byID {
		if a := p.byID[id]; a == nil && ordered || a != nil && a.outlet != was.outlet {
			return false
		}
	}
	return p.cfg.Capacity == before.cfg.Capacity && p.cfg.DrainTimeout == before.cfg.DrainTimeout &&
		same(p.cfg.Statements, before.cfg.Statements) && maps.Equal(p.noiseRules(), before.noiseRules()) &&
		slices.EqualFunc(p.posts, before.posts, func(a, b post) bool {
			return a.lease == b.lease && a.adopts == b.adopts && slices.EqualFunc(a.feeds, b.feeds, feed.isReadAs)
		})
}

func (f feed) isReadAs(other feed) bool {
	return f.name == other.name && same(f.source, other.source) &&
		f.ordered == other.ordered && f.gated == other.gated && f.windowSize() == other.windowSize()
}

// retired returns the drivers that need closing because the next configuration lacks them.
// One that cannot be compared may yet be among them, and is left open.
func retired[T any](old, next map[string]T) map[string]T {
	kept := map[any]bool{}
	for _, driver := range next {
		if isComparable(driver) {
			kept[driver] = true
		}
	}
	gone := maps.Clone(old)
	maps.DeleteFunc(gone, func(_ string, driver T) bool {
		_, closes := any(driver).(io.Closer)
		return !closes || !isComparable(driver) || kept[driver]
	})
	return gone
}

// same is == for interface values, but false where that would panic, as on a function.
func same[T any](a, b T) bool { return isComparable(a) && any(a) == any(b) }

func isComparable[T any](v T) bool { return any(v) == nil || reflect.ValueOf(v).Comparable() }
