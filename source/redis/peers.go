package redis

import (
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// clockSlack covers the rounding of idle times, and clocks that run a little apart.
	clockSlack = 10 * time.Millisecond
	// proofOfLife is how often a consumer must stir to count as alive. Once is not
	// enough, as loading an append-only file resets everyone's idle time.
	proofOfLife = 2
)

// A peer is another consumer in the group.
type peer struct {
	name    string
	pending int64
	// foreign says that it is not Tocsin, and so sends no heartbeat.
	foreign bool
	// idle is Redis's figure, which includes the time that Redis was out of reach.
	idle time.Duration
	// silence is the part of idle in which the peer could have been heard.
	silence time.Duration
	// stirs counts the surveys that found it active, since it was last taken for dead.
	stirs int
}

func (p peer) alive() bool { return p.stirs >= proofOfLife }

// A watch tells dead consumers from live ones, by comparing surveys of the group.
type watch struct {
	cfg   Config
	self  string
	peers map[string]peer // nil before the first survey
	// last is when the previous survey was answered, or else when Redis was first tried.
	last time.Time
	// since is when the present run of unbroken surveys began, and zero after a failure.
	since time.Time
}

func (w *watch) interrupt() { w.since = time.Time{} }

// observe takes in a survey that was made between asked and answered.
func (w *watch) observe(consumers []redis.XInfoConsumer, asked, answered time.Time) {
	elapsed := answered.Sub(w.last)
	unbroken := !w.since.IsZero() && elapsed < w.cfg.ClaimAfter/2
	if !unbroken {
		w.since = answered
	}
	idle := make(map[string]time.Duration, len(consumers))
	for _, c := range consumers {
		idle[c.Name] = c.Idle
	}
	peers := make(map[string]peer, len(consumers))
	for _, c := range consumers {
		if c.Name == w.self || c.Name == badgePrefix+w.self {
			continue
		}
		badge, badged := idle[badgePrefix+c.Name]
		badged = badged && badge < c.Idle+w.cfg.ClaimAfter // else another program has taken the name
		p := peer{
			name: c.Name, pending: c.Pending, idle: c.Idle, silence: max(0, c.Idle-elapsed),
			foreign: !badged && !strings.HasPrefix(c.Name, consumerPrefix),
		}
		before, known := w.peers[c.Name]
		if known {
			p.silence = min(c.Idle, before.silence+min(elapsed, 2*w.cfg.pulse()))
		}
		if p.silence < w.patience(p) {
			p.stirs = before.stirs
		}
		if unbroken && (!known || c.Idle+clockSlack < before.idle+asked.Sub(w.last)) {
			p.stirs++
		}
		peers[c.Name] = p
	}
	w.peers, w.last = peers, answered
}

// patience is how long p may be silent and still be at work.
func (w *watch) patience(p peer) time.Duration {
	if p.foreign {
		return w.cfg.ClaimForeignAfter
	}
	return w.cfg.ClaimAfter
}

// dead is false for a while after Redis comes into reach, so that the living can reconnect.
func (w *watch) dead(p peer) bool {
	return p.silence >= w.patience(p) && w.last.Sub(w.since) >= w.cfg.ClaimAfter/2
}

// inDoubt reports whether a reader that needs every entry, in order, must wait to learn
// p's fate: it holds entries, or its next heartbeat is not yet overdue.
func (w *watch) inDoubt(p peer) bool {
	return !p.alive() && (p.pending > 0 || !p.foreign && p.silence < 3*w.cfg.pulse())
}
