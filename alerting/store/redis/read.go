package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/store"
)

// pageRecords bounds the work of one read or claim, during which Redis serves nobody else.
const pageRecords = 1024

// Tables implements [store.Store].
func (s *Store) Tables(ctx context.Context) ([]store.Table, error) {
	reply, err := s.run(ctx, s.scripts.read, []string{sizesKey}, "HGETALL").StringSlice()
	if err != nil {
		return nil, err
	}
	var tables []store.Table
	for pair := range slices.Chunk(reply, 2) {
		t := store.Table{Name: pair[0]}
		if _, err := fmt.Sscan(pair[1], &t.Records, &t.Bytes); err != nil {
			return nil, s.wrap(fmt.Errorf("the size of table %q: %w", t.Name, store.ErrDamaged))
		}
		tables = append(tables, t)
	}
	slices.SortFunc(tables, func(a, b store.Table) int { return cmp.Compare(a.Name, b.Name) })
	return tables, nil
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, table string, after store.ID, limit int) ([]store.Record, error) {
	var records []store.Record
	for room := store.PageBytes; len(records) < limit && room >= 0; {
		want := min(limit-len(records), pageRecords)
		reply, err := s.run(ctx, s.scripts.scan, []string{dataKey(table), idsKey(table)},
			after[:], want, room).StringSlice()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(reply, 2) {
			copy(after[:], pair[0])
			records = append(records, store.Record{ID: after, Data: []byte(pair[1])})
			room -= len(pair[1])
		}
		if len(reply) < 2*want {
			break
		}
	}
	return records, nil
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, table string, ids []store.ID) ([][]byte, error) {
	found := make([][]byte, len(ids))
	for done := 0; done < len(ids); {
		args := []any{store.PageBytes}
		for i := done; i < min(done+pageRecords, len(ids)); i++ {
			args = append(args, ids[i][:])
		}
		reply, err := s.run(ctx, s.scripts.get, []string{dataKey(table)}, args...).StringSlice()
		if err != nil {
			return nil, err
		}
		for _, data := range reply {
			if data != "" {
				found[done] = []byte(data)
			}
			done++
		}
	}
	return found, nil
}

// Value implements [store.Store].
func (s *Store) Value(ctx context.Context, name string) ([]byte, error) {
	data, err := s.run(ctx, s.scripts.read, []string{valueKey(name)}, "GET").Text()
	switch {
	case errors.Is(err, goredis.Nil):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []byte(data), nil
}
