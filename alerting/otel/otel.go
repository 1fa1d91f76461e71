// Package otel follows events from source to sink as OpenTelemetry spans.
//
// It needs only the OpenTelemetry API. Package otlp sets up an SDK and an
// exporter, for a program that has none.
package otel

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

const scope = "github.com/tocsin/tocsin/alerting/otel"

// Config says where spans go, and how much they tell.
type Config struct {
	// Provider is by default the global one.
	Provider trace.TracerProvider
	// ErrorText records each error's own words, and not only its kind. They hold
	// no secret, but may quote an event, or a reply that does.
	ErrorText bool
}

// A Tracer is an [alerting.Tracer]. Any number of engines may share one.
type Tracer struct {
	spans     trace.Tracer
	errorText bool
}

// New returns a tracer for an engine's Config.
func New(cfg Config) *Tracer {
	if cfg.Provider == nil {
		cfg.Provider = otel.GetTracerProvider()
	}
	return &Tracer{cfg.Provider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)), cfg.ErrorText}
}

// TraceEvent starts a consumer span, as a child of the context in m's headers.
// In those that it returns, the span's own context has taken that one's place.
func (t *Tracer) TraceEvent(name string, m source.Message) (headers event.Fields, end func(error)) {
	attributes := append(messaging(cmp.Or(m.Stream, name), m.ID),
		semconv.MessagingOperationTypeProcess, semconv.MessagingOperationName("process"),
		semconv.MessagingMessageBodySize(len(m.Data)), attribute.String("tocsin.source", name))
	ctx, span := t.spans.Start(extract(context.Background(), m.Headers), "process "+name,
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(attributes...))
	unreadable := m.Err
	return inject(ctx, m.Headers), func(err error) {
		switch {
		case err != nil:
			t.fail(span, failure{kind: "unsettled", summary: "the event was not settled"}, err)
		case unreadable != nil:
			t.fail(span, failure{kind: "unreadable", summary: "the event is unreadable"}, unreadable)
		}
		span.End()
	}
}

// TraceAttempt starts a producer span, as a child of the event's, and adds its context
// to n's headers unless the action has set a traceparent itself.
func (t *Tracer) TraceAttempt(ctx context.Context, r alerting.Record, n sink.Notification) (_ context.Context, _ sink.Notification, end func(error)) {
	attributes := append(messaging(r.Sink, r.EventID),
		semconv.MessagingOperationTypeSend, semconv.MessagingOperationName("send"), semconv.MessagingMessageBodySize(len(n.Body)),
		attribute.String("tocsin.source", r.Source), attribute.String("tocsin.rule", r.Rule), attribute.Int("tocsin.attempt", r.Attempt))
	if r.Host != "" && n.TrustedHost { // another host is part of the event
		attributes = append(attributes, semconv.ServerAddress((&url.URL{Host: r.Host}).Hostname()))
	}
	ctx, span := t.spans.Start(extract(ctx, r.Headers), "send "+r.Sink,
		trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(attributes...))
	if _, own := n.Headers.Get(traceheader.Parent); !own {
		n.Headers = inject(ctx, n.Headers)
	}
	return ctx, n, func(err error) {
		if err != nil {
			t.fail(span, classify(err), err)
		}
		span.End()
	}
}

func messaging(destination, id string) []attribute.KeyValue {
	attributes := append(make([]attribute.KeyValue, 0, 10),
		semconv.MessagingSystemNameKey.String("tocsin"), semconv.MessagingDestinationName(valid(destination)))
	if id != "" {
		attributes = append(attributes, semconv.MessagingMessageID(valid(id)))
	}
	return attributes
}

// valid is for text from outside: one string that is not UTF-8 would cost a whole batch of spans.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
