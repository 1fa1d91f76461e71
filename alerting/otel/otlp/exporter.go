package otlp

import (
	"context"
	"log/slog"
	"net/url"
	"strings"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/tocsin/tocsin/internal/redact"
)

const maxErrorText = 300

// An exporter logs its own failures. The SDK would hand them to a global
// handler, which prints the URL and whatever the collector answered.
type exporter struct {
	sdktrace.SpanExporter
	log     *slog.Logger
	secrets redact.Secrets
}

func newExporter(to sdktrace.SpanExporter, endpoint *url.URL, log *slog.Logger) *exporter {
	e := &exporter{SpanExporter: to, log: log}
	e.secrets.AddTarget(strings.TrimSuffix(endpoint.EscapedPath(), "/v1/traces"))
	_, headers := setting("HEADERS")
	for header := range strings.SplitSeq(headers, ",") {
		name, value, _ := strings.Cut(header, "=")
		if value, err := url.PathUnescape(value); err == nil {
			e.secrets.AddHeader(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return e
}

func (e *exporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		e.log.WarnContext(ctx, "spans could not be exported, and are dropped",
			"spans", len(spans), "error", e.secrets.Excerpt(err.Error(), false, maxErrorText))
	}
	return nil
}
