package silence_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

func Example() {
	ctx, db := context.Background(), memory.New()
	id, err := silence.Add(ctx, db, silence.Silence{When: `site == 'north'`, Until: time.Now().Add(2 * time.Hour), Comment: "pump swap"})
	if err != nil {
		log.Fatal(err)
	}
	all, err := silence.List(ctx, db)
	fmt.Println(all[0].Comment, err, silence.End(ctx, db, id))
	// Output: pump swap <nil> <nil>
}

func TestMistakesAreRefused(t *testing.T) {
	soon := time.Now().Add(time.Hour)
	for _, s := range []silence.Silence{{}, {From: soon.Add(time.Hour), Until: soon}, {When: "a = 1", Until: soon}} {
		if _, err := silence.Add(t.Context(), memory.New(), s); err == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}

func TestVersion1Opens(t *testing.T) {
	var b store.Batch
	b.Put("silences", store.ID{1}, []byte(`{"version":1,"rule":"r","when":"a","from":"2030-01-01T00:00:00Z","until":"2030-01-02T00:00:00Z","comment":"c"}`))
	db, from := memory.New(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	if err := db.Commit(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	want := silence.Silence{ID: store.ID{1}, Rule: "r", When: "a", From: from, Until: from.AddDate(0, 0, 1), Comment: "c"}
	if all, err := silence.List(t.Context(), db); err != nil || len(all) != 1 || all[0] != want {
		t.Fatalf("got %+v, %v", all, err)
	}
}
