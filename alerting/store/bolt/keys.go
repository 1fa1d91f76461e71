package bolt

import (
	"cmp"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/local"
)

const (
	keySize = len(store.Key{})
	// runBytes lets four runs of keys fill a page of 4 KiB.
	runBytes = 61 * keySize
)

// appendKeys writes keys in runs that are ordered by expiry. Each lifetime thus
// appends at one place in the file, and whatever has expired is at the front.
func (c *change) appendKeys(keys []store.Seen) error {
	b := bucket(c.tx, keysBucket)
	keys = slices.DeleteFunc(slices.Clone(keys), func(s store.Seen) bool { return s.For <= 0 })
	slices.SortFunc(keys, func(a, b store.Seen) int { return cmp.Compare(a.For, b.For) })
	for len(keys) > 0 {
		expiry := local.Expiry(c.now, keys[0].For)
		var run []byte
		for ; len(keys) > 0 && local.Expiry(c.now, keys[0].For) == expiry && len(run) < runBytes; keys = keys[1:] {
			run = append(run, keys[0].Key[:]...)
		}
		sequence, err := b.NextSequence()
		if err != nil {
			return err
		}
		c.added += entryOverhead + int64(len(run))
		if err := b.Put(numbers(expiry, int64(sequence)), run); err != nil { //nolint:gosec // a counter
			return err
		}
	}
	return nil
}

// restoreKeys indexes the keys that are still alive.
func restoreKeys(tx *bbolt.Tx, keys *local.Keys, now time.Time) {
	c, alive, size := bucket(tx, keysBucket).Cursor(), numbers(now.UnixMilli()+1), 0
	for at, run := c.Seek(alive); at != nil; at, run = c.Next() {
		size += len(run)
	}
	keys.Expect(now, size/keySize)
	for at, run := c.Seek(alive); at != nil; at, run = c.Next() {
		for ; len(run) >= keySize; run = run[keySize:] {
			keys.Restore(now, store.Key(run), number(at))
		}
	}
}
