package alerting

import (
	"log/slog"
	"sync/atomic"
)

// Stats says what an engine has done since it started.
type Stats struct {
	// Read counts messages, and Unmatched those that no rule wanted.
	Read, Unmatched int64
	// Expired counts matches that were ignored as too old. Untimed counts those
	// that were delivered because their time could not be read.
	Expired, Untimed int64
	// Delivered counts notifications, Failed the attempts that did not succeed,
	// Stored the deliveries that moved to the Store and Dead those given up.
	Delivered, Failed, Stored, Dead int64
	// Lost counts what vanished from a source's or the Store's own server, as when
	// a stream is trimmed. Pruned counts dead letters removed for age or room.
	Lost, Pruned int64

	// Store is what the Store holds, for all replicas, as of the last second or so.
	Store Usage
}

// Usage is the size of what a Store holds.
type Usage struct {
	Waiting, WaitingBytes  int64
	DeadLetters, DeadBytes int64
}

// LogValue lets Stats be logged as a group.
func (s Stats) LogValue() slog.Value {
	return slog.GroupValue(
		slog.Int64("read", s.Read), slog.Int64("unmatched", s.Unmatched),
		slog.Int64("expired", s.Expired), slog.Int64("untimed", s.Untimed),
		slog.Int64("delivered", s.Delivered), slog.Int64("failed", s.Failed),
		slog.Int64("stored", s.Stored), slog.Int64("dead", s.Dead),
		slog.Int64("lost", s.Lost), slog.Int64("pruned", s.Pruned),
		slog.Int64("waiting", s.Store.Waiting), slog.Int64("waiting_bytes", s.Store.WaitingBytes),
		slog.Int64("dead_letters", s.Store.DeadLetters), slog.Int64("dead_bytes", s.Store.DeadBytes),
	)
}

type counters struct {
	read, unmatched, expired, untimed atomic.Int64
	delivered, failed, stored, dead   atomic.Int64
	lost, pruned                      atomic.Int64
	usage                             atomic.Pointer[Usage]
}

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	c := &e.counts
	s := Stats{
		Read: c.read.Load(), Unmatched: c.unmatched.Load(),
		Expired: c.expired.Load(), Untimed: c.untimed.Load(),
		Delivered: c.delivered.Load(), Failed: c.failed.Load(), Stored: c.stored.Load(), Dead: c.dead.Load(),
		Lost: c.lost.Load(), Pruned: c.pruned.Load(),
	}
	if usage := c.usage.Load(); usage != nil {
		s.Store = *usage
	}
	return s
}
