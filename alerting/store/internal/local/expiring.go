// Package local holds what the stores that serve one process keep in memory:
// seen keys, claims and leases. Nothing here reads the clock or starts a goroutine.
package local

import "time"

// Expiring is a map whose entries have a lifetime. The zero value is empty.
// It is not safe for concurrent use.
type Expiring[K comparable, V any] struct {
	entries map[K]expiring[V]
	// credit is how many more calls of Set pay for the next sweep.
	credit int
}

type expiring[V any] struct {
	value V
	until time.Time
}

func (e expiring[V]) live(now time.Time) bool { return e.until.IsZero() || now.Before(e.until) }

// Get returns key's value, if it is still alive.
func (m *Expiring[K, V]) Get(now time.Time, key K) (value V, ok bool) {
	if e, ok := m.entries[key]; ok && e.live(now) {
		return e.value, true
	}
	return value, false
}

// Set gives key a value for a lifetime. Zero is for ever.
func (m *Expiring[K, V]) Set(now time.Time, key K, value V, lifetime time.Duration) {
	if m.credit--; m.credit < 0 {
		m.Sweep(now)
	}
	e := expiring[V]{value: value}
	if lifetime != 0 {
		e.until = now.Add(lifetime)
	}
	m.entries[key] = e
}

// Delete removes key.
func (m *Expiring[K, V]) Delete(key K) { delete(m.entries, key) }

// Sweep frees what has expired. It copies, because a Go map never shrinks.
func (m *Expiring[K, V]) Sweep(now time.Time) {
	const leastCredit = 1 << 15
	kept := make(map[K]expiring[V])
	for key, e := range m.entries {
		if e.live(now) {
			kept[key] = e
		}
	}
	m.entries, m.credit = kept, max(leastCredit, 2*len(kept))
}
