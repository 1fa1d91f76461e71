// Package prometheus shows what engines do as Prometheus metrics.
//
// A [Collector] registers itself nowhere: add it to a registry of your own, or
// serve an [Exporter].
package prometheus

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
)

// A Collector reports the sum over the engines that it watches. Its counters keep
// what an engine did after that is released, so they never fall.
type Collector struct {
	counters, gauges []metric
	mean             *prometheus.Desc

	mu      sync.Mutex
	watched map[*watch]struct{}
	counts  []float64 // one for each of counters
	settled settling
	recent  window
	sampler *time.Timer // nil while nothing is watched
}

// A watch is one engine, and what has been counted of it.
type watch struct {
	stats func() alerting.Stats
	last  alerting.Stats
}

// NewCollector returns a collector that watches nothing yet.
func NewCollector() *Collector {
	c := &Collector{
		counters: counters(), gauges: gauges(), watched: map[*watch]struct{}{},
		mean: prometheus.NewDesc("processing_time_per_event",
			"Mean seconds from reading an event to acknowledging it over the last minute, or 0 if there was none.", nil, nil),
	}
	c.counts = make([]float64, len(c.counters))
	return c
}

// Watch adds an engine, given its [alerting.Engine.Stats] method. Call release
// once the engine has stopped; until then a timer samples it.
func (c *Collector) Watch(name string, e *alerting.Engine) (release func()) {
	w := &watch{stats: e.Stats}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched[w] = struct{}{}
	if c.sampler == nil {
		c.sampler = time.AfterFunc(samplePeriod, c.tick)
	}
	return sync.OnceFunc(func() { c.release(w) })
}

func (c *Collector) release(w *watch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catchUp(w)
	if delete(c.watched, w); len(c.watched) == 0 {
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
	for w := range c.watched {
		c.catchUp(w)
	}
	c.recent.add(time.Now(), c.settled)
	c.sampler.Reset(samplePeriod)
}

// catchUp adds differences, which stay right when a busy engine's SettleTime wraps around.
func (c *Collector) catchUp(w *watch) {
	now := w.stats()
	for i, m := range c.counters {
		c.counts[i] += float64(m.read(&now)-m.read(&w.last)) / m.perUnit
	}
	c.settled.events += now.Settled - w.last.Settled
	c.settled.time += now.SettleTime - w.last.SettleTime
	w.last = now
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, to) }

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(to chan<- prometheus.Metric) {
	for _, m := range c.snapshot() {
		to <- m
	}
}

func (c *Collector) snapshot() []prometheus.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.watched {
		c.catchUp(w)
	}
	all := []prometheus.Metric{prometheus.MustNewConstMetric(c.mean, prometheus.GaugeValue, c.recent.mean(time.Now(), c.settled))}
	for i, m := range c.counters {
		all = append(all, prometheus.MustNewConstMetric(m.desc, prometheus.CounterValue, c.counts[i]))
	}
	for _, m := range c.gauges {
		var sum int64
		for w := range c.watched {
			sum += m.read(&w.last)
		}
		all = append(all, prometheus.MustNewConstMetric(m.desc, prometheus.GaugeValue, float64(sum)/m.perUnit))
	}
	return all
}
