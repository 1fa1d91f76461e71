package store

import (
	"context"
	"crypto/sha256"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Scoped returns a part of s that shares no table, value, key or lease with another
// name's, nor with an engine that uses s itself. The name counts towards
// [MaxTableName]. Closing it leaves s open.
func Scoped(s Store, name string) Store { return scoped{s, "scope " + url.PathEscape(name) + " "} }

type scoped struct {
	whole  Store
	prefix string
}

// edited returns a copy of items, each changed by edit.
func edited[T any](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}

func (s scoped) key(k Key) Key {
	sum := sha256.Sum256(append([]byte(s.prefix), k[:]...))
	return Key(sum[:])
}

func (s scoped) Commit(ctx context.Context, b *Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	return s.whole.Commit(ctx, &Batch{
		Fences: edited(b.Fences, func(l *Lease) { l.Name = s.prefix + l.Name }),
		Writes: edited(b.Writes, func(w *Write) { w.Table = s.prefix + w.Table }),
		Trims:  edited(b.Trims, func(t *Trim) { t.Table = s.prefix + t.Table }),
		Values: edited(b.Values, func(v *Value) { v.Name = s.prefix + v.Name }),
		Keys:   edited(b.Keys, func(k *Seen) { k.Key = s.key(k.Key) }),
	})
}

func (s scoped) Tables(ctx context.Context) (own []Table, err error) {
	tables, err := s.whole.Tables(ctx)
	for _, t := range tables {
		if name, ok := strings.CutPrefix(t.Name, s.prefix); ok {
			t.Name = name
			own = append(own, t)
		}
	}
	return own, err
}

func (s scoped) Scan(ctx context.Context, table string, after ID, limit int) ([]Record, error) {
	return s.whole.Scan(ctx, s.prefix+table, after, limit)
}

func (s scoped) Get(ctx context.Context, table string, ids []ID) ([][]byte, error) {
	return s.whole.Get(ctx, s.prefix+table, ids)
}

func (s scoped) Value(ctx context.Context, name string) ([]byte, error) {
	return s.whole.Value(ctx, s.prefix+name)
}

func (s scoped) Claim(ctx context.Context, claims []Claim) ([]Answer, error) {
	return s.whole.Claim(ctx, edited(claims, func(c *Claim) { c.Key = s.key(c.Key) }))
}

func (s scoped) Acquire(ctx context.Context, want Lease, ttl time.Duration) (Lease, error) {
	want.Name = s.prefix + want.Name
	lease, err := s.whole.Acquire(ctx, want, ttl)
	lease.Name = strings.TrimPrefix(lease.Name, s.prefix)
	return lease, err
}

func (s scoped) Release(ctx context.Context, lease Lease) error {
	lease.Name = s.prefix + lease.Name
	return s.whole.Release(ctx, lease)
}

func (s scoped) Shared() bool { return s.whole.Shared() }
func (s scoped) Close() error { return nil }
