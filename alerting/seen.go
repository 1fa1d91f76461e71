package alerting

import (
	"time"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/store"
)

// A key that a crash forgets costs a duplicate at worst, whereas a commit for each
// would cost half the throughput. So only promptKeys a second are written before
// their messages are acknowledged, and the others within seenLinger.
const (
	promptKeys = 100
	seenLinger = 20 * time.Millisecond
)

// markSeen notes that all behind a gate is settled.
func (s *shift) markSeen(g *gate) {
	gs, r := &s.gates, g.receipt
	gs.mu.Lock()
	twins := g.twins
	g.twins, g.inner, g.receipt, g.seen = nil, nil, nil, true
	gs.settled = append(gs.settled, g)
	first := len(gs.settled) == 1
	prompt := first && time.Since(gs.flooded) > 2*seenLinger && gs.prompt.Allow()
	gs.mu.Unlock()

	s.dropTwins(twins)
	if prompt {
		s.writeSeen(r)
		return
	}
	if r.release(); first {
		time.AfterFunc(seenLinger, func() { s.writeSeen(nil) })
	}
}

// writeSeen commits the settled keys, and then releases waiting if that is not nil.
// Their gates hold the keys until the Store can answer for them.
func (s *shift) writeSeen(waiting *receipt) {
	gs, now := &s.gates, time.Now()
	gs.mu.Lock()
	settled := gs.settled
	if gs.settled = nil; len(settled) > promptKeys {
		gs.flooded = now
	}
	gs.mu.Unlock()

	change := &journal.Change{Done: func(err error) {
		if waiting != nil { // even if the Store is failing: the event itself is settled
			waiting.release()
			waiting = nil
		}
		if err != nil {
			return
		}
		gs.mu.Lock()
		defer gs.mu.Unlock()
		for _, g := range settled {
			gs.forget(g)
		}
	}}
	change.Keys = make([]store.Seen, len(settled))
	for i, g := range settled {
		change.Keys[i] = store.Seen{Key: g.key, For: max(0, g.until.Sub(now))}
	}
	s.journal.Submit(change)
}
