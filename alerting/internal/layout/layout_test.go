package layout_test

import (
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
)

func TestIDsRiseWhateverTheClockDoes(t *testing.T) {
	now, ids := time.Unix(1e9, 0), layout.NewSequence()
	first := ids.Next(now)
	if !first.Time().Equal(now) || first == layout.NewSequence().Next(now) {
		t.Errorf("%s has the time %v, or another writer made it too", first, first.Time())
	}
	if next := ids.Next(now.Add(-time.Hour)); next.Compare(first) <= 0 {
		t.Errorf("%s follows %s", next, first)
	}
	ahead := layout.NewSequence().Next(now.Add(time.Hour))
	ids.Follow(ahead)
	ids.Follow(first)
	if next := ids.Next(now); next.Compare(ahead) <= 0 {
		t.Errorf("%s follows %s", next, ahead)
	}
}

func TestQueueOfUndoesTable(t *testing.T) {
	want := layout.Queue{Owner: "host-1", Destination: "crm crm.example"}
	if got, ok := layout.QueueOf(want.Table()); !ok || got != want {
		t.Errorf("got %+v, %v, want %+v", got, ok, want)
	}
	if got, ok := layout.QueueOf(layout.DeadTable); ok {
		t.Errorf("the dead letters are the queue %+v", got)
	}
}
