package alerting_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

// A readCounter is a store that counts the calls of Get, and the records that they ask for.
type readCounter struct {
	store.Store
	trips, records atomic.Int64
}

func (c *readCounter) Get(ctx context.Context, table string, ids []store.ID) ([][]byte, error) {
	c.trips.Add(1)
	c.records.Add(int64(len(ids)))
	return c.Store.Get(ctx, table, ids)
}

func TestABacklogOfFewKeysIsReadByThePage(t *testing.T) {
	const events = 3000
	for _, keys := range []int{1, 5} {
		t.Run(fmt.Sprint(keys), func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var down sinktest.Recorder
				down.Break(errDown)
				for i := range events {
					b.publish(`{"key":%d,"n":%d}`, i%keys, i/keys)
				}
				e := b.start(sinks{"out": &down}, ordered(to("out")))
				pass(time.Second)
				want(b, "stop", e.stop(), nil)
				want(b, "waiting", b.waiting(), events)

				var mu sync.Mutex
				next, reads := make([]int, keys), &readCounter{Store: b.disk}
				up := sink.Func(func(_ context.Context, n sink.Notification) error {
					mu.Lock()
					defer mu.Unlock()
					k := keyedOf(b, n.Body)
					if k.N != next[k.Key] {
						b.Errorf("key %d got %d, want %d", k.Key, k.N, next[k.Key])
					}
					next[k.Key]++
					return nil
				})
				e = b.startWith(alerting.Config{Store: reads, Sinks: sinks{"out": up}, Rules: []alerting.Rule{ordered(to("out"))}})
				pass(time.Minute)
				want(b, "delivered", e.Stats().Delivered, events)
				want(b, "waiting", b.waiting(), 0)
				want(b, "records read", reads.records.Load(), events)
				if trips := reads.trips.Load(); trips > events/20 {
					b.Errorf("%d trips to the store for %d deliveries", trips, events)
				}
			})
		})
	}
}
