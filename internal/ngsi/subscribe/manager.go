// Package subscribe keeps a source's subscriptions alive at its providers.
//
// Each wanted subscription has a random key, which is saved before any request
// and is part of the URL that the provider notifies. So a notification shows
// whose it is even if the reply that named its subscription is late or lost.
package subscribe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/internal/logs"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/source"
)

// closeTimeout is how long a shutdown waits for providers.
const closeTimeout = 2 * time.Second

// A Want is one subscription to have.
type Want struct {
	Provider ngsi.Endpoint
	Entity   ngsi.Entity
	// Reference is the URL to be notified at. It has no query.
	Reference string
}

// Config is what a Manager is told.
type Config struct {
	Wants []Want
	// Duration is the lifetime to ask for. It defaults to an hour.
	Duration time.Duration
	// Transport defaults to one of the Manager's own.
	Transport http.RoundTripper
}

// A Manager makes, renews and ends subscriptions. Load, Start, Close and
// Unsubscribe are called one at a time; the other methods at any time.
type Manager struct {
	wants  []Want
	client client

	state   source.State
	log     *slog.Logger
	stop    context.CancelFunc
	tending sync.WaitGroup

	saving sync.Mutex
	saved  []byte
	stored []record // as last known to be in the store

	mu    sync.RWMutex // also guards what changes in a slot
	slots []*slot
	keep  bool
}

// New returns a Manager. It does no I/O.
func New(cfg Config) *Manager {
	return &Manager{
		wants:  cfg.Wants,
		client: newClient(cfg.Transport, cmp.Or(cfg.Duration, time.Hour)),
		stop:   func() {},
	}
}

// Load takes over the subscriptions that were saved, by this replica or another,
// and contacts nobody. Call it before notifications are let in.
func (m *Manager) Load(ctx context.Context, state source.State) error {
	m.halt()
	m.state, m.log, m.saved = state, logs.Throttle(cmp.Or(state.Log, slog.Default())), nil
	if state.Position != nil {
		var err error
		if m.saved, err = state.Position.Load(ctx); err != nil {
			return err
		}
	}
	records, err := decode(m.saved)
	if err != nil {
		return source.Fatal(err)
	}
	m.stored = slices.Clone(records)
	slots := m.reconcile(records)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.slots = slots
	return nil
}

// reconcile gives each want its record, or a new one, and retires the records left over.
func (m *Manager) reconcile(records []record) []*slot {
	var slots []*slot
	seen := map[string]bool{}
	for i := range m.wants {
		want := &m.wants[i]
		r := record{Key: rand.Text()[:keyLength], Want: want.fingerprint(), Provider: addressOf(want.Provider)}
		if seen[r.Want] {
			continue
		}
		seen[r.Want] = true
		if at := slices.IndexFunc(records, func(old record) bool { return old.Want == r.Want }); at >= 0 {
			r = records[at]
			records = slices.Delete(records, at, at+1)
		}
		slots = append(slots, newSlot(r, want, want.Provider))
	}
	for _, r := range records {
		provider, ok := r.Provider.endpoint(m.wants)
		if !ok {
			m.log.Warn("a subscription is left to expire, as its provider's URL held a secret", "provider", r.Provider)
			continue
		}
		s := newSlot(r, nil, provider)
		s.retire(m.client.duration)
		slots = append(slots, s)
	}
	return slots
}

// Start works in the background until ctx is done. Call it once notifications
// are let in, as a provider may send one before it replies.
func (m *Manager) Start(ctx context.Context) {
	ctx, m.stop = context.WithCancel(ctx)
	for _, s := range m.snapshot() {
		m.tending.Go(func() { m.tend(ctx, s) })
	}
}

func (m *Manager) snapshot() []*slot {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Clone(m.slots)
}

func (m *Manager) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *Manager) halt() {
	m.stop()
	m.tending.Wait()
}

// Keep makes Close leave the subscriptions to the next Manager on the same store.
func (m *Manager) Keep() { m.locked(func() { m.keep = true }) }

// Close stops the work and unsubscribes, unless Keep was called or replicas share
// the store: by now another may hold the lease, and the subscriptions with it.
// A provider that fails is logged, and does not fail the shutdown.
func (m *Manager) Close() {
	m.halt()
	defer m.client.http.CloseIdleConnections()
	var keep bool
	m.locked(func() { keep = m.keep })
	slots := m.snapshot()
	if keep { // but not one that was made too late to be saved, which the next would not know of
		slots = slices.DeleteFunc(slots, func(s *slot) bool {
			return s.ID == "" || m.state.Position == nil || slices.ContainsFunc(m.stored, func(r record) bool { return r.ID == s.ID })
		})
	} else if m.state.Leased {
		return
	}
	if err := m.end(context.Background(), slots); err != nil {
		m.log.Warn("cannot unsubscribe; the subscription is left to expire", "error", err)
	}
}

// Unsubscribe stops the work and ends every subscription, within a few seconds.
// It may follow Close. It saves nothing: the next start finds out what was ended.
func (m *Manager) Unsubscribe(ctx context.Context) error {
	m.halt()
	defer m.client.http.CloseIdleConnections()
	return m.end(ctx, m.snapshot())
}

func (m *Manager) end(ctx context.Context, slots []*slot) error {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	errs := make([]error, len(slots))
	var ending sync.WaitGroup
	for i, s := range slots {
		m.locked(func() { s.retire(m.client.duration) })
		ending.Go(func() {
			m.lookUp(ctx, s)
			errs[i] = m.endStrays(ctx, s)
		})
	}
	ending.Wait()
	return errors.Join(errs...)
}
