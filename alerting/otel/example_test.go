package otel_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/otel"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
)

func ExampleNew() {
	spans := tracetest.NewInMemoryExporter()
	events, err := file.New(file.Config{Reader: strings.NewReader(`{"pump":7}`)})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := alerting.New(alerting.Config{
		Tracer:  otel.New(otel.Config{Provider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans))}),
		Store:   memory.New(),
		Sources: map[string]source.Source{"plant": events},
		Sinks:   map[string]sink.Sink{"pager": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules:   []alerting.Rule{{From: "plant", Send: []alerting.Action{{To: "pager"}}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	for _, span := range spans.GetSpans() {
		fmt.Println(span.SpanKind, span.Name)
	}
	// Unordered output:
	// consumer process plant
	// producer send pager
}
