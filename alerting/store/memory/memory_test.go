package memory_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/alerting/store/storetest"
)

func Example() {
	ctx, s := context.Background(), memory.New()
	var b store.Batch
	b.Put("notes", layout.NewSequence().Next(time.Now()), []byte("hello"))
	if err := s.Commit(ctx, &b); err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Tables(ctx))
	// Output: [{notes 1 5}] <nil>
}

func TestConformance(t *testing.T) {
	for name, create := range map[string]func() *memory.Store{"alone": memory.New, "shared": memory.NewShared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := create().Shared(); got != (name == "shared") {
				t.Errorf("Shared() = %v", got)
			}
			storetest.Run(t, func(*testing.T) storetest.Opener {
				s := create()
				return func() (store.Store, error) { return s, nil }
			})
		})
	}
}

func TestLifetimesAreExactOnAVirtualClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, s := t.Context(), memory.New()
		if _, err := s.Acquire(ctx, store.Lease{Name: "l", Holder: "a"}, time.Hour); err != nil {
			t.Fatal(err)
		}
		err := s.Commit(ctx, &store.Batch{
			Values: []store.Value{{Name: "v", Data: []byte("x"), For: time.Hour}},
			Keys:   []store.Seen{{For: time.Hour}},
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, wait := range []time.Duration{time.Hour - 1, 1} {
			time.Sleep(wait)
			value, _ := s.Value(ctx, "v")
			answers, _ := s.Claim(ctx, []store.Claim{{}})
			_, err := s.Acquire(ctx, store.Lease{Name: "l", Holder: "b"}, time.Hour)
			if stand := wait > 1; (value != nil) != stand || (answers[0] == store.Duplicate) != stand || (err != nil) != stand {
				t.Errorf("after another %v: value %q, answer %v, lease %v", wait, value, answers[0], err)
			}
		}
	})
}

func TestRecordsInAnyOrderFillAndEmptyManyPages(t *testing.T) {
	random, s, want := rand.New(rand.NewPCG(1, 2)), memory.New(), map[store.ID]bool{}
	for _, putShare := range []float64{0.9, 0.5, 0.01, 0, 0.7} {
		var b store.Batch
		for range 20_000 {
			id := store.ID(sample.Key(1 + random.IntN(4000)))
			if want[id] = true; random.Float64() < putShare {
				b.Put("t", id, []byte("x"))
			} else {
				b.Delete("t", id)
				delete(want, id)
			}
		}
		if err := s.Commit(t.Context(), &b); err != nil {
			t.Fatal(err)
		}
		got, _ := s.Scan(t.Context(), "t", store.ID{}, math.MaxInt)
		if !slices.EqualFunc(got, slices.SortedFunc(maps.Keys(want), store.ID.Compare),
			func(r store.Record, id store.ID) bool { return r.ID == id }) {
			t.Fatalf("the table's %d records are not the %d put, in order", len(got), len(want))
		}
	}
}

func BenchmarkStore(b *testing.B) { sample.Benchmark(b, memory.New()) }
