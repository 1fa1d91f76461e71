package local

import (
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/tocsin/tocsin/alerting/store"
)

// An index maps keys to their expiry, in Unix milliseconds. Unlike a Go map it
// shrinks, and a slot takes 16 bytes. It tells keys apart by 88 bits of hash:
// among ten million, fewer than one look-up in 10^19 finds the wrong one.
type index struct {
	seeds [2]maphash.Seed
	// Each shard is resized alone, which keeps pauses and spare memory small.
	shards [shardCount]shard
	// count is the sum of what the shards have counted.
	count int
}

const (
	shardCount = 256
	expiryBits = 48
	expiryMask = 1<<expiryBits - 1
)

// A slot is 80 bits of hash and an expiry, which is zero if the slot is free.
type slot struct{ hash, rest uint64 }

func (s slot) until() int64 { return int64(s.rest & expiryMask) }

// A shard is a table with linear probing. Slots are freed only by a rebuild.
type shard struct {
	slots []slot
	used  int
	// counted is how many keys were alive at the last sweep, and those added since.
	counted int
	// soonest is at or before the first expiry.
	soonest int64
}

func (x *index) locate(key store.Key) (*shard, slot) {
	second := maphash.Comparable(x.seeds[1], key)
	return &x.shards[second%shardCount], slot{maphash.Comparable(x.seeds[0], key), second &^ expiryMask}
}

func (x *index) has(now int64, key store.Key) bool {
	sh, want := x.locate(key)
	return sh.used > 0 && sh.find(want).until() > now
}

// add keeps the later expiry if the key is there already.
func (x *index) add(now int64, key store.Key, until int64) {
	sh, want := x.locate(key)
	if sh.used >= len(sh.slots)*7/8 {
		sh.rebuild(now, sh.live(now))
	}
	want.rest |= uint64(until) & expiryMask //nolint:gosec // after 1970
	if was := sh.put(want); was <= now {
		x.recount(sh, sh.counted+1)
	}
}

func (x *index) recount(sh *shard, n int) {
	x.count, sh.counted = x.count+n-sh.counted, n
}

// find returns the slot that has want's hash, or the free one where it belongs.
func (sh *shard) find(want slot) *slot {
	size := uint64(len(sh.slots))
	for i, _ := bits.Mul64(want.hash, size); ; i++ {
		if i == size {
			i = 0
		}
		if s := &sh.slots[i]; s.until() == 0 || s.hash == want.hash && s.rest>>expiryBits == want.rest>>expiryBits {
			return s
		}
	}
}

// put returns the expiry that the slot had.
func (sh *shard) put(want slot) (was int64) {
	s := sh.find(want)
	if was = s.until(); was == 0 {
		sh.used++
	}
	if want.until() > was {
		*s = want
		sh.soonest = min(sh.soonest, want.until())
	}
	return was
}

func (sh *shard) live(now int64) (n int) {
	if now < sh.soonest {
		return sh.used
	}
	for _, s := range sh.slots {
		if s.until() > now {
			n++
		}
	}
	return n
}

func (sh *shard) rebuild(now int64, live int) {
	old := sh.slots
	*sh = shard{slots: make([]slot, 8+live*8/5), counted: sh.counted, soonest: math.MaxInt64}
	for _, s := range old {
		if s.until() > now {
			sh.put(s)
		}
	}
}

// sweep frees the expired slots, if they are worth the copying.
func (x *index) sweep(now int64, sh *shard) {
	live := sh.live(now)
	if x.recount(sh, live); live == 0 {
		*sh = shard{}
	} else if live <= sh.used*3/4 {
		sh.rebuild(now, live)
	}
}
