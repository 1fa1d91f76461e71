// Package memory is a store that forgets everything when the process ends.
//
// It suits tests, and hosts that can afford to lose waiting deliveries and dead
// letters. It starts no goroutine and reads [time.Now], so it works under
// testing/synctest.
package memory

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/local"
)

// A Store is a [store.Store] in memory. The bytes that it returns are the ones
// that it was given, so neither side may change them.
type Store struct {
	shared bool
	keys   *local.Keys
	leases *local.Leases

	mu     sync.Mutex
	tables map[string]*table
	values local.Expiring[string, []byte]
}

var _ store.Store = (*Store)(nil)

// New returns an empty store.
func New() *Store {
	return &Store{keys: local.NewKeys(local.DefaultMaxKeys), leases: local.NewLeases(0), tables: make(map[string]*table)}
}

// NewShared returns an empty store that reports itself as shared, so that
// several engines in one process can use it as replicas use Redis.
func NewShared() *Store {
	s := New()
	s.shared = true
	return s
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context, b *store.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := b.Validate(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.leases.Check(b.Fences); err != nil {
		return err
	}
	for _, w := range b.Writes {
		t := s.table(w.Table)
		if w.Data == nil {
			t.delete(w.ID)
		} else {
			t.put(w.Record)
		}
		s.keep(w.Table, t)
	}
	for _, trim := range b.Trims {
		t := s.table(trim.Table)
		t.trim(trim.Through)
		s.keep(trim.Table, t)
	}
	now := time.Now()
	for _, v := range b.Values {
		if v.Data == nil {
			s.values.Delete(v.Name)
		} else {
			s.values.Set(now, v.Name, v.Data, v.For)
		}
	}
	s.keys.Mark(now, b.Keys)
	s.keys.Sweep(now)
	return nil
}

// table returns the named table, or an empty one that is not yet kept.
func (s *Store) table(name string) *table {
	if t, ok := s.tables[name]; ok {
		return t
	}
	return new(table)
}

func (s *Store) keep(name string, t *table) {
	if t.records == 0 {
		delete(s.tables, name)
	} else {
		s.tables[name] = t
	}
}

// locked calls f under the lock, unless ctx is done.
func locked[T any](ctx context.Context, s *Store, f func() T) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return f(), nil
}

// Tables implements [store.Store].
func (s *Store) Tables(ctx context.Context) ([]store.Table, error) {
	return locked(ctx, s, func() (tables []store.Table) {
		for _, name := range slices.Sorted(maps.Keys(s.tables)) {
			t := s.tables[name]
			tables = append(tables, store.Table{Name: name, Records: t.records, Bytes: t.bytes})
		}
		return tables
	})
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, table string, after store.ID, limit int) ([]store.Record, error) {
	return locked(ctx, s, func() []store.Record { return s.table(table).scan(after, limit) })
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, table string, ids []store.ID) ([][]byte, error) {
	return locked(ctx, s, func() [][]byte {
		t, found := s.table(table), make([][]byte, len(ids))
		for i, id := range ids {
			found[i] = t.get(id)
		}
		return found
	})
}

// Value implements [store.Store].
func (s *Store) Value(ctx context.Context, name string) ([]byte, error) {
	return locked(ctx, s, func() []byte {
		data, _ := s.values.Get(time.Now(), name)
		return data
	})
}

// Claim implements [store.Store].
func (s *Store) Claim(ctx context.Context, claims []store.Claim) ([]store.Answer, error) {
	return locked(ctx, s, func() []store.Answer { return s.keys.Claim(time.Now(), claims) })
}

// Acquire implements [store.Store].
func (s *Store) Acquire(ctx context.Context, want store.Lease, ttl time.Duration) (store.Lease, error) {
	if err := ctx.Err(); err != nil {
		return store.Lease{}, err
	}
	s.mu.Lock() // a commit that has passed its fences ends first
	defer s.mu.Unlock()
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

// Shared reports whether the store came from [NewShared].
func (s *Store) Shared() bool { return s.shared }

// Close does nothing, so that a test can hand the store to a restarted engine.
func (s *Store) Close() error { return nil }
