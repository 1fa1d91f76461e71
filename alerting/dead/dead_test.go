package dead_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

// withLetters returns a store with a letter for each of the last hours. Each event's ID is its position.
func withLetters(letters ...store.DeadLetter) (store.Store, []store.ID) {
	var b store.Batch
	var ids []store.ID
	s, sequence := memory.New(), layout.NewSequence()
	for i, l := range letters {
		l.ID = sequence.Next(time.Now().Add(time.Duration(i-len(letters)) * time.Hour))
		l.Delivery.ID, l.Delivery.EventID, ids = l.ID, strconv.Itoa(i), append(ids, l.ID)
		b.Put(layout.DeadTable, l.ID, layout.EncodeDeadLetter(&l))
	}
	if err := s.Commit(context.Background(), &b); err != nil {
		log.Fatal(err)
	}
	return s, ids
}

func sample() (store.Store, []store.ID) {
	return withLetters(
		store.DeadLetter{Reason: store.Refused, Delivery: store.Delivery{Rule: "a", Destination: "crm crm.example:8443"}},
		store.DeadLetter{Reason: store.Expired, Delivery: store.Delivery{Rule: "a", Destination: "pager"}},
		store.DeadLetter{Reason: store.Refused, Delivery: store.Delivery{Rule: "b", Destination: "crm crm.example.org"}},
	)
}

func events(t *testing.T, s store.Store, f dead.Filter) (ids string) {
	t.Helper()
	for l, err := range dead.List(t.Context(), s, f) {
		if err != nil {
			t.Fatal(err)
		}
		ids += l.Delivery.EventID
	}
	return ids
}

func TestFilters(t *testing.T) {
	s, ids := sample()
	for _, c := range []struct {
		dead.Filter
		want string
	}{
		{dead.Filter{}, "012"},
		{dead.Filter{Rule: "a"}, "01"},
		{dead.Filter{Rule: "a", Reason: store.Refused}, "0"},
		{dead.Filter{Destination: "crm"}, "02"},
		{dead.Filter{Destination: "pager"}, "1"},
		{dead.Filter{Destination: "CRM.example"}, "0"},
		{dead.Filter{Destination: "crm.example:8443"}, "0"},
		{dead.Filter{OlderThan: 90 * time.Minute}, "01"},
		{dead.Filter{NewerThan: 90 * time.Minute}, "2"},
		{dead.Filter{IDs: []store.ID{ids[2], {1}, ids[0], ids[2]}}, "02"},
	} {
		if got := events(t, s, c.Filter); got != c.want {
			t.Errorf("%+v picks %q, want %q", c.Filter, got, c.want)
		}
	}
}

func TestPurgeGoesThroughEveryPage(t *testing.T) {
	letters := slices.Repeat([]store.DeadLetter{{Reason: store.Expired}}, 3000)
	letters[2500].Reason = store.Refused
	s, _ := withLetters(letters...)
	if n, err := dead.Purge(t.Context(), s, dead.Filter{Reason: store.Expired}); n != 2999 || err != nil {
		t.Fatalf("purged %d, %v", n, err)
	}
	if got := events(t, s, dead.Filter{}); got != "2500" {
		t.Fatalf("left %q", got)
	}
}

func TestADamagedLetterHidesNoOthers(t *testing.T) {
	s, ids := sample()
	var b store.Batch
	b.Put(layout.DeadTable, ids[1], []byte{0xff})
	if err := s.Commit(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	if got := events(t, s, dead.Filter{}); got != "02" {
		t.Fatalf("listed %q", got)
	}
	if n, err := dead.Purge(t.Context(), s, dead.Filter{Reason: store.Unreadable}); n != 1 || err != nil {
		t.Fatalf("purged %d, %v", n, err)
	}
}

func TestOneReplayAtATime(t *testing.T) {
	s, _ := sample()
	if _, err := s.Acquire(t.Context(), store.Lease{Name: "replaying", Holder: "other"}, time.Minute); err != nil {
		t.Fatal(err)
	}
	if _, err := dead.Replay(t.Context(), s, dead.Filter{}, dead.Options{}); !errors.Is(err, dead.ErrBusy) {
		t.Fatalf("got %v", err)
	}
}

func Example() {
	ctx := context.Background()
	db, _ := sample()
	refused := dead.Filter{Reason: store.Refused}
	for letter, err := range dead.List(ctx, db, refused) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(letter.Delivery.Rule, "->", letter.Delivery.Destination)
	}
	tally, err := dead.Replay(ctx, db, refused, dead.Options{})
	fmt.Println(tally.Queued, err)
	// Output:
	// a -> crm crm.example:8443
	// b -> crm crm.example.org
	// 2 <nil>
}
