package local

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

const (
	sweepEvery = time.Minute
	// hurriedSweep is the period for each key of a full set, which is many times what looking at one takes.
	hurriedSweep = 100 * time.Nanosecond
)

// DefaultMaxKeys is a day of a thousand new keys a second, with some to spare.
const DefaultMaxKeys = 100_000_000

// Keys are the keys that have been seen or claimed. It is safe for concurrent use.
type Keys struct {
	mu     sync.Mutex
	seen   index
	limit  int
	claims Expiring[store.Key, string]
	swept  time.Time
	next   int // the shard to sweep
}

// NewKeys returns an empty set that grants no new claim while it has limit keys.
func NewKeys(limit int) *Keys {
	return &Keys{limit: limit, seen: index{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}}
}

// Expiry returns the Unix millisecond from which something is gone. It rounds up.
func Expiry(now time.Time, lifetime time.Duration) int64 {
	return now.Add(lifetime).Add(time.Millisecond - 1).UnixMilli()
}

// Claim is [store.Store.Claim]. A full set refuses rather than forget a key, which
// would let a duplicate through. Claims that are under way can still be marked.
func (k *Keys) Claim(now time.Time, claims []store.Claim) []store.Answer {
	k.mu.Lock()
	defer k.mu.Unlock()
	full := k.isFull(now)
	answers := make([]store.Answer, len(claims))
	for i, c := range claims {
		switch owner, claimed := k.claims.Get(now, c.Key); {
		case k.seen.has(now.UnixMilli(), c.Key):
			answers[i] = store.Duplicate
		case claimed && owner != c.Owner:
			answers[i] = store.Busy
		case full && !claimed && c.For > 0:
			answers[i] = store.Full
		case c.For > 0:
			k.claims.Set(now, c.Key, c.Owner, c.For)
		default:
			k.claims.Delete(c.Key)
		}
	}
	return answers
}

func (k *Keys) isFull(now time.Time) bool {
	if k.seen.count >= k.limit {
		k.sweep(now, min(sweepEvery, time.Duration(k.seen.count)*hurriedSweep))
	}
	return k.seen.count >= k.limit
}

// Mark records keys as seen and ends the claims on them.
func (k *Keys) Mark(now time.Time, keys []store.Seen) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range keys {
		k.claims.Delete(s.Key)
		if s.For > 0 {
			k.seen.add(now.UnixMilli(), s.Key, Expiry(now, s.For))
		}
	}
}

// Expect makes room for so many more keys, which spares growing step by step.
func (k *Keys) Expect(now time.Time, keys int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range k.seen.shards {
		sh := &k.seen.shards[i]
		sh.rebuild(now.UnixMilli(), sh.used+keys/shardCount)
	}
}

// Restore records a key that was seen earlier, given its [Expiry].
func (k *Keys) Restore(now time.Time, key store.Key, expiry int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.seen.add(now.UnixMilli(), key, expiry)
}

// Sweep frees what has expired. However often it is called, it passes over the
// whole set once a minute.
func (k *Keys) Sweep(now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sweep(now, sweepEvery)
}

// sweep does its share of one pass over the shards in each period.
func (k *Keys) sweep(now time.Time, period time.Duration) {
	steps := min(now.Sub(k.swept).Abs()/max(1, period/shardCount), shardCount)
	if steps > 0 {
		k.swept = now
	}
	for range steps {
		k.seen.sweep(now.UnixMilli(), &k.seen.shards[k.next])
		if k.next = (k.next + 1) % shardCount; k.next == 0 {
			k.claims.Sweep(now)
		}
	}
}
