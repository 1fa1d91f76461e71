// Package breaker decides when a destination is to be left alone.
package breaker

import (
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/backoff"
)

// A Breaker opens when several deliveries fail in a row, or when the destination
// asks for a pause. It then lets single probes through until one is answered.
// It is not safe for concurrent use.
type Breaker struct {
	// After is how many distinct deliveries must fail. One that fails again and
	// again says more about itself than about the destination.
	After int

	failed    []store.ID
	open      bool
	probes    int
	nextProbe time.Time
	heldUntil time.Time // as the destination asked
}

// Open reports whether only probes may pass.
func (b *Breaker) Open() bool { return b.open }

// NextProbe returns the earliest time for a probe.
func (b *Breaker) NextProbe() time.Time {
	if b.heldUntil.After(b.nextProbe) {
		return b.heldUntil
	}
	return b.nextProbe
}

// Allows reports whether an attempt may start.
func (b *Breaker) Allows(now time.Time) bool { return !b.open || !now.Before(b.NextProbe()) }

// Start notes an attempt and reports whether it is a probe. The next is timed
// from here, so that a probe that hangs does not delay it.
func (b *Breaker) Start(now time.Time) (probe bool) {
	if b.open {
		b.schedule(now)
	}
	return b.open
}

// Answered notes that the destination is up, whether it accepted or refused.
// An attempt that was under way does not end a pause that was asked for.
func (b *Breaker) Answered(now time.Time) {
	b.failed = b.failed[:0]
	if b.open && !now.Before(b.heldUntil) {
		b.open, b.probes = false, 0
	}
}

// Failed notes a failed attempt at a delivery.
func (b *Breaker) Failed(id store.ID, now time.Time) {
	if b.open || slices.Contains(b.failed, id) {
		return
	}
	if b.failed = append(b.failed, id); len(b.failed) >= b.After {
		b.open = true
		b.schedule(now)
	}
}

// Pause opens the breaker for at least wait or, if that is zero, until the next probe.
func (b *Breaker) Pause(wait time.Duration, now time.Time) {
	if !b.open {
		b.open = true
		b.schedule(now)
	}
	until := now.Add(wait)
	if wait == 0 {
		until = b.nextProbe
	}
	if until.After(b.heldUntil) {
		b.heldUntil = until
	}
}

func (b *Breaker) schedule(now time.Time) {
	b.probes++
	b.nextProbe = now.Add(backoff.Policy{First: 250 * time.Millisecond, Max: 2 * time.Second}.After(b.probes))
}
