package alerting

import (
	"log/slog"
	"sync/atomic"
	"time"
)

// Stats says what an engine has done since it started.
type Stats struct {
	// Read counts messages, and Unmatched those that no rule wanted.
	Read, Unmatched int64
	// Expired counts matches that were ignored as too old. Untimed counts those
	// that were delivered because their time could not be read.
	Expired, Untimed int64
	// Silenced, Duplicates and Throttled count what rules dropped or held back,
	// and Digested the events that went into digests.
	Silenced, Duplicates, Throttled, Digested int64
	// Unkeyed counts events that lacked a key, and so were not held back by it.
	// Forgotten counts keys that rules let go of for want of room.
	Unkeyed, Forgotten int64
	// Redelivered counts events that statements or a rule's memory had already taken in.
	Redelivered int64
	// Delivered counts notifications, Failed the attempts that did not succeed,
	// Stored the deliveries that moved to the Store and Dead those given up.
	Delivered, Failed, Stored, Dead int64
	// Lost counts what vanished from a source's or the Store's own server, as when
	// a stream is trimmed. Pruned counts dead letters removed for age or room.
	Lost, Pruned int64

	// Settled counts the messages that have been acknowledged, and SettleTime is
	// the sum of their times from being read.
	Settled    int64
	SettleTime time.Duration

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
		slog.Int64("silenced", s.Silenced), slog.Int64("duplicates", s.Duplicates),
		slog.Int64("throttled", s.Throttled), slog.Int64("digested", s.Digested),
		slog.Int64("unkeyed", s.Unkeyed), slog.Int64("forgotten", s.Forgotten), slog.Int64("redelivered", s.Redelivered),
		slog.Int64("delivered", s.Delivered), slog.Int64("failed", s.Failed),
		slog.Int64("stored", s.Stored), slog.Int64("dead", s.Dead),
		slog.Int64("lost", s.Lost), slog.Int64("pruned", s.Pruned),
		slog.Int64("waiting", s.Store.Waiting), slog.Int64("waiting_bytes", s.Store.WaitingBytes),
		slog.Int64("dead_letters", s.Store.DeadLetters), slog.Int64("dead_bytes", s.Store.DeadBytes),
	)
}

// A remark is something about an event that is only counted and observed.
type remark uint8

const (
	unmatched remark = iota
	expired
	untimed
	silenced
	duplicate
	throttled
	digested
	unkeyed
	forgotten
	redelivered
	taken
	remarks
)

type counters struct {
	read    atomic.Int64
	remarks [remarks]atomic.Int64
	deliveryMeter
	lost, pruned        atomic.Int64
	settled, settleTime atomic.Int64
	usage               atomic.Pointer[Usage]
}

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	c := &e.counts
	count := func(r remark) int64 { return c.remarks[r].Load() }
	s := Stats{
		Read: c.read.Load(), Unmatched: count(unmatched), Expired: count(expired), Untimed: count(untimed),
		Silenced: count(silenced), Duplicates: count(duplicate), Throttled: count(throttled), Digested: count(digested),
		Unkeyed: count(unkeyed), Forgotten: count(forgotten), Redelivered: count(redelivered),
		Delivered: c.delivered.Load(), Failed: c.failed.Load(), Stored: c.stored.Load(), Dead: c.dead.Load(),
		Lost: c.lost.Load(), Pruned: c.pruned.Load(),
		Settled: c.settled.Load(), SettleTime: time.Duration(c.settleTime.Load()),
	}
	if usage := c.usage.Load(); usage != nil {
		s.Store = *usage
	}
	return s
}
