// Package sample is the contents of the fixtures of format version 1, and the
// workloads of the stores' benchmarks.
//
// The fixtures stand for data in users' hands, so neither they nor these contents
// may change. A new version gets fixtures of its own.
package sample

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
)

// Delivery returns a delivery with every field set.
func Delivery() store.Delivery {
	return store.Delivery{
		ID:     store.ID{0x18, 0x80, 15: 1},
		Source: "devices", Stream: "changes", EventID: "1767225600000-0",
		Headers:  event.Fields{{Name: "Trace", Value: "é1"}, {Name: "Empty"}},
		Data:     []byte(`{"action":"DELETE","id":9007199254740993}`),
		Received: time.Unix(1767225600, 123456789),
		Rule:     "device-deleted", Action: "device-deleted/crm", Fingerprint: "5f1d0c9a7be24630",
		Destination: "crm crm.example", IdempotencyKey: "0c6e1b7d94a3425f8d21e07b5a9c3f68", OrderKey: "cpe-7",
		Attempts: 3, Error: "503 Service Unavailable",
		Due: time.Unix(1767225604, 0), Deadline: time.Unix(1<<34, 999999999),
		Replayed: true, Forced: true,
	}
}

// DeadLetter returns a dead letter of [Delivery].
func DeadLetter() store.DeadLetter {
	return store.DeadLetter{ID: store.ID{0x18, 0x81, 15: 2}, Reason: store.Exhausted, Delivery: Delivery()}
}

// Batch returns one of everything that a store keeps.
func Batch() *store.Batch {
	const ages = 200 * 365 * 24 * time.Hour
	d, letter := Delivery(), DeadLetter()
	b := &store.Batch{
		Values: []store.Value{
			{Name: "position devices", Data: []byte("binlog.000007:4")},
			{Name: strings.Repeat("long ", 60), Data: []byte{0, 0xff}, For: ages},
		},
		Keys: []store.Seen{{Key: store.Key{1}, For: ages}, {Key: store.Key{2}, For: ages}, {Key: store.Key{3}, For: ages / 2}},
	}
	b.Put(layout.DeadTable, letter.ID, layout.EncodeDeadLetter(&letter))
	b.Put("log", store.ID{1}, []byte("first"))
	b.Put("log", store.ID{2}, []byte("second"))
	b.Put(layout.Queue{Owner: "a", Destination: d.Destination}.Table(), d.ID, layout.EncodeDelivery(&d))
	return b
}

// Check fails unless s holds [Batch] and has issued the given token of the lease "reader".
func Check(t *testing.T, s store.Store, token uint64) {
	t.Helper()
	ctx, b := t.Context(), Batch()
	tables, err := s.Tables(ctx)
	var got []store.Write
	for _, table := range tables {
		records, err := s.Scan(ctx, table.Name, store.ID{}, 10)
		for _, r := range records {
			got = append(got, store.Write{Table: table.Name, Record: r})
			table.Bytes -= int64(len(r.Data))
		}
		if err != nil || table.Records != len(records) || table.Bytes != 0 {
			t.Errorf("table %q does not have its stated size: %v", table.Name, err)
		}
	}
	if err != nil || !reflect.DeepEqual(got, b.Writes) {
		t.Errorf("got the records %q, %v, want %q", got, err, b.Writes)
	}
	for _, v := range b.Values {
		if data, err := s.Value(ctx, v.Name); err != nil || !bytes.Equal(data, v.Data) {
			t.Errorf("value %q: got %q, %v, want %q", v.Name, data, err, v.Data)
		}
	}
	for _, seen := range b.Keys {
		if answers, err := s.Claim(ctx, []store.Claim{{Key: seen.Key}}); err != nil || answers[0] != store.Duplicate {
			t.Errorf("key %x: got %v, %v, want a duplicate", seen.Key, answers, err)
		}
	}
	if lease, err := s.Acquire(ctx, store.Lease{Name: "reader", Holder: "b"}, time.Minute); err != nil || lease.Token <= token {
		t.Errorf("got %+v, %v, want a token above %d", lease, err, token)
	}
}
