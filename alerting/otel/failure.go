package otel

import (
	"context"
	"errors"
	"net"

	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/tocsin/tocsin/sink"
)

// A failure describes an error in words that cannot be an event's.
type failure struct{ kind, summary string }

// A typedError names its own kind, by OpenTelemetry's convention. An HTTP status does.
type typedError interface {
	error
	ErrorType() string
}

// classify describes the error of an attempt.
func classify(err error) failure {
	f := failure{"_OTHER", "the attempt failed"}
	_, throttled := sink.RetryDelay(err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case sink.IsPermanent(err):
		f = failure{"refused", "the notification was refused"}
	case throttled:
		f = failure{"throttled", "the destination asked for a pause"}
	case errors.Is(err, context.Canceled):
		f = failure{"canceled", "the attempt was cut short"}
	case isNetwork && network.Timeout():
		f = failure{"timeout", "the destination did not answer in time"}
	case isNetwork:
		f = failure{"network", "the connection failed"}
	}
	if typed, ok := errors.AsType[typedError](err); ok {
		f.kind = typed.ErrorType()
	}
	return f
}

func (t *Tracer) fail(span trace.Span, f failure, err error) {
	if !span.IsRecording() {
		return
	}
	if t.errorText {
		f.summary = valid(err.Error())
	}
	span.SetAttributes(semconv.ErrorTypeKey.String(f.kind))
	span.AddEvent("exception", trace.WithAttributes(semconv.ExceptionType(f.kind), semconv.ExceptionMessage(f.summary)))
	span.SetStatus(codes.Error, f.summary)
}
