package local

import (
	"fmt"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// Leases are the leases of one store. It is safe for concurrent use.
type Leases struct {
	mu    sync.Mutex
	held  map[string]grant
	token uint64
}

type grant struct {
	store.Lease
	until time.Time
}

// NewLeases returns leases whose tokens are all above floor.
func NewLeases(floor uint64) *Leases {
	return &Leases{held: make(map[string]grant), token: floor}
}

// Acquire is [store.Store.Acquire].
func (l *Leases) Acquire(now time.Time, want store.Lease, ttl time.Duration) (store.Lease, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch current := l.held[want.Name]; {
	case want.Token != 0:
		if err := l.check(want); err != nil {
			return store.Lease{}, err
		}
	case current.Holder != want.Holder && now.Before(current.until):
		return store.Lease{}, fmt.Errorf("lease %q: %w", want.Name, store.ErrHeld)
	default:
		l.token++
		want.Token = l.token
	}
	l.held[want.Name] = grant{want, now.Add(ttl)}
	return want, nil
}

// Release is [store.Store.Release].
func (l *Leases) Release(lease store.Lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[lease.Name].Token == lease.Token {
		delete(l.held, lease.Name)
	}
}

// Check fails with [store.ErrFenced] unless every token is current.
func (l *Leases) Check(fences []store.Lease) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.check(fences...)
}

func (l *Leases) check(fences ...store.Lease) error {
	for _, f := range fences {
		if current, ok := l.held[f.Name]; !ok || current.Token != f.Token {
			return fmt.Errorf("lease %q: %w", f.Name, store.ErrFenced)
		}
	}
	return nil
}
