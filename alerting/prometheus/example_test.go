package prometheus_test

import (
	"context"
	"fmt"
	"log"

	client "github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/prometheus"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
)

func ExampleCollector() {
	events, err := file.New(file.Config{Path: "testdata/pumps.jsonl"})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"plant": events},
		Sinks:   map[string]sink.Sink{"nowhere": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules:   []alerting.Rule{{From: "plant", Send: []alerting.Action{{To: "nowhere"}}}},
	})
	if err != nil {
		log.Fatal(err)
	}

	collector, registry := prometheus.NewCollector(prometheus.Limits{}), client.NewRegistry()
	registry.MustRegister(collector)
	release := collector.Watch("", engine)
	err = engine.Run(context.Background())
	release()
	if err != nil {
		log.Fatal(err)
	}

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "total_events_processed" {
			fmt.Println(family.GetMetric()[0].GetCounter().GetValue(), "events")
		}
	}
	// Output: 2 events
}
