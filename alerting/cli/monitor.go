package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/health"
	"github.com/tocsin/tocsin/internal/netguard"
)

// lastSpansTimeout is how long an exit waits for the collector of traces.
const lastSpansTimeout = 5 * time.Second

// A monitor is all that watches a runner's engines. What was not asked for is nil.
type monitor struct {
	health  health.Handler
	metrics config.Metrics
	admin   *admin.Handler
	tracer  alerting.Tracer

	mu            sync.Mutex
	engines       []*alerting.Engine
	reloadProblem error
}

// startMonitor serves until the runner exits. The end of ctx only ends readiness,
// so that a runner can be watched as it finishes.
func (r *runner) startMonitor(ctx context.Context) error {
	context.AfterFunc(ctx, r.monitor.health.Stop)
	for _, start := range []func(context.Context) error{r.serveAdmin, r.serveMetrics, r.startTracing} {
		if err := start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) serveMetrics(ctx context.Context) error {
	m, registry, address := &r.monitor, r.loader.registry, r.flags.metrics
	if address == "" {
		return nil
	}
	if registry.Metrics == nil {
		return misuse{errors.New("--metrics: this program's registry has no Metrics")}
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return misuse{fmt.Errorf("--metrics: %q is not a host and port, such as 127.0.0.1:9464", address)}
	}
	m.metrics = registry.Metrics()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", m.metrics)
	mux.Handle("GET /healthz", &m.health)
	mux.Handle("GET /readyz", &m.health)
	return r.serveUntilExit(ctx, "--metrics", "metrics and health", address, mux)
}

func (r *runner) serveAdmin(ctx context.Context) error {
	address, token := r.flags.admin, os.Getenv(tokenVariable)
	if address == "" {
		return nil
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return misuse{fmt.Errorf("--admin: %q is not a host and port, such as 127.0.0.1:9465", address)}
	}
	if token == "" && !netguard.IsLoopback(host) {
		return misuse{fmt.Errorf("--admin: %s is not on loopback, so set %s: the page shows events, and can replay and silence them", address, tokenVariable)}
	}
	if r.monitor.admin, err = admin.New(admin.Config{Token: token}); err != nil {
		return misuse{fmt.Errorf("%s: %w", tokenVariable, err)}
	}
	return r.serveUntilExit(ctx, "--admin", "the admin page", address, r.monitor.admin)
}

func (r *runner) serveUntilExit(ctx context.Context, flag, what, address string, handler http.Handler) error {
	stop, err := serveHTTP(ctx, what, address, handler, r.log)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	r.atExit(stop)
	return nil
}

func (r *runner) startTracing(ctx context.Context) error {
	start := r.loader.registry.Tracing
	if start == nil {
		return nil
	}
	tracer, shutdown, err := start(ctx, program, version(), r.log)
	if err != nil {
		return misuse{err}
	}
	r.monitor.tracer = tracer
	r.atExit(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSpansTimeout)
		defer cancel()
		if err := shutdown(ctx); err != nil {
			r.log.Warn("cannot export the last spans", "error", err)
		}
	})
	return nil
}

// observers returns those for the engine of a tenant, or with no name the runner's own.
func (m *monitor) observers(name string) []alerting.Observer {
	if m.admin == nil {
		return nil
	}
	return []alerting.Observer{m.admin.Observer(name)}
}

func (m *monitor) watch(name string, e *alerting.Engine) (release func()) {
	releases := []func(){m.health.Watch(name, e), m.tellOfReloads(e)}
	if m.metrics != nil {
		releases = append(releases, m.metrics.Watch(name, e))
	}
	if m.admin != nil {
		releases = append(releases, m.admin.Watch(name, e))
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func (m *monitor) tellOfReloads(e *alerting.Engine) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e.ReportReload(m.reloadProblem)
	m.engines = append(m.engines, e)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.engines = slices.DeleteFunc(m.engines, func(other *alerting.Engine) bool { return other == e })
	}
}

func (m *monitor) reportReload(problem error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reloadProblem = problem
	for _, e := range m.engines {
		e.ReportReload(m.reloadProblem)
	}
}
