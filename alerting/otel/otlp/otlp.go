// Package otlp exports an engine's spans by OTLP over HTTP, as the standard
// OTEL_* environment variables say.
package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/otel"
	"github.com/tocsin/tocsin/internal/logs"
)

// FromEnvironment returns a tracer if the environment names an endpoint, and otherwise
// nil. Service is the default of OTEL_SERVICE_NAME, and log is told when spans cannot be
// exported. It opens no connection. Call shutdown, which is never nil, once the engines
// have stopped: it sends the spans that are left.
func FromEnvironment(ctx context.Context, service, version string, log *slog.Logger) (_ alerting.Tracer, shutdown func(context.Context) error, _ error) {
	shutdown = func(context.Context) error { return nil }
	endpoint, err := findEndpoint()
	if endpoint == nil {
		return nil, shutdown, err
	}
	defaults := []attribute.KeyValue{semconv.ServiceName(service)}
	if version != "" {
		defaults = append(defaults, semconv.ServiceVersion(version))
	}
	about, err := resource.New(ctx, resource.WithAttributes(defaults...), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, shutdown, errors.New("OTEL_RESOURCE_ATTRIBUTES must be a list such as a=1,b=2")
	}
	to, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, shutdown, fmt.Errorf("OTEL_EXPORTER_OTLP_*: %w", err)
	}
	out := newExporter(to, endpoint, logs.Throttle(cmp.Or(log, slog.Default())))
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(about), sdktrace.WithBatcher(out))
	return otel.New(otel.Config{Provider: provider}), provider.Shutdown, nil
}

// findEndpoint returns nil if tracing is off. It refuses what the exporter would
// replace with its own default, and so send to a place that nobody named.
func findEndpoint() (*url.URL, error) {
	name, value := setting("ENDPOINT")
	exporters := strings.Split(strings.ToLower(strings.ReplaceAll(cmp.Or(variable("OTEL_TRACES_EXPORTER"), "otlp"), " ", "")), ",")
	if value == "" || strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") || slices.Contains(exporters, "none") {
		return nil, nil //nolint:nilnil // off is no mistake
	}
	var errs []error
	if !slices.Contains(exporters, "otlp") {
		errs = append(errs, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, want otlp or none", variable("OTEL_TRACES_EXPORTER")))
	}
	endpoint, err := url.Parse(value)
	if err != nil || endpoint.Hostname() == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		errs = append(errs, fmt.Errorf("%s must be an http or https URL, such as http://collector:4318", name))
	} else if endpoint.User != nil || endpoint.RawQuery != "" {
		errs = append(errs, fmt.Errorf("%s cannot have a user or a query; put credentials in OTEL_EXPORTER_OTLP_HEADERS", name))
	}
	if name, protocol := setting("PROTOCOL"); !slices.Contains([]string{"", "http/protobuf", "http/json"}, strings.ToLower(protocol)) {
		errs = append(errs, fmt.Errorf("%s is %q, want http/protobuf or http/json; collectors take those on port 4318", name, protocol))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return endpoint, nil
}

// setting returns the exporter's variable for traces, or else that for all signals.
func setting(suffix string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_TRACES_" + suffix; variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
