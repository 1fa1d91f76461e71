package alerting

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting/internal/journal"
	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/source"
)

// An outbox is the source of the events that a keeper has committed.
type outbox struct {
	shift  *shift
	table  string
	after  store.ID
	unread atomic.Int64 // bytes, roughly
	ended  atomic.Bool
	grown  signal
}

func newOutbox(s *shift, keeper string) *outbox {
	return &outbox{shift: s, table: outboxPrefix + keeper, grown: newSignal()}
}

const (
	outboxPrefix  = "outbox "
	outputVersion = 1
)

func encodeOutput(stream string, data []byte) []byte {
	b := append(make([]byte, 0, len(stream)+len(data)+4), outputVersion)
	return append(appendParts(b, stream), data...)
}

func decodeOutput(r store.Record) source.Message {
	m := source.Message{ID: r.ID.String(), Data: r.Data}
	length, n := binary.Uvarint(r.Data[1:])
	if rest := r.Data[1+max(n, 0):]; r.Data[0] == outputVersion && n > 0 && length <= uint64(len(rest)) {
		m.Stream = string(rest[:length])
		m.Data, m.Headers, m.Err = noise.CutHeaders(rest[length:])
	} else {
		m.Err = errors.New("a derived event is damaged, or of a later version")
	}
	return m
}

func (o *outbox) filled(bytes int64) {
	o.unread.Add(bytes)
	o.grown.raise()
}

// full says that the keeper should be given no more for now.
func (o *outbox) full() bool { return o.unread.Load() >= o.shift.cfg.Capacity.MemoryBytes }

// end makes Read return [io.EOF] once it has read what is committed.
func (o *outbox) end() {
	o.ended.Store(true)
	o.grown.raise()
}

func (o *outbox) Read(ctx context.Context, dst []source.Message) (int, error) {
	for {
		ended := o.ended.Load()
		records, err := o.shift.cfg.Store.Scan(ctx, o.table, o.after, len(dst))
		for i, r := range records {
			dst[i], o.after = decodeOutput(r), r.ID
			o.unread.Add(-int64(len(r.Data)))
		}
		if err != nil || len(records) > 0 {
			return len(records), err
		}
		if o.unread.Store(0); ended {
			return 0, io.EOF
		}
		if err := o.grown.await(ctx); err != nil {
			return 0, err
		}
	}
}

// Ack does not wait for the commit: an event that outlives a crash is only sent again.
func (o *outbox) Ack(_ context.Context, done []source.Result) error {
	change := new(journal.Change)
	for _, r := range done {
		if id, err := store.ParseID(r.ID); err == nil && r.Err == nil {
			change.Delete(o.table, id)
		}
	}
	o.shift.journal.Submit(change)
	return nil
}
