package storetest

import (
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// engineChecks use a store as the engine does, with a restart between the steps.
func engineChecks() []check {
	return []check{
		{"ADeliveryWaitsAndBecomesADeadLetter", deliveryWaitsAndDies},
		{"PositionsAndKeysSurviveARestart", positionsAndKeysSurvive},
		{"ASnapshotReplacesItsLog", snapshotReplacesLog},
		{"ReadersSeeWholeCommits", readersSeeWholeCommits},
	}
}

func deliveryWaitsAndDies(s *subject) {
	ids, queue := layout.NewSequence(), layout.Queue{Owner: "a", Destination: "crm example.com"}.Table()
	d := store.Delivery{ID: ids.Next(time.Now()), Rule: "r", Data: []byte(`{"n":1}`), Received: time.Unix(1e9, 1)}
	for d.Attempts < 3 {
		d.Attempts++
		d.Error = fmt.Sprint("failure ", d.Attempts)
		var b store.Batch
		b.Put(queue, d.ID, layout.EncodeDelivery(&d))
		s.commit(b)
		s.reopen()
		s.wantTables(store.Table{Name: queue, Records: 1, Bytes: int64(len(layout.EncodeDelivery(&d)))})
		waiting, err := layout.DecodeDelivery(s.get(queue, d.ID)[0])
		s.ok(err)
		same(s, "the waiting delivery", waiting, d)
	}

	letter := store.DeadLetter{ID: ids.Next(time.Now()), Reason: store.Exhausted, Delivery: d}
	var b store.Batch
	b.Delete(queue, d.ID)
	b.Put(layout.DeadTable, letter.ID, layout.EncodeDeadLetter(&letter))
	s.commit(b)
	s.reopen()
	s.wantTables(store.Table{Name: layout.DeadTable, Records: 1, Bytes: int64(len(layout.EncodeDeadLetter(&letter)))})
	dead, err := layout.DecodeDeadLetter(s.all(layout.DeadTable)[0])
	s.ok(err)
	same(s, "the dead letter", dead, letter)
}

func positionsAndKeysSurvive(s *subject) {
	s.commit(store.Batch{
		Values: []store.Value{{Name: "position", Data: []byte("binlog.7:4")}, {Name: "brief", Data: []byte("x"), For: brief}},
		Keys:   []store.Seen{{Key: key(1), For: long}, {Key: key(2), For: brief}, {Key: key(3), For: 2 * long}},
	})
	time.Sleep(brief + brief/4)
	s.reopen()
	same(s, "the position", string(s.value("position")), "binlog.7:4")
	same(s, "the expired value", s.value("brief"), nil)
	for i, want := range []store.Answer{store.Duplicate, store.Granted, store.Duplicate} {
		same(s, "a claim", s.claim(key(i+1), "a", long), want)
	}
}

func snapshotReplacesLog(s *subject) {
	fences := []store.Lease{s.acquire("window", "a", long)}
	for i := 1; i <= 5; i++ {
		s.commit(store.Batch{Fences: fences, Writes: []store.Write{put("log", i, "event")}})
	}
	s.commit(store.Batch{
		Fences: fences,
		Writes: []store.Write{put("log", 6, "event")},
		Trims:  []store.Trim{{Table: "log", Through: id(4)}},
		Values: []store.Value{{Name: "snapshot", Data: []byte("through 4")}},
	})
	s.reopen()
	same(s, "the snapshot", string(s.value("snapshot")), "through 4")
	s.wantTable("log", put("log", 5, "event"), put("log", 6, "event"))
}

// readersSeeWholeCommits moves records between tables, so that their total never changes.
func readersSeeWholeCommits(s *subject) {
	s.write(put("0 0", 1, "x"), put("1 0", 1, "x"), put("2 0", 1, "x"), put("3 0", 1, "x"))
	s.concurrently(func(st store.Store, worker string) error {
		for i := range 25 {
			move := []store.Write{remove(fmt.Sprint(worker, " ", i), 1), put(fmt.Sprint(worker, " ", i+1), 1, "x")}
			if err := st.Commit(s.Context(), &store.Batch{Writes: move}); err != nil {
				return err
			}
			if tables, err := st.Tables(s.Context()); err != nil {
				return err
			} else if len(tables) != 4 {
				return fmt.Errorf("saw part of a commit: %v", tables)
			}
		}
		return nil
	})
}
