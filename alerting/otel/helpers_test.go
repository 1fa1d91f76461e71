package otel_test

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/otel"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

const (
	traceID = "0af7651916cd43dd8448eb211c80319c"
	parent  = "00-" + traceID + "-b7ad6b7169203331-01"
	state   = "vendor=1,other=2"
)

func incoming() event.Fields {
	return event.Fields{{Name: "TraceParent", Value: parent}, {Name: "tracestate", Value: state}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A recorder is a tracer and the spans that it has ended.
type recorder struct {
	*otel.Tracer
	*tracetest.InMemoryExporter
	t *testing.T
}

func record(t *testing.T, cfg otel.Config) recorder {
	spans := tracetest.NewInMemoryExporter()
	cfg.Provider = sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans))
	return recorder{otel.New(cfg), spans, t}
}

// run sends whatever comes in to out, until stop or the end of the test.
func (r recorder) run(kept store.Store, in source.Source, out sink.Sink) (stop func()) {
	engine := must(alerting.New(alerting.Config{
		Tracer: r.Tracer, Store: kept, Logger: slog.New(slog.DiscardHandler),
		Sources: map[string]source.Source{"in": in}, Sinks: map[string]sink.Sink{"out": out},
		Rules: []alerting.Rule{{Name: "all", From: "in", Send: []alerting.Action{{To: "out"}}}},
	}))
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = engine.Run(ctx) })
	r.t.Cleanup(running.Wait)
	eventually(r.t, "readiness", func() bool { return len(engine.Problems()) == 0 })
	return func() {
		cancel()
		running.Wait()
	}
}

// span waits for the first of a name.
func (r recorder) span(name string) (found tracetest.SpanStub) {
	r.t.Helper()
	eventually(r.t, name, func() bool {
		for _, found = range r.GetSpans() {
			if found.Name == name {
				return true
			}
		}
		return false
	})
	return found
}

// expectChain checks that parent begot the event's span, and that the attempt's, which went out.
func (r recorder) expectChain(sentParent, sentState string) {
	r.t.Helper()
	consumer, attempt := r.span("process in"), r.span("send out")
	if got := fmt.Sprintf("00-%s-%s-01", consumer.Parent.TraceID(), consumer.Parent.SpanID()); got != parent {
		r.t.Errorf("the event's parent is %s, want %s", got, parent)
	}
	if attempt.Parent.SpanID() != consumer.SpanContext.SpanID() {
		r.t.Error("the attempt is not the event's child")
	}
	if want := fmt.Sprintf("00-%s-%s-01", traceID, attempt.SpanContext.SpanID()); sentParent != want || sentState != state {
		r.t.Errorf("sent %q and %q, want %q and %q", sentParent, sentState, want, state)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func attributeOf(span tracetest.SpanStub, key attribute.Key) string {
	set := attribute.NewSet(span.Attributes...)
	if value, ok := set.Value(key); ok {
		return value.String()
	}
	return ""
}
