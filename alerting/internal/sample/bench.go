package sample

import (
	"encoding/binary"
	"strconv"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// RecordBytes is the size of the records that [Backlog] makes.
const RecordBytes = 600

// Backlog returns a batch that adds n records to the end of a table.
func Backlog(ids *layout.Sequence, table string, n int) *store.Batch {
	b, data, now := new(store.Batch), make([]byte, RecordBytes), time.Now()
	for range n {
		b.Put(table, ids.Next(now), data)
	}
	return b
}

// Key returns the nth of a series of keys.
func Key(n int) (key store.Key) {
	binary.BigEndian.PutUint64(key[8:], uint64(n)) //nolint:gosec // not negative
	return key
}

// Benchmark measures an empty store. With -benchtime=1000x it holds a million records.
func Benchmark(b *testing.B, s store.Store) {
	const page = 1000
	ctx, ids := b.Context(), layout.NewSequence()
	must := func(b *testing.B, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	measure := func(name string, items int, step func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step(b)
			}
			b.ReportMetric(float64(b.N*items)/b.Elapsed().Seconds(), "items/s")
		})
	}
	// next returns the page after an ID, and adds one off the clock if there is none.
	next := func(b *testing.B, table string, after store.ID) []store.Record {
		for {
			records, err := s.Scan(ctx, table, after, page)
			if must(b, err); len(records) > 0 {
				return records
			}
			b.StopTimer()
			must(b, s.Commit(ctx, Backlog(ids, table, page)))
			b.StartTimer()
		}
	}

	for _, n := range []int{page, 64, 1} {
		measure("append/"+strconv.Itoa(n), n, func(b *testing.B) { must(b, s.Commit(ctx, Backlog(ids, "t", n))) })
	}
	var after store.ID
	measure("scan", page, func(b *testing.B) {
		records := next(b, "t", after)
		after = records[len(records)-1].ID
	})
	measure("drain", page, func(b *testing.B) {
		var batch store.Batch
		for _, r := range next(b, "t", store.ID{}) {
			batch.Delete("t", r.ID)
		}
		must(b, s.Commit(ctx, &batch))
	})
	measure("append/drained", 1, func(b *testing.B) { must(b, s.Commit(ctx, Backlog(ids, "t", 1))) })
	n, claims, batch := 0, make([]store.Claim, page), store.Batch{Keys: make([]store.Seen, page)}
	measure("dedupe", page, func(b *testing.B) {
		for i := range page {
			n++
			claims[i], batch.Keys[i] = store.Claim{Key: Key(n), Owner: "a", For: time.Minute}, store.Seen{Key: Key(n), For: time.Hour}
		}
		_, err := s.Claim(ctx, claims)
		must(b, err)
		must(b, s.Commit(ctx, &batch))
	})
}
