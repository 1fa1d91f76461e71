package bolt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"time"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/local"
)

// never is the expiry of a value that has no lifetime.
const never = 0

// valueKey hashes a long name, which an event may have chosen, since bbolt bounds its keys.
func valueKey(name string) []byte {
	const longest = 256
	if len(name) <= longest {
		return []byte("=" + name)
	}
	sum := sha256.Sum256([]byte(name))
	return append([]byte("#"), sum[:]...)
}

func (c *change) setValues(values []store.Value) error {
	for _, v := range values {
		if err := c.setValue(v); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) setValue(v store.Value) error {
	values, expiries := bucket(c.tx, valuesBucket), bucket(c.tx, expiriesBucket)
	values.FillPercent = bbolt.DefaultFillPercent // names come in no order
	key := valueKey(v.Name)
	if old := values.Get(key); len(old) >= numberSize {
		c.freed += entryOverhead + int64(len(key)+len(old))
		if err := expiries.Delete(append(numbers(number(old)), key...)); err != nil {
			return err
		}
	}
	if v.Data == nil {
		return values.Delete(key)
	}
	expiry := int64(never)
	if v.For != 0 {
		expiry = local.Expiry(c.now, v.For)
		if err := expiries.Put(append(numbers(expiry), key...), nil); err != nil {
			return err
		}
	}
	stored := append(numbers(expiry), v.Data...)
	c.added += entryOverhead + int64(len(key)+len(stored))
	return values.Put(key, stored)
}

// Value implements [store.Store].
func (s *Store) Value(ctx context.Context, name string) ([]byte, error) {
	return view(ctx, s, func(tx *bbolt.Tx) []byte {
		stored := bucket(tx, valuesBucket).Get(valueKey(name))
		if stored == nil || number(stored) != never && expired(stored, time.Now()) {
			return nil
		}
		return bytes.Clone(stored[numberSize:])
	})
}
