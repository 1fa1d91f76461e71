package cqltest

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A Column has a name, whose case counts, and a type.
type Column struct {
	Name string
	Type Type
}

// A Table describes a table. Columns lists those outside the primary key.
type Table struct {
	Keyspace, Name                 string
	Partition, Clustering, Columns []Column
}

// A cell with no value is a tombstone, or was never written.
type cell struct {
	value   []byte
	time    int64
	written bool
	expires time.Time
}

func (c cell) read() []byte {
	if !c.expires.IsZero() && !time.Now().Before(c.expires) {
		return nil
	}
	return c.value
}

// beats settles two writes as Cassandra does: by time, then for a tombstone,
// then for the greater value.
func (c cell) beats(old cell) bool {
	if !old.written || c.time != old.time {
		return !old.written || c.time > old.time
	}
	return old.value != nil && (c.value == nil || bytes.Compare(c.value, old.value) >= 0)
}

// A row has a cell for each column, and a last one by which an INSERT keeps it
// alive without values.
type row struct {
	key   string
	cells []cell
}

// A table keeps tombstones apart from rows, so that a scan does not pay for
// them, and rows in many short sorted runs, so that a write moves few.
type table struct {
	Table
	all        []Column // in the order of SELECT *
	keys       int      // how many of all make the primary key
	runs       [1 << 10][]*row
	tombstones map[string]int64 // by key, or prefix of keys
}

func newTable(def Table) *table {
	byName := func(a, b Column) int { return strings.Compare(a.Name, b.Name) }
	return &table{
		Table:      def,
		all:        slices.Concat(def.Partition, def.Clustering, slices.SortedFunc(slices.Values(def.Columns), byName)),
		keys:       len(def.Partition) + len(def.Clustering),
		tombstones: map[string]int64{},
	}
}

func (t *table) index(name string) int {
	return slices.IndexFunc(t.all, func(c Column) bool { return c.Name == name })
}

// key encodes a partition key, and any clustering values after it, behind the
// partition's token.
func (t *table) key(values [][]byte) string {
	key := make([]byte, 8, 64)
	for i, v := range values {
		if key = t.all[i].Type.appendOrdered(key, v); i == len(t.Partition)-1 {
			binary.BigEndian.PutUint64(key, xxhash.Sum64(key[8:]))
		}
	}
	return string(key)
}

// seek finds where key is, or would be.
func (t *table) seek(key string) (run, at int, found bool) {
	if len(key) < 2 {
		return 0, 0, false
	}
	run = int(key[0])<<2 | int(key[1])>>6
	at, found = slices.BinarySearchFunc(t.runs[run], key, func(r *row, key string) int { return strings.Compare(r.key, key) })
	return run, at, found
}

// scan yields the live rows that have the prefix, starting at from.
func (t *table) scan(prefix, from string) iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for run, at, _ := t.seek(max(prefix, from)); run < len(t.runs); run, at = run+1, 0 {
			for _, r := range t.runs[run][at:] {
				live := slices.ContainsFunc(r.cells[t.keys:], func(c cell) bool { return c.read() != nil })
				if !strings.HasPrefix(r.key, prefix) || live && !yield(r) {
					return
				}
			}
			if prefix != "" {
				return
			}
		}
	}
}

// write merges cells, all written at one time, into a row.
func (t *table) write(values [][]byte, cells []cell, at int64) {
	var key string
	for n := len(t.Partition); n <= t.keys; n++ {
		key = t.key(values[:n])
		if deleted, ok := t.tombstones[key]; ok && at <= deleted {
			return
		}
	}
	run, i, found := t.seek(key)
	if !found {
		for k, v := range values {
			cells[k].value = v
		}
		t.runs[run] = slices.Insert(t.runs[run], i, &row{key, cells})
		return
	}
	old := t.runs[run][i].cells
	for k, c := range cells {
		if c.written && c.beats(old[k]) {
			old[k] = c
		}
	}
}

// erase puts a tombstone over the rows that have the prefix.
func (t *table) erase(prefix string, at int64) {
	if deleted, ok := t.tombstones[prefix]; !ok || at > deleted {
		t.tombstones[prefix] = at
	}
	run, i, _ := t.seek(prefix)
	rows := t.runs[run]
	kept := i
	for ; i < len(rows) && strings.HasPrefix(rows[i].key, prefix); i++ {
		cells := rows[i].cells[t.keys:]
		for k, c := range cells {
			if c.time <= at {
				cells[k] = cell{}
			}
		}
		if slices.ContainsFunc(cells, func(c cell) bool { return c.written }) {
			rows[kept] = rows[i]
			kept++
		}
	}
	t.runs[run] = slices.Delete(rows, kept, i)
}
