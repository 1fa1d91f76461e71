package prometheus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

func TestAnEngineWithADestinationThatIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := source.NewPush()
		exporter := watchRunning(t, alerting.Config{
			Store: memory.New(), Logger: slog.New(slog.DiscardHandler), Sources: map[string]source.Source{"in": in},
			Sinks: map[string]sink.Sink{
				"up":   sink.Func(func(context.Context, sink.Notification) error { time.Sleep(50 * time.Millisecond); return nil }),
				"down": sink.Func(func(context.Context, sink.Notification) error { return errors.New("no") }),
			},
			Rules: []alerting.Rule{{Name: "all", From: "in", Send: []alerting.Action{{To: "up"}, {To: "down"}}}},
		})
		for range 20 {
			if err := in.Submit(t.Context(), []byte("{}")); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Minute)

		for series, value := range map[string]float64{
			"tocsin_source_events_read_total source=in":                    20,
			"tocsin_source_state source=in state=reading":                  1,
			"tocsin_rule_deliveries_total outcome=delivered rule=all":      20,
			"tocsin_destination_deliveries_total outcome=stored sink=down": 20,
			"tocsin_destination_waiting_deliveries sink=down":              20,
			"tocsin_destination_open_breakers sink=down":                   1,
			"tocsin_destination_open_breakers sink=up":                     0,
			"tocsin_destination_oldest_waiting_seconds sink=up":            0,
			"tocsin_destination_latency_seconds sink=up":                   20,
			"tocsin_engines_unready":                                       0,
		} {
			want(t, exporter.Collector, series, value)
		}
		if age := scrape(t, exporter.Collector)["tocsin_destination_oldest_waiting_seconds sink=down"]; age < 60 || age > 70 {
			t.Errorf("the oldest delivery has waited %v s, want a little over 60", age)
		}
		for _, line := range []string{
			`tocsin_destination_attempt_seconds_bucket{host="",sink="up",tenant="",le="0.025"} 0`,
			`tocsin_destination_attempt_seconds_bucket{host="",sink="up",tenant="",le="0.1"} 20`,
			`tocsin_destination_attempt_seconds_sum{host="",sink="up",tenant=""} 1`,
		} {
			if !strings.Contains(page(t, exporter), line+"\n") {
				t.Errorf("the page lacks %s", line)
			}
		}
	})
}

func BenchmarkScrapeOf100000BusyRules(b *testing.B) {
	in := source.NewPush()
	cfg := alerting.Config{
		Store: memory.New(), Logger: slog.New(slog.DiscardHandler), Sources: map[string]source.Source{"in": in},
		Sinks: map[string]sink.Sink{"out": sink.Func(func(context.Context, sink.Notification) error { return nil })},
	}
	for i := range 100_000 {
		name := fmt.Sprint("rule-", i)
		when, err := condition.Compile(fmt.Sprint("n != ", i))
		if err != nil {
			b.Fatal(err)
		}
		cfg.Rules = append(cfg.Rules, alerting.Rule{Name: name, From: "in", When: when, Send: []alerting.Action{{To: "out"}}})
	}
	exporter := watchRunning(b, cfg)
	if err := in.Submit(b.Context(), []byte("{}")); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		page(b, exporter)
	}
}

func watchRunning(t testing.TB, cfg alerting.Config) *Exporter {
	t.Helper()
	e, err := alerting.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	exporter := NewExporter(Limits{})
	t.Cleanup(exporter.Watch("", e))
	var running sync.WaitGroup
	running.Go(func() { _ = e.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return exporter
}

func page(t testing.TB, exporter *Exporter) string {
	w := httptest.NewRecorder()
	exporter.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	return w.Body.String()
}
