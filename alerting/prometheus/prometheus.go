// Package prometheus shows what engines do as Prometheus metrics.
//
// A [Collector] registers itself nowhere: add it to a registry of your own, or
// serve an [Exporter].
package prometheus

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/source"
)

// A Collector reports the sum over the engines that it watches, and their tenants, sources,
// rules and destinations. It asks them when it is scraped, and so costs events nothing.
// Its counters keep what an engine or a rule did after that is gone, so they never fall.
type Collector struct {
	counters, gauges []metric
	mean             *prometheus.Desc

	mu      sync.Mutex
	watched []*watch
	details details
	counts  []float64 // one for each of counters
	settled settling
	recent  window
	sampler *time.Timer // nil while nothing is watched
}

// A watch is one engine, and what has been counted of it.
type watch struct {
	tenant string
	engine engine
	last   alerting.Stats
	parts  tallies
}

type engine interface {
	Stats() alerting.Stats
	Status() alerting.Status
	Problems() []alerting.Problem
	Lag(ctx context.Context) map[string]source.Lag
}

// NewCollector returns a collector that watches nothing yet.
func NewCollector(limits Limits) *Collector {
	c := &Collector{
		counters: counters(), gauges: gauges(), details: newDetails(limits),
		mean: prometheus.NewDesc("processing_time_per_event",
			"Mean seconds from reading an event to acknowledging it over the last minute, or 0 if there was none.", nil, nil),
	}
	c.counts = make([]float64, len(c.counters))
	return c
}

// Watch adds an engine. Name is its tenant's, or empty. Call release
// once the engine has stopped; until then a timer samples it.
func (c *Collector) Watch(name string, e *alerting.Engine) (release func()) {
	return c.watch(name, e)
}

func (c *Collector) watch(tenant string, e engine) (release func()) {
	w := &watch{tenant: printable(tenant), engine: e}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched = append(c.watched, w)
	if c.sampler == nil {
		c.sampler = time.AfterFunc(samplePeriod, c.tick)
	}
	return sync.OnceFunc(func() { c.release(w) })
}

func (c *Collector) release(w *watch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp(w)
	c.details.catchUp(w, nil, time.Now())
	if c.watched = slices.DeleteFunc(c.watched, func(x *watch) bool { return x == w }); len(c.watched) == 0 {
		c.sampler.Stop()
		c.sampler = nil
		c.recent.add(time.Now(), c.settled)
	}
}

// tick samples by the clock, so that scrapes have no part in the mean.
func (c *Collector) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sampler == nil {
		return
	}
	for _, w := range c.watched {
		c.catchUp(w)
	}
	c.recent.add(time.Now(), c.settled)
	c.sampler.Reset(samplePeriod)
}

// catchUp adds differences, which stay right when a busy engine's SettleTime wraps around.
func (c *Collector) catchUp(w *watch) {
	now := w.engine.Stats()
	for i, m := range c.counters {
		c.counts[i] += float64(m.read(&now)-m.read(&w.last)) / m.perUnit
	}
	c.settled.events += now.Settled - w.last.Settled
	c.settled.time += now.SettleTime - w.last.SettleTime
	w.last = now
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(to chan<- *prometheus.Desc) {
	to <- c.mean
	for _, m := range slices.Concat(c.counters, c.gauges) {
		to <- m.desc
	}
	for _, t := range c.details.tables() {
		t.describe(to)
	}
}

// Collect implements [prometheus.Collector]. It waits up to 2 s for the sources' lag.
func (c *Collector) Collect(to chan<- prometheus.Metric) {
	c.mu.Lock()
	watched := slices.Clone(c.watched)
	c.mu.Unlock()
	for _, m := range c.snapshot(askLag(watched)) {
		to <- m
	}
}

func (c *Collector) snapshot(lags map[*watch]map[string]source.Lag) []prometheus.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, tables := time.Now(), c.details.tables()
	for _, t := range tables {
		t.clearLevels()
	}
	for _, w := range c.watched {
		c.catchUp(w)
		c.details.catchUp(w, lags[w], now)
	}
	all := c.totals(now)
	for _, t := range tables {
		t.forget(now)
		all = t.appendMetrics(all)
	}
	return all
}

// totals are the series without labels.
func (c *Collector) totals(now time.Time) []prometheus.Metric {
	all := []prometheus.Metric{prometheus.MustNewConstMetric(c.mean, prometheus.GaugeValue, c.recent.mean(now, c.settled))}
	for i, m := range c.counters {
		all = append(all, prometheus.MustNewConstMetric(m.desc, prometheus.CounterValue, c.counts[i]))
	}
	for _, m := range c.gauges {
		var sum int64
		for _, w := range c.watched {
			sum += m.read(&w.last)
		}
		all = append(all, prometheus.MustNewConstMetric(m.desc, prometheus.GaugeValue, float64(sum)/m.perUnit))
	}
	return all
}
