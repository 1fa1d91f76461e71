package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

type flow struct {
	Rules, Destinations struct {
		Items []struct {
			Name    string
			Matched struct{ Rate *float64 }
		}
		Matching int
	}
}

// manyRules has rule i send pump i to the sink i%20. Odd rules read a derived stream.
func manyRules(n int, events source.Source) alerting.Config {
	cfg := alerting.Config{
		Sources: map[string]source.Source{"plant": events}, Sinks: map[string]sink.Sink{},
		Streams: []alerting.Stream{{Name: "odd", From: "plant", Steps: []alerting.Step{{Filter: condition.MustCompile("pump > 0")}}}},
	}
	for i := range n {
		to := fmt.Sprint("sink-", i%20)
		cfg.Sinks[to] = sink.Func(func(context.Context, sink.Notification) error { return nil })
		cfg.Rules = append(cfg.Rules, rule(fmt.Sprint("Pump-", i), []string{"plant", "odd"}[i%2], fmt.Sprint("pump == ", i), to))
	}
	return cfg
}

func TestRulesAreSearchedSortedAndPaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &plant{Handler: must(admin.New(admin.Config{})), events: source.NewPush()}
		run(t, p.Handler, "", manyRules(1000, p.events))
		p.submit(t, slices.Repeat([]string{`{"pump": 519}`}, 9)...)
		if rate := call[flow](t, p, "GET flow", "").Rules.Items[0].Matched.Rate; rate != nil {
			t.Errorf("one sample gives the rate %v", *rate)
		}
		p.submit(t, slices.Repeat([]string{`{"pump": 42}`}, 6)...)
		time.Sleep(2 * time.Second)
		if rate := call[flow](t, p, "GET flow?sort=rate", "").Rules.Items[0].Matched.Rate; rate == nil || *rate != 3 {
			t.Errorf("the rate is %v, want 3", rate)
		}

		for query, want := range map[string]string{
			"":                             "1000 Pump-519 Pump-42 sink-19",
			"sort=rate":                    "1000 Pump-42 Pump-0 sink-2",
			"sort=name&rules_offset=2":     "1000 Pump-10 Pump-100 sink-10",
			"sort=name&rules_offset=99999": "1000 Pump-998 Pump-999 sink-18",
			"q=PUMP-99+odd":                "6 Pump-99 Pump-991 sink-19",
			"stream=odd":                   "500 Pump-519 Pump-1 sink-19",
			"source=plant&sort=position":   "1000 Pump-0 Pump-1 sink-0",
			"destination=sink-7":           "50 Pump-7 Pump-27 sink-7",
		} {
			f := call[flow](t, p, "GET flow?limit=2&"+query, "")
			if got := fmt.Sprint(f.Rules.Matching, " ", f.Rules.Items[0].Name, " ", f.Rules.Items[1].Name, " ", f.Destinations.Items[0].Name); got != want {
				t.Errorf("%q gives %s, want %s", query, got, want)
			}
		}
		if got := call[map[string][]string](t, p, "GET names?of=targets&q=p-999", "")["names"]; !slices.Equal(got, []string{"Pump-999", "Pump-999/sink-19"}) {
			t.Errorf("the targets are %q", got)
		}
	})
}

func BenchmarkPoll(b *testing.B) {
	for _, rules := range []int{1000, 100_000} {
		h := must(admin.New(admin.Config{}))
		engine := run(b, h, "", manyRules(rules, source.NewPush()))
		for _, target := range []string{"health", "flow", "flow?q=pump-77&sort=name", "flow?sort=name"} {
			b.Run(fmt.Sprint(rules, " rules/", target), func(b *testing.B) {
				for b.Loop() {
					h.Watch("", engine) // forgets the sample
					if w := serve(h, local("GET", "/api/"+target, "")); w.Code != http.StatusOK {
						b.Fatal(w.Body)
					}
				}
			})
		}
	}
}
