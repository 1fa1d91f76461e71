package alerting

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
)

// maxIdlers is how many workers wait for more work rather than end. A new
// goroutine has to grow its stack again, which costs as much as matching an event.
const maxIdlers = 512

// maxHosts bounds the destinations that events choose, each of which has a queue and a timer.
const maxHosts = 100_000

var errTooManyHosts = fmt.Errorf("events have chosen more hosts at once than the limit of %d", maxHosts)

type destinationKey struct {
	outlet *outlet
	host   string
}

// tableOf names the shift's queue for a destination.
func (s *shift) tableOf(k destinationKey) string {
	return layout.Queue{Owner: s.lease.Name, Destination: k.outlet.id + " " + k.host}.Table()
}

// destinationOf undoes tableOf. The outlet is nil if it is no longer configured.
func (s *shift) destinationOf(q layout.Queue) destinationKey {
	id, host, _ := strings.Cut(q.Destination, " ")
	return destinationKey{s.plan().outlets[id], host}
}

// dispatch takes a new delivery from an intake.
func (s *shift) dispatch(d *delivery, now time.Time) {
	if d.host != "" && d.reason == "" && !s.hasRoomFor(destinationKey{d.action.outlet, d.host}) {
		d.giveUp(store.RuleFailed, errTooManyHosts)
	}
	if d.reason != "" {
		s.buryNew(d, now)
		return
	}
	q := s.lock(destinationKey{d.action.outlet, d.host})
	defer q.mu.Unlock()
	q.accept(d, now)
	q.kick(now)
}

// hasRoomFor leaves a place for each outlet, so that configured destinations take none from events.
func (s *shift) hasRoomFor(key destinationKey) bool {
	room := maxHosts + len(s.plan().outlets)
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.destinations) < room || s.destinations[key] != nil
}

// lock returns a destination, made if need be, with its lock held.
func (s *shift) lock(key destinationKey) *destination {
	for {
		q := s.find(key)
		if q == nil {
			s.mu.Lock()
			if q = s.destinations[key]; q == nil {
				q = newDestination(s, key)
				s.destinations[key] = q
			}
			s.mu.Unlock()
		}
		if q.mu.Lock(); !q.retired {
			return q
		}
		q.mu.Unlock()
	}
}

func (s *shift) find(key destinationKey) *destination {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.destinations[key]
}

func (s *shift) allDestinations() []*destination {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.destinations))
}

// wakeDestinations has each one look at the state of the shift again.
func (s *shift) wakeDestinations() {
	for _, q := range s.allDestinations() {
		q.wake()
	}
}

// retireDestinations forgets those long unused, since events can name hosts without end.
func (s *shift) retireDestinations(now time.Time) {
	for _, q := range s.allDestinations() {
		q.mu.Lock()
		if q.retired = q.unused(now); q.retired {
			s.mu.Lock()
			delete(s.destinations, q.destinationKey)
			s.mu.Unlock()
		}
		q.mu.Unlock()
	}
}

// assign has a worker make an attempt at d.
func (s *shift) assign(d *delivery) {
	select {
	case s.idle <- d:
	default:
		s.spawn(s.ctx, func(ctx context.Context) error {
			for d != nil {
				if d = d.to.finish(d, s.attempt(d)); d == nil {
					d = s.awaitWork(ctx)
				}
			}
			return nil
		})
	}
}

func (s *shift) awaitWork(ctx context.Context) (d *delivery) {
	defer s.idlers.Add(-1)
	if s.idlers.Add(1) <= maxIdlers {
		select {
		case d = <-s.idle:
		case <-ctx.Done():
		}
	}
	return d
}

// attemptContext ends an attempt that a sink lets hang for over five minutes. All
// that start within a minute share it, since one for each would be dear.
func (s *shift) attemptContext() context.Context {
	if ctx := s.attempts.Load(); ctx != nil {
		return *ctx
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx := s.attempts.Load(); ctx != nil {
		return *ctx
	}
	ctx, cancel := context.WithTimeout(s.ctx, 6*time.Minute)
	s.attempts.Store(&ctx)
	renew := time.AfterFunc(time.Minute, func() { s.attempts.Store(nil) })
	context.AfterFunc(ctx, func() {
		renew.Stop()
		cancel()
	})
	return ctx
}

func (s *shift) attempt(d *delivery) error {
	if s.tracer == nil {
		return s.plan().withoutEcho(&d.note, send(s.attemptContext(), d.action.outlet.sink, d.note))
	}
	r := recordOf(d, d.began)
	r.Attempt++
	ctx, n, end := s.tracer.TraceAttempt(s.attemptContext(), r, d.note)
	err := s.plan().withoutEcho(&d.note, send(ctx, d.action.outlet.sink, n))
	end(err)
	return err
}

func send(ctx context.Context, to sink.Sink, n sink.Notification) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = sink.Permanent(fmt.Errorf("the sink panicked: %v", p))
		}
	}()
	return to.Send(ctx, n)
}
