package config

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/tocsin/tocsin/alerting"
)

// Metrics answers scrapes about a runner's engines, as package prometheus' Exporter does.
type Metrics interface {
	http.Handler
	// Watch adds an engine, under its tenant's name if it has one. Release is called once it has stopped.
	Watch(name string, e *alerting.Engine) (release func())
}

// Tracing returns a tracer, or nil if none is asked for, as package otlp's FromEnvironment does.
// Shutdown is called once the engines have stopped.
type Tracing func(ctx context.Context, service, version string, log *slog.Logger) (_ alerting.Tracer, shutdown func(context.Context) error, _ error)
