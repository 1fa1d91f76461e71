package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
)

// A monitor is what --metrics serves. The zero value serves nothing.
type monitor struct {
	metrics config.Metrics
	// started says that the store is open and the job has passed its checks.
	started atomic.Bool
}

// serve answers at address, if there is one, until stop is called. The end of
// ctx only ends readiness, so that a runner can be watched as it finishes.
func (m *monitor) serve(ctx context.Context, registry *config.Registry, address string, log *slog.Logger) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	if registry.Metrics == nil {
		return nil, misuse{errors.New("--metrics: this program's registry has no Metrics")}
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, misuse{fmt.Errorf("--metrics: %q is not a host and port, such as 127.0.0.1:9464", address)}
	}
	m.metrics = registry.Metrics()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", m.metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "alive\n") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !m.started.Load() || ctx.Err() != nil {
			http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ready\n")
	})
	if stop, err = serveHTTP(ctx, "metrics and health", address, mux, log); err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	return stop, nil
}

func (m *monitor) watch(name string, e *alerting.Engine) (release func()) {
	if m.metrics == nil {
		return func() {}
	}
	return m.metrics.Watch(name, e)
}
