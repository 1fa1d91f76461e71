package bolt

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/bbolt"
)

const (
	janitorEvery = 5 * time.Second
	// purgeEntries bounds one transaction, behind which commits wait.
	purgeEntries = 1000
)

// startJanitor frees expired keys and values, even while nothing is committed.
func (s *Store) startJanitor() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.stopJanitor = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for tick := time.Tick(janitorEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				s.keys.Sweep(time.Now())
				s.purge(ctx, time.Now())
			}
		}
	}()
}

// purge gives up at an error. Readers ignore what has expired, the next round
// tries again, and a failing disk is reported by commits.
func (s *Store) purge(ctx context.Context, now time.Time) {
	due := func(tx *bbolt.Tx) bool {
		keys, _ := bucket(tx, keysBucket).Cursor().First()
		value, _ := bucket(tx, expiriesBucket).Cursor().First()
		return expired(keys, now) || expired(value, now)
	}
	for {
		if more, _ := view(ctx, s, due); !more {
			return
		}
		if s.db.Update(func(tx *bbolt.Tx) error { return purgeSome(tx, now) }) != nil {
			return
		}
	}
}

func purgeSome(tx *bbolt.Tx, now time.Time) error {
	budget := purgeEntries
	goes := func(key, _ []byte) bool {
		budget--
		return budget >= 0 && expired(key, now)
	}
	var valueErr error
	values := bucket(tx, valuesBucket)
	err := deleteFront(bucket(tx, expiriesBucket), func(key, _ []byte) bool {
		if !goes(key, nil) {
			return false
		}
		valueErr = values.Delete(key[numberSize:])
		return valueErr == nil
	})
	return errors.Join(err, valueErr, deleteFront(bucket(tx, keysBucket), goes))
}

// expired reports whether b starts with an expiry that has come.
func expired(b []byte, now time.Time) bool {
	return len(b) >= numberSize && number(b) <= now.UnixMilli()
}
