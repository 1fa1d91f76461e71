package admin_test

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/event"
)

type excerpt struct {
	Text  string
	Bytes int
	Cut   bool
}

type recent struct {
	Events []struct {
		ID, Stream string
		Event      excerpt
		Headers    map[string]string
		HeadersCut bool `json:"headers_cut"`
		Outcomes   []struct{ Outcome string }
		More       int `json:"more_outcomes"`
	}
	Matching int
	Kept     []struct {
		Outcome            alerting.Outcome
		Records, Forgotten int
	}
}

func record(outcome alerting.Outcome, id string, size int) alerting.Record {
	r := alerting.Record{Time: time.Now(), Outcome: outcome, Source: "devices", Stream: "devices", EventID: id, Data: bytes.Repeat([]byte("x"), size)}
	if outcome != alerting.Unmatched {
		r.Rule, r.Sink, r.Host, r.Attempt, r.Took = "device-deleted", "crm", "crm.example:443", 1, time.Millisecond
	}
	return r
}

func TestTheHistoryGroupsAndFilters(t *testing.T) {
	p := newPlant(t, must(admin.New(admin.Config{})), "")
	p.submit(t, `{"pump": "Öst", "bar": 1}`, `{"bar": 7, "celsius": 99}`)
	p.bury(t, `{"bar": 8}`)
	for query, want := range map[string]string{
		"":                              "[{failed} {dead}][{delivered} {delivered}][{unmatched}]",
		"limit=1":                       "[{failed} {dead}]",
		"rule=heat":                     "[{delivered} {delivered}]",
		"rule=heat&outcome=dead":        "",
		"outcome=dead&source=plant":     "[{failed} {dead}]",
		"source=other":                  "",
		"q=%C3%B6ST+pump":               "[{unmatched}]",
		"q=will+not+take&rule=pressure": "[{failed} {dead}]",
	} {
		var got strings.Builder
		for _, e := range call[recent](t, p, "GET history?"+query, "").Events {
			fmt.Fprint(&got, e.Outcomes)
		}
		if got.String() != want {
			t.Errorf("%q gives %s, want %s", query, &got, want)
		}
	}
}

func TestAFloodEvictsOnlyItsOwnKind(t *testing.T) {
	p := newPlant(t, must(admin.New(admin.Config{HistoryRecords: 100})), "")
	p.Observe(record(alerting.Failed, "rare", 100))
	p.Observe(record(alerting.Throttled, "rare", 100))
	const flood = 10_001
	for i := range flood {
		p.Observe(record(alerting.Unmatched, fmt.Sprint("u", i), 100))
		p.Observe(record(alerting.Delivered, "popular", 100))
	}
	if got := call[recent](t, p, "GET history?q=rare", ""); got.Matching != 1 || len(got.Events[0].Outcomes) != 2 {
		t.Errorf("of the rare event there is %+v", got.Events)
	}
	got := call[recent](t, p, "GET history", "")
	if k := got.Kept[0]; k.Records < 50 || k.Records > 100 || k.Records+k.Forgotten != flood || got.Events[1].ID != "u10000" {
		t.Errorf("kept %+v, the latest being %s", k, got.Events[1].ID)
	}
	if e := got.Events[0]; len(e.Outcomes) != 30 || e.More != 21 {
		t.Errorf("the popular event shows %d outcomes and counts %d more", len(e.Outcomes), e.More)
	}
}

func TestLargeRecordsAreCutAndBounded(t *testing.T) {
	const bound = 256 << 10
	h, long := must(admin.New(admin.Config{HistoryBytes: bound, EventBytes: 65535})), strings.Repeat("é", 100_000)
	huge := record(alerting.Dead, long, 1<<20)
	huge.Source, huge.Stream, huge.Rule, huge.Sink, huge.Host, huge.Error = long, long, long, long, long, long
	huge.Headers = event.Fields{{Name: "Short", Value: "kept"}, {Name: "Long", Value: long}}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 1000 {
		h.Observe(huge)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 2*bound {
		t.Errorf("allocated %d bytes for a bound of %d", after.TotalAlloc-before.TotalAlloc, bound)
	}
	newPlant(t, h, "")
	e := call[recent](t, h, "GET history", "").Events[0]
	if len(e.Event.Text) != 65535 || e.Event.Bytes != 1<<20 || !e.Event.Cut || !e.HeadersCut || len(e.Headers) != 1 || e.Headers["Short"] != "kept" {
		t.Errorf("kept %d of %d bytes, cut %v, and the headers %v", len(e.Event.Text), e.Event.Bytes, e.Event.Cut, e.Headers)
	}
}

func TestObservingDoesNotAllocate(t *testing.T) {
	var observer alerting.Observer = must(admin.New(admin.Config{}))
	r := record(alerting.Delivered, "1798889000000-0", 500)
	fill := func() {
		for range 5000 {
			observer.Observe(r)
		}
	}
	if n := testing.AllocsPerRun(3, fill); n != 0 {
		t.Errorf("%v allocations once the history is full", n)
	}
}

func BenchmarkObserve(b *testing.B) {
	for _, outcome := range []alerting.Outcome{alerting.Unmatched, alerting.Delivered} {
		for _, size := range []int{500, 100_000} {
			observer, r := must(admin.New(admin.Config{})).Observer(""), record(outcome, "1798889000000-0", size)
			b.Run(fmt.Sprintf("%s/%d bytes", outcome, size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					observer.Observe(r)
				}
			})
			b.Run(fmt.Sprintf("%s/%d bytes in parallel", outcome, size), func(b *testing.B) {
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						observer.Observe(r)
					}
				})
			})
		}
	}
}
