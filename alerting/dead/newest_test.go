package dead_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

func TestNewestIsTheListBackwards(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		db := memory.New()
		var b store.Batch
		var want []store.ID
		for range rapid.IntRange(0, 4).Draw(t, "bursts") {
			age := rapid.SampledFrom([]time.Duration{-time.Hour, 0, time.Second, time.Hour, 900 * time.Hour}).Draw(t, "age")
			ids, at := layout.NewSequence(), time.Now().Add(-age)
			for range rapid.SampledFrom([]int{1, 3, 700}).Draw(t, "letters") {
				want = append(want, ids.Next(at))
				b.Put(layout.DeadTable, want[len(want)-1], []byte("damaged, and listed all the same"))
			}
		}
		if err := db.Commit(ctx, &b); err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(want, func(a, b store.ID) int { return b.Compare(a) })
		var before store.ID
		if seen := rapid.IntRange(0, len(want)).Draw(t, "seen"); seen > 0 {
			before, want = want[seen-1], want[seen:]
		}
		var got []store.ID
		for l, err := range dead.Newest(ctx, db, dead.Filter{}, before) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, l.ID)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %d letters, want %d, newest first", len(got), len(want))
		}
	})
}
