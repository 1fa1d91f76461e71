package alerting_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink/sinktest"
)

var writeFixture = flag.String("write-fixture", "", "write what this version stores to a new `file`")

// fixtureRules are those that the fixtures were stored under. They must not change.
func fixtureRules() []alerting.Rule {
	digest, resolve := when("n > 0", digested()), resolving(to("out"))
	digest.Name, resolve.Name = "digest", "resolve"
	return []alerting.Rule{digest, resolve, {From: "in", When: when("plain", to("out")).When, Send: []alerting.Action{{To: "out"}}}}
}

func (b *bench) storeFixture(path string) {
	var out sinktest.Recorder
	out.Break(errDown)
	e := b.start(sinks{"out": &out}, fixtureRules()...)
	b.each(`{"host":"a","n":1}`, down, `{"plain":true}`)
	want(b, "stop", e.stop(), nil)
	out.Stall()
	b.start(sinks{"out": &out}, fixtureRules()...) // which puts those in a snapshot
	b.each(`{"host":"a","n":2}`, `{"host":"b","down":true}`)

	var contents store.Batch
	tables, err := b.disk.Tables(b.Context())
	want(b, "tables", err, nil)
	for _, table := range tables {
		for _, r := range records(b, b.disk, table.Name) {
			contents.Put(table.Name, r.ID, r.Data)
		}
	}
	data, err := json.Marshal(contents.Writes)
	want(b, "marshal", err, nil)
	want(b, "write", os.WriteFile(path, data, 0o600), nil)
}

// TestWhatVersion1StoredOpens covers the tables' names, the actions' identities, the state log and the outbox.
func TestWhatVersion1StoredOpens(t *testing.T) {
	if *writeFixture != "" {
		inBubble(t, func(b *bench) { b.storeFixture(*writeFixture) })
	}
	inBubble(t, func(b *bench) {
		var contents store.Batch
		data, err := os.ReadFile("testdata/version1.json")
		want(b, "read", err, nil)
		want(b, "unmarshal", json.Unmarshal(data, &contents.Writes), nil)
		want(b, "commit", b.disk.Commit(b.Context(), &contents), nil)

		var out sinktest.Recorder
		b.start(sinks{"out": &out}, fixtureRules()...)
		b.each(`{"host":"a","n":1}`, up, up, up, up, up) // the first are redeliveries, by their IDs
		pass(time.Hour)
		wantAll(b, "delivered", slices.Sorted(slices.Values(out.Bodies())),
			`2 from a: [{"host":"a","n":1},{"host":"a","n":2}]`, "a firing", "a resolved", "b firing", `{"plain":true}`)
	})
}
