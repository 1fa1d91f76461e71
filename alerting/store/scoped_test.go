package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

func TestScopesShareNothing(t *testing.T) {
	ctx, whole := t.Context(), memory.New()
	for i, s := range []store.Store{whole, store.Scoped(whole, "a"), store.Scoped(whole, "a b"), store.Scoped(whole, "a%20b")} {
		lease, leaseErr := s.Acquire(ctx, store.Lease{Name: "leader", Holder: fmt.Sprint(i)}, time.Hour)
		before, claimErr := s.Claim(ctx, []store.Claim{{Key: store.Key{1}, Owner: fmt.Sprint(i), For: time.Hour}})
		absent, valueErr := s.Value(ctx, "v")

		mine := []byte{byte('0' + i)}
		b := store.Batch{
			Fences: []store.Lease{lease}, Trims: []store.Trim{{Table: "t", Through: store.ID{1}}},
			Values: []store.Value{{Name: "v", Data: mine}}, Keys: []store.Seen{{Key: store.Key{1}, For: time.Hour}},
		}
		b.Put("t", store.ID{1}, mine)
		b.Put("t", store.ID{2, byte(i)}, mine)
		commitErr := s.Commit(ctx, &b)

		after, againErr := s.Claim(ctx, []store.Claim{{Key: store.Key{1}}})
		records, scanErr := s.Scan(ctx, "t", store.ID{}, 10)
		got, getErr := s.Get(ctx, "t", []store.ID{{2, byte(i)}})
		tables, tablesErr := s.Tables(ctx)
		if err := errors.Join(leaseErr, claimErr, valueErr, commitErr, againErr, scanErr, getErr, tablesErr); err != nil {
			t.Fatal(err)
		}
		if before[0] != store.Granted || after[0] != store.Duplicate || absent != nil || len(records) != 1 ||
			string(got[0]) != string(mine) || fmt.Sprint(tables) != "[{t 1 1}]" {
			t.Errorf("scope %d: claims %v %v, value %q, records %v, tables %v", i, before, after, absent, records, tables)
		}
		if i == 1 {
			if err := s.Release(ctx, lease); err != nil || !errors.Is(s.Commit(ctx, &b), store.ErrFenced) {
				t.Errorf("a released lease still fences: %v", err)
			}
		}
	}
}
