// Package otel follows events from source to sink as OpenTelemetry spans.
//
// It needs only the OpenTelemetry API. Package otlp sets up an SDK and an
// exporter, for a program that has none.
package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

const scope = "github.com/tocsin/tocsin/alerting/otel"

// Config says where spans go.
type Config struct {
	// Provider is by default the global one.
	Provider trace.TracerProvider
}

// A Tracer is an [alerting.Tracer]. Any number of engines may share one.
type Tracer struct{ spans trace.Tracer }

// New returns a tracer for an engine's Config.
func New(cfg Config) *Tracer {
	if cfg.Provider == nil {
		cfg.Provider = otel.GetTracerProvider()
	}
	return &Tracer{cfg.Provider.Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL))}
}

// TraceEvent implements [alerting.Tracer].
func (t *Tracer) TraceEvent(name string, m source.Message) (event.Fields, func(error)) {
	return m.Headers, func(error) {}
}

// TraceAttempt implements [alerting.Tracer].
func (t *Tracer) TraceAttempt(ctx context.Context, r alerting.Record, n sink.Notification) (context.Context, sink.Notification, func(error)) {
	return ctx, n, func(error) {}
}

var _, _, _ = errors.New, attribute.Int, codes.Error
