package otel

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/traceheader"
)

// extract returns ctx with the span that headers name, or with none: a span that
// the host had open when it started the engine is no event's parent.
func extract(ctx context.Context, headers event.Fields) context.Context {
	ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	return propagation.TraceContext{}.Extract(ctx, &carrier{headers})
}

// inject returns a copy of headers with the context of ctx's span, if that has one.
func inject(ctx context.Context, headers event.Fields) event.Fields {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return headers
	}
	c := carrier{traceheader.Without(headers)}
	propagation.TraceContext{}.Inject(ctx, &c)
	return c.headers
}

// A carrier is a [propagation.TextMapCarrier].
type carrier struct{ headers event.Fields }

func (c *carrier) Get(name string) string {
	value, _ := c.headers.Get(name)
	return strings.TrimSpace(value)
}

// Set drops the last members of a long tracestate, which a sink might refuse for good.
func (c *carrier) Set(name, value string) {
	if len(value) > traceheader.MaxLength {
		value = value[:max(0, strings.LastIndexByte(value[:traceheader.MaxLength+1], ','))]
	}
	if value != "" {
		c.headers = append(c.headers, event.Field{Name: name, Value: value})
	}
}

func (c *carrier) Keys() []string {
	names := make([]string, len(c.headers))
	for i, h := range c.headers {
		names[i] = h.Name
	}
	return names
}
