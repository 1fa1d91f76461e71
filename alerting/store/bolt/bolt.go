// Package bolt is a store in one file, for one process. It is built on bbolt.
//
// Records and values stay on disk. Seen keys are also indexed in memory, and
// claims and leases live there alone, so that they end with the process.
package bolt

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/local"
)

// A Store is a [store.Store] in a file. Commits take turns and each waits for the
// disk, so a few large batches go much faster than many small ones.
type Store struct {
	path   string
	db     *bbolt.DB
	file   *os.File // db's own
	keys   *local.Keys
	leases *local.Leases

	// committing keeps a lease from changing hands between a commit's fences and its end.
	committing  sync.Mutex
	stopJanitor func()
}

var _ store.Store = (*Store)(nil)

// A change is a write transaction and the bytes that it moves.
type change struct {
	tx           *bbolt.Tx
	now          time.Time
	added, freed int64
}

// Commit implements [store.Store]. On a full disk it refuses a batch that needs
// more room, and still takes one that deletes about as much as it adds.
func (s *Store) Commit(ctx context.Context, b *store.Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.leases.Check(b.Fences); err != nil {
		return err
	}
	if len(b.Writes)+len(b.Trims)+len(b.Values)+len(b.Keys) == 0 {
		return nil
	}
	now := time.Now()
	err := s.db.Update(func(tx *bbolt.Tx) error {
		c := &change{tx: tx, now: now}
		if err := c.changeTables(b.Writes, b.Trims); err != nil {
			return err
		}
		if err := c.setValues(b.Values); err != nil {
			return err
		}
		if err := c.appendKeys(b.Keys); err != nil {
			return err
		}
		return s.makeRoom(c)
	})
	if err != nil {
		return s.wrap(err)
	}
	s.keys.Mark(now, b.Keys)
	return nil
}

// view calls read in a transaction, whose bytes it must copy.
func view[T any](ctx context.Context, s *Store, read func(*bbolt.Tx) T) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	err = s.db.View(func(tx *bbolt.Tx) error {
		result = read(tx)
		return nil
	})
	return result, s.wrap(err)
}

// Claim implements [store.Store]. It never waits for the disk.
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.keys.Claim(time.Now(), claims), nil
}

// Acquire implements [store.Store]. A renewal never waits for the disk.
func (s *Store) Acquire(ctx context.Context, want store.Lease, ttl time.Duration) (store.Lease, error) {
	if err := ctx.Err(); err != nil {
		return store.Lease{}, err
	}
	if want.Token == 0 {
		s.committing.Lock()
		defer s.committing.Unlock()
	}
	return s.leases.Acquire(time.Now(), want, ttl)
}

// Release implements [store.Store].
func (s *Store) Release(ctx context.Context, lease store.Lease) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.leases.Release(lease)
	return nil
}

// Shared reports false.
func (s *Store) Shared() bool { return false }

// Close waits for calls under way and unlocks the file.
func (s *Store) Close() error {
	s.stopJanitor()
	return s.wrap(s.db.Close())
}

func (s *Store) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.path, err)
}
