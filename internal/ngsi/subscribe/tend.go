package subscribe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
)

const (
	// checkEvery bounds the time between renewals, which is how long a provider
	// may have forgotten a subscription unnoticed.
	checkEvery = time.Minute
	// lastWord is how long the reply to a subscribe request is awaited once the
	// work has stopped. Without its id, the subscription could not be ended.
	lastWord = time.Second
)

func retryAfter(failures int) time.Duration {
	return backoff.Policy{First: 250 * time.Millisecond, Max: 5 * time.Second}.After(failures)
}

// tend does all that s needs, until ctx is done or s is retired and has nothing left.
func (m *Manager) tend(ctx context.Context, s *slot) {
	for failures := 0; ctx.Err() == nil; {
		m.lookUp(ctx, s)
		if s.want != nil {
			m.keepAlive(ctx, s)
		}
		err := m.endStrays(ctx, s)
		finished := s.want == nil && m.removeIfSpent(s)
		err = errors.Join(err, m.save(ctx))
		if finished || ctx.Err() != nil {
			return
		}
		wait := checkEvery
		if s.want != nil {
			wait = time.Until(s.due)
		}
		if err == nil {
			failures = 0
		} else {
			failures++
			wait = min(wait, retryAfter(failures))
			m.log.Warn("cannot tidy up subscriptions; trying again", "error", err)
		}
		select {
		case <-time.After(wait):
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

// removeIfSpent drops a retired slot once no provider can have a subscription of it.
func (m *Manager) removeIfSpent(s *slot) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if (s.Unsure || len(s.Strays) > 0) && time.Now().Before(s.Until) {
		return false
	}
	m.slots = slices.DeleteFunc(m.slots, func(other *slot) bool { return other == s })
	return true
}

// lookUp asks the provider what became of requests that got no reply. If it cannot
// say, their subscriptions show themselves when they notify.
func (m *Manager) lookUp(ctx context.Context, s *slot) {
	if !s.Unsure { // only this goroutine writes it
		return
	}
	ids, err := m.client.find(ctx, s.provider, s.Key)
	m.locked(func() {
		s.Unsure = err != nil
		for _, id := range ids {
			s.addStray(id)
		}
	})
}

// keepAlive renews or subscribes, if either is due.
func (m *Manager) keepAlive(ctx context.Context, s *slot) {
	var id string
	m.locked(func() {
		if s.ID == "" && len(s.Strays) > 0 { // one whose reply was lost is as good as a new one
			s.hold(s.Strays[0])
			s.due, s.replaceAt = time.Time{}, time.Time{}
		}
		id = s.ID
	})
	if time.Now().Before(s.due) {
		return
	}
	if err := m.refresh(ctx, s, id); err == nil {
		s.failures = 0
	} else if ctx.Err() == nil {
		s.failures++
		s.due = time.Now().Add(retryAfter(s.failures))
		m.log.Warn("cannot subscribe or renew; trying again", "type", s.want.Entity.Type, "error", err)
	}
}

// refresh renews id in place where it can, and else makes a subscription to follow it.
func (m *Manager) refresh(ctx context.Context, s *slot, id string) error {
	if id == "" {
		return m.subscribe(ctx, s)
	}
	asked := time.Now()
	granted, err := m.client.renew(ctx, s.provider, id)
	switch {
	case err == nil:
		m.confirm(s, asked, granted)
		return nil
	case errors.Is(err, errGone):
		m.log.Info("the provider no longer has a subscription", "provider", s.Provider, "subscription", id)
		m.locked(func() { s.forget(id) })
	case !errors.Is(err, errRefused):
		return err
	case asked.Before(s.replaceAt):
		s.due = asked.Add(min(checkEvery, s.replaceAt.Sub(asked)))
		return nil
	}
	return m.subscribe(ctx, s)
}

// confirm plans the future of a subscription whose lifetime began no sooner than asked.
func (m *Manager) confirm(s *slot, asked time.Time, granted time.Duration) {
	s.due, s.replaceAt = asked.Add(min(checkEvery, granted/2)), asked.Add(granted-granted/4)
	m.locked(func() {
		s.Seconds = int64(granted / time.Second)
		s.overlap.prune()
	})
}

func (m *Manager) subscribe(ctx context.Context, s *slot) error {
	wasUnsure := s.Unsure
	m.locked(func() { s.Unsure = true })
	if err := m.save(ctx); err != nil {
		m.locked(func() { s.Unsure = wasUnsure })
		return err
	}
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		_ = backoff.Sleep(patient, lastWord)
		cancel()
	})()

	asked := time.Now()
	m.locked(s.overlap.begin)
	id, granted, err := m.client.subscribe(patient, s.want, s.Key)
	m.locked(func() {
		s.overlap.windDown()
		if err == nil || errors.Is(err, errRefused) {
			s.Unsure = wasUnsure
		}
		if err == nil {
			m.assign(s, id)
		}
	})
	if err != nil {
		return err
	}
	m.confirm(s, asked, granted)
	m.log.Info("subscribed", "provider", s.Provider, "type", s.want.Entity.Type, "subscription", id, "duration", granted)
	return nil
}

// assign gives id to s alone: a provider that has restarted may use its ids again.
func (m *Manager) assign(s *slot, id string) {
	for _, other := range m.slots {
		if other.Provider == s.Provider {
			other.forget(id)
		}
	}
	s.hold(id)
}

// endStrays unsubscribes all of s but its current id. What may yet succeed stays to be tried again.
func (m *Manager) endStrays(ctx context.Context, s *slot) error {
	var strays []string
	m.locked(func() {
		if s.retired() || s.ID != "" { // or else one of them is about to be adopted
			strays = slices.Clone(s.Strays)
		}
	})
	var errs []error
	for _, id := range strays {
		err := m.client.unsubscribe(ctx, s.provider, id)
		if err != nil && !errors.Is(err, errGone) {
			errs = append(errs, fmt.Errorf("subscription %q: %w", id, err))
			if !errors.Is(err, errRefused) {
				break
			}
		}
		m.locked(func() { s.dropStray(id) })
	}
	return errors.Join(errs...)
}
