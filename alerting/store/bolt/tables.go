package bolt

import (
	"bytes"
	"context"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/store"
)

// A table is one that a commit is changing.
type table struct {
	store.Table
	*change
	bucket *bbolt.Bucket // nil until it has a record
}

func (c *change) changeTables(writes []store.Write, trims []store.Trim) error {
	tables := make(map[string]*table)
	open := func(name string) *table {
		if tables[name] == nil {
			size := bucket(c.tx, sizesBucket).Get([]byte(name))
			tables[name] = &table{decodeSize(name, size), c, bucket(c.tx, tablePrefix+name)}
		}
		return tables[name]
	}
	for i := range writes {
		if err := open(writes[i].Table).write(writes[i].ID[:], writes[i].Data); err != nil {
			return err
		}
	}
	for _, trim := range trims {
		if err := open(trim.Table).trim(trim.Through[:]); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := t.save(); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) write(id, data []byte) error {
	if t.bucket == nil {
		if data == nil {
			return nil
		}
		if _, err := t.tx.CreateBucket([]byte(tablePrefix + t.Name)); err != nil {
			return err
		}
		t.bucket = bucket(t.tx, tablePrefix+t.Name)
	}
	if old := t.bucket.Get(id); old != nil {
		t.forget(1, int64(len(old)))
	}
	if data == nil {
		return t.bucket.Delete(id)
	}
	t.Records++
	t.Bytes += int64(len(data))
	t.added += entryOverhead + int64(len(data))
	return t.bucket.Put(id, data)
}

func (t *table) forget(records int, size int64) {
	t.Records -= records
	t.Bytes -= size
	t.freed += int64(records)*entryOverhead + size
}

func (t *table) trim(through []byte) error {
	if t.Records == 0 {
		return nil
	}
	if last, _ := t.bucket.Cursor().Last(); bytes.Compare(last, through) <= 0 {
		t.forget(t.Records, t.Bytes) // save drops the bucket, which is far quicker
		return nil
	}
	return deleteFront(t.bucket, func(id, data []byte) bool {
		if bytes.Compare(id, through) > 0 {
			return false
		}
		t.forget(1, int64(len(data)))
		return true
	})
}

// deleteFront deletes entries from the first on, for as long as goes reports true.
func deleteFront(b *bbolt.Bucket, goes func(key, value []byte) bool) error {
	c := b.Cursor()
	// After a delete, Next skips an entry and First walks every emptied page.
	for key, value := c.First(); key != nil && goes(key, value); key, value = c.Seek(key) {
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return nil
}

// save records the table's size, or drops it if it is empty.
func (t *table) save() error {
	sizes := bucket(t.tx, sizesBucket)
	switch {
	case t.bucket == nil:
		return nil
	case t.Records > 0:
		return sizes.Put([]byte(t.Name), numbers(int64(t.Records), t.Bytes))
	}
	if err := t.tx.DeleteBucket([]byte(tablePrefix + t.Name)); err != nil {
		return err
	}
	return sizes.Delete([]byte(t.Name))
}

func decodeSize(name string, size []byte) store.Table {
	if len(size) != 2*numberSize {
		return store.Table{Name: name}
	}
	return store.Table{Name: name, Records: int(number(size)), Bytes: number(size[numberSize:])}
}

// Tables implements [store.Store].
func (s *Store) Tables(ctx context.Context) ([]store.Table, error) {
	return view(ctx, s, func(tx *bbolt.Tx) (tables []store.Table) {
		c := bucket(tx, sizesBucket).Cursor()
		for name, size := c.First(); name != nil; name, size = c.Next() {
			tables = append(tables, decodeSize(string(name), size))
		}
		return tables
	})
}

// Scan implements [store.Store].
func (s *Store) Scan(ctx context.Context, table string, after store.ID, limit int) ([]store.Record, error) {
	return view(ctx, s, func(tx *bbolt.Tx) (records []store.Record) {
		b := bucket(tx, tablePrefix+table)
		if b == nil {
			return nil
		}
		c := b.Cursor()
		id, data := c.Seek(after[:])
		if bytes.Equal(id, after[:]) {
			id, data = c.Next()
		}
		for size := 0; id != nil && len(records) < limit && size <= store.PageBytes; id, data = c.Next() {
			// Each is copied alone, so that keeping one does not keep its page.
			r := store.Record{Data: bytes.Clone(data)}
			copy(r.ID[:], id)
			records, size = append(records, r), size+len(data)
		}
		return records
	})
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, table string, ids []store.ID) ([][]byte, error) {
	return view(ctx, s, func(tx *bbolt.Tx) [][]byte {
		found := make([][]byte, len(ids))
		if b := bucket(tx, tablePrefix+table); b != nil {
			for i := range ids {
				found[i] = bytes.Clone(b.Get(ids[i][:]))
			}
		}
		return found
	})
}
