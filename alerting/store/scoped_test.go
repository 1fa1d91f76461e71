package store_test

import (
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/alerting/store/storetest"
)

// A scope passes the suite while its neighbours hold things of the same names.
func TestScoped(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		whole := memory.New()
		for _, other := range []store.Store{whole, store.Scoped(whole, "a"), store.Scoped(whole, "a b c")} {
			b := store.Batch{Keys: []store.Seen{{Key: store.Key{1}, For: time.Hour}}}
			b.Put(store.DeadTable, store.ID{1}, []byte("not ours"))
			if err := other.Commit(t.Context(), &b); err != nil {
				t.Fatal(err)
			}
		}
		return func() (store.Store, error) { return store.Scoped(whole, "a b"), nil }
	})
}
