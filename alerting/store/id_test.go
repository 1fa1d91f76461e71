package store_test

import (
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
)

func TestIDsRiseWhateverTheClockDoes(t *testing.T) {
	now, ids := time.Unix(1e9, 0), store.NewSequence()
	first := ids.Next(now)
	if !first.Time().Equal(now) || first == store.NewSequence().Next(now) {
		t.Errorf("%s has the time %v, or another writer made it too", first, first.Time())
	}
	if next := ids.Next(now.Add(-time.Hour)); next.Compare(first) <= 0 {
		t.Errorf("%s follows %s", next, first)
	}
	ahead := store.NewSequence().Next(now.Add(time.Hour))
	ids.Follow(ahead)
	ids.Follow(first)
	if next := ids.Next(now); next.Compare(ahead) <= 0 {
		t.Errorf("%s follows %s", next, ahead)
	}
}

func TestParseID(t *testing.T) {
	id := store.ID{0xab, 15: 1}
	if got, err := store.ParseID(id.String()); got != id || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, id)
	}
	for _, text := range []string{"", "ab", id.String() + "00", "z" + id.String()[1:]} {
		if _, err := store.ParseID(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestQueueOfUndoesTable(t *testing.T) {
	want := store.Queue{Owner: "host-1", Destination: "crm crm.example"}
	if got, ok := store.QueueOf(want.Table()); !ok || got != want {
		t.Errorf("got %+v, %v, want %+v", got, ok, want)
	}
	if got, ok := store.QueueOf(store.DeadTable); ok {
		t.Errorf("the dead letters are the queue %+v", got)
	}
}
