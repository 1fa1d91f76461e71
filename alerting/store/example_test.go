package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

// Two engines share one store, and neither sees what the other keeps.
func ExampleScoped() {
	ctx, db := context.Background(), memory.New()
	north, south := store.Scoped(db, "north"), store.Scoped(db, "south")

	var b store.Batch
	b.Put("notes", store.ID{1}, []byte("pump P2"))
	if err := north.Commit(ctx, &b); err != nil {
		log.Fatal(err)
	}
	fmt.Println(north.Tables(ctx))
	fmt.Println(south.Tables(ctx))
	// Output:
	// [{notes 1 7}] <nil>
	// [] <nil>
}
