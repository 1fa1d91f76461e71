package prometheus

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
)

// A family is the name and help of some series. One with a label has several for each part.
type family struct {
	name, help   string
	label, value string
}

// with picks one value of the family's label.
func (f family) with(value string) family {
	f.value = value
	return f
}

func (t *table[S]) desc(f family) *prometheus.Desc {
	var fixed prometheus.Labels
	if f.label != "" {
		fixed = prometheus.Labels{f.label: f.value}
	}
	return prometheus.NewDesc("tocsin_"+f.name, f.help, t.labels, fixed)
}

// A counter is one or more numbers that only grow.
type counter[S any] struct {
	desc *prometheus.Desc
	// read appends them, and show takes as many from the front of counts.
	read func(dst []float64, part *S) []float64
	show func(desc *prometheus.Desc, counts []float64, labels []string) (_ prometheus.Metric, rest []float64)
}

func (t *table[S]) addCounter(f family, read func(*S) int64) {
	t.counters = append(t.counters, counter[S]{
		t.desc(f), func(dst []float64, part *S) []float64 { return append(dst, float64(read(part))) }, showCounter,
	})
}

func showCounter(desc *prometheus.Desc, counts []float64, labels []string) (_ prometheus.Metric, rest []float64) {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, counts[0], labels...), counts[1:]
}

func (t *table[S]) addHistogram(f family, read func(*S) alerting.Histogram) {
	t.counters = append(t.counters, counter[S]{t.desc(f), func(dst []float64, part *S) []float64 {
		h := read(part)
		for _, n := range h.Buckets() {
			dst = append(dst, float64(n))
		}
		return append(dst, float64(h.Count), h.Seconds)
	}, showHistogram})
}

func showHistogram(desc *prometheus.Desc, counts []float64, labels []string) (_ prometheus.Metric, rest []float64) {
	buckets := map[float64]uint64{}
	for bound := range (alerting.Histogram{}).Buckets() {
		buckets[bound.Seconds()], counts = uint64(counts[0]), counts[1:]
	}
	return prometheus.MustNewConstHistogram(desc, uint64(counts[0]), counts[1], buckets, labels...), counts[2:]
}

// A gauge is a number that is read anew. It is NaN where it is not known, and then has no series.
type gauge[S any] struct {
	desc    *prometheus.Desc
	read    func(*S) float64
	combine func(a, b float64) float64
}

// addGauge takes sum or [math.Max], for the parts that share a row.
func (t *table[S]) addGauge(f family, combine func(a, b float64) float64, read func(*S) float64) {
	t.gauges = append(t.gauges, gauge[S]{t.desc(f), read, combine})
}

func sum(a, b float64) float64 { return a + b }

func (g gauge[S]) merge(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return g.combine(a, b)
}
