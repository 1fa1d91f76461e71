package cassandra_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
	"github.com/tocsin/tocsin/source/sourcetest"
)

const drainRows = 100_000

// BenchmarkDrain empties a table through the source, and another with the bare driver.
func BenchmarkDrain(b *testing.B) {
	var bare, ours time.Duration
	for b.Loop() {
		bare += drainBare(b, filled(b))
		ours += drain(b, filled(b))
	}
	b.ReportMetric(float64(b.N*drainRows)/bare.Seconds(), "bare-rows/s")
	b.ReportMetric(float64(b.N*drainRows)/ours.Seconds(), "rows/s")
	b.ReportMetric(100*bare.Seconds()/ours.Seconds(), "%-of-bare")
}

func filled(b *testing.B) *table {
	tb := newTable(b, cassandra.Columns)
	var group errgroup.Group
	group.SetLimit(128)
	for i := range drainRows {
		group.Go(func() error {
			return tb.write(fmt.Sprint(i), props{"streamId": "typed:1.0.0", "text": "Sri Lanka", "requestCount": "601"})
		})
	}
	must(b, group.Wait())
	return tb
}

// drainBare has the source's page size, and as many deletes under way.
func drainBare(b *testing.B, tb *table) time.Duration {
	start := time.Now()
	var group errgroup.Group
	keys := make(chan string, 1000)
	for range 128 {
		group.Go(func() (err error) {
			for key := range keys {
				if err == nil {
					err = tb.admin.Query("DELETE FROM "+tb.name+" WHERE id = ?", key).ExecContext(b.Context())
				}
			}
			return err
		})
	}
	rows := tb.admin.Query("SELECT id, streamid, text, requestcount, ratio, urgent FROM " + tb.name).PageSize(1000).IterContext(b.Context())
	for v := [6]string{}; rows.Scan(&v[0], &v[1], &v[2], &v[3], &v[4], &v[5]); {
		keys <- v[0]
	}
	close(keys)
	must(b, rows.Close())
	must(b, group.Wait())
	took := time.Since(start)
	tb.wantEmpty()
	return took
}

// drain reads on one goroutine and acknowledges on another, as the engine does.
func drain(b *testing.B, tb *table) time.Duration {
	src := tb.open()
	start := time.Now()
	group, ctx := errgroup.WithContext(b.Context())
	batches := make(chan []source.Result, 1)
	group.Go(func() (err error) {
		for batch := range batches {
			if err == nil {
				err = src.Ack(ctx, batch)
			}
		}
		return err
	})
	dst := make([]source.Message, 1000)
	for total := 0; total < drainRows; {
		n, err := src.Read(ctx, dst)
		must(b, err)
		batches <- results(dst[:n], nil)
		total += n
	}
	close(batches)
	must(b, group.Wait())
	took := time.Since(start)
	// Maps never shrink, so what opening again frees shows the most that the source held.
	held := liveHeap()
	must(b, src.Open(b.Context(), sourcetest.NewState(b)))
	b.ReportMetric(held-liveHeap(), "held-MB")
	tb.wantEmpty()
	return took
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
