package redis

import (
	"context"

	"github.com/tocsin/tocsin/alerting/store"
)

// Commit implements [store.Store]. The server does nothing else meanwhile, so keep
// a batch to some thousands of changes. Out of memory, it refuses a batch that
// needs more, and still takes one that deletes about as much as it adds.
func (s *Store) Commit(ctx context.Context, b *store.Batch) error {
	if err := b.Validate(); err != nil {
		return err
	}
	keys := []string{leasesKey, sizesKey}
	args := make([]any, 0, 16+2*len(b.Writes)+len(b.Keys))
	added := len(b.Keys) * len(store.Key{})

	args = append(args, len(b.Fences))
	for _, f := range b.Fences {
		args = append(args, f.Name, f.Token)
	}

	tables := byTable(b)
	args = append(args, len(tables))
	for name, t := range tables {
		puts, deletes, size := t.outcome()
		keys = append(keys, dataKey(name), idsKey(name))
		args = append(append(args, name, size, t.through, len(puts)/2), puts...)
		args = append(append(args, len(deletes)), deletes...)
		added += size
	}

	args = append(args, len(b.Values))
	for _, v := range b.Values {
		lifetime := milliseconds(v.For)
		if v.Data == nil || v.For < 0 {
			lifetime = -1
		}
		keys, args = append(keys, valueKey(v.Name)), append(args, lifetime, v.Data)
		added += len(v.Data)
	}

	args = append(args, added)
	for _, seen := range b.Keys {
		keys, args = append(keys, seenKey(seen.Key)), append(args, milliseconds(seen.For))
	}
	return s.run(ctx, s.scripts.commit, keys, args...).Err()
}

// A tableChange is a batch's effect on one table.
type tableChange struct {
	records []*store.Record
	// through is the ID of the furthest trim, or empty.
	through string
}

func byTable(b *store.Batch) map[string]*tableChange {
	tables := make(map[string]*tableChange)
	table := func(name string) *tableChange {
		if tables[name] == nil {
			tables[name] = new(tableChange)
		}
		return tables[name]
	}
	for i := range b.Writes {
		t := table(b.Writes[i].Table)
		t.records = append(t.records, &b.Writes[i].Record)
	}
	for _, trim := range b.Trims {
		t := table(trim.Table)
		t.through = max(t.through, string(trim.Through[:]))
	}
	return tables
}

// outcome keeps only the last write of each ID, so that the script can apply them
// in bulk. It returns the IDs and data to put, the IDs to delete, and the bytes put.
func (t *tableChange) outcome() (puts, deletes []any, size int) {
	last := make(map[store.ID]*store.Record, len(t.records))
	for _, r := range t.records {
		last[r.ID] = r
	}
	for _, r := range t.records {
		switch {
		case last[r.ID] != r:
		case r.Data == nil:
			deletes = append(deletes, r.ID[:])
		default:
			puts, size = append(puts, r.ID[:], r.Data), size+len(r.Data)
		}
	}
	return puts, deletes, size
}
