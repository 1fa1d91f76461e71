package local

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

// sweepStep is the time between sweeps of one shard and the next.
const sweepStep = time.Minute / shardCount

// Keys are the keys that have been seen or claimed. It is safe for concurrent use.
type Keys struct {
	mu     sync.Mutex
	seen   index
	claims Expiring[store.Key, string]
	swept  time.Time
	next   int // the shard to sweep
}

// NewKeys returns an empty set.
func NewKeys() *Keys {
	return &Keys{seen: index{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}}
}

// Expiry returns the Unix millisecond from which something is gone. It rounds up.
func Expiry(now time.Time, lifetime time.Duration) int64 {
	return now.Add(lifetime).Add(time.Millisecond - 1).UnixMilli()
}

// Claim is [store.Store.Claim].
func (k *Keys) Claim(now time.Time, claims []store.Claim) []store.Answer {
	k.mu.Lock()
	defer k.mu.Unlock()
	answers := make([]store.Answer, len(claims))
	for i, c := range claims {
		switch owner, claimed := k.claims.Get(now, c.Key); {
		case k.seen.has(now.UnixMilli(), c.Key):
			answers[i] = store.Duplicate
		case claimed && owner != c.Owner:
			answers[i] = store.Busy
		case c.For > 0:
			k.claims.Set(now, c.Key, c.Owner, c.For)
		default:
			k.claims.Delete(c.Key)
		}
	}
	return answers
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
	steps := min(now.Sub(k.swept).Abs()/sweepStep, shardCount)
	if steps > 0 {
		k.swept = now
	}
	for range steps {
		k.seen.shards[k.next].sweep(now.UnixMilli())
		if k.next = (k.next + 1) % shardCount; k.next == 0 {
			k.claims.Sweep(now)
		}
	}
}
