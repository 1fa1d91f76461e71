package alerting

import (
	"bytes"
	"testing"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/event"
)

// FuzzRecords takes its input as a record of an outbox, and as a silence.
func FuzzRecords(f *testing.F) {
	f.Add(encodeOutput("Out", []byte(`{"a":1}`)))
	f.Add([]byte(`{"version":1,"rule":"r","when":"a > 1","from":"2027-01-01T00:00:00Z","until":"2027-01-02T00:00:00+01:00","comment":"c"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			t.Skip("no store holds an empty record")
		}
		if m := decodeOutput(store.Record{Data: data}); m.Err == nil {
			again := decodeOutput(store.Record{Data: encodeOutput(m.Stream, m.Data)})
			if again.Err != nil || again.Stream != m.Stream || !bytes.Equal(again.Data, m.Data) {
				t.Errorf("%+v came back as %+v", m, again)
			}
		}

		db := memory.New()
		var b store.Batch
		b.Put(layout.SilenceTable, store.ID{1}, data)
		if err := db.Commit(t.Context(), &b); err != nil {
			t.Fatal(err)
		}
		all, _ := silence.List(t.Context(), db)
		for _, s := range all {
			if compiled, err := s.Compile(); err == nil {
				_, _ = compiled.When.Match(new(event.Event))
			}
		}
	})
}
