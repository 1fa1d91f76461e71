package prometheus

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// An Exporter answers scrapes with its Collector's metrics, the Go runtime's and
// the process's. It is what a runner's registry takes as its Metrics.
type Exporter struct {
	*Collector
	http.Handler
}

// NewExporter returns an exporter with a registry of its own.
func NewExporter(limits Limits) *Exporter {
	c, registry := NewCollector(limits), prometheus.NewRegistry()
	registry.MustRegister(c, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Exporter{c, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})}
}
