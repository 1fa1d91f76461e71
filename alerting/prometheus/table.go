package prometheus

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// other is the value of the labels that stand for all that is past a limit.
	other = "(other)"
	// retention is how long a part that is gone keeps its series. Prometheus has
	// long let go of them when a part of that name next counts from zero.
	retention = time.Hour
)

// A name is the values of a part's own labels, and a key adds its tenant's.
type (
	name [2]string
	key  struct {
		tenant string
		name
	}
)

// A table has a row of series for each of a limited number of parts, whose status is an S.
type table[S any] struct {
	labels   []string // tenant, and then those of a name
	nameOf   func(*S) name
	counters []counter[S]
	gauges   []gauge[S]

	room int // for more rows
	rows map[key]*row
	rest map[string]*row // by tenant
}

type row struct {
	counts []float64 // those of each counter in turn
	levels []float64 // one for each gauge
	seen   time.Time
}

// A tally is the counts that an engine last gave, but for the parts that had none.
type tally map[name][]float64

func newTable[S any](limit int, nameOf func(*S) name, labels ...string) *table[S] {
	return &table[S]{
		labels: append([]string{"tenant"}, labels...), nameOf: nameOf,
		room: limit, rows: map[key]*row{}, rest: map[string]*row{},
	}
}

// admit reports whether k has a row of its own, and gives it one if there is room.
func (t *table[S]) admit(k key) bool {
	if t.rows[k] == nil && t.room > 0 && k.tenant != other && k.name[0] != other {
		t.rows[k] = t.newRow()
		t.room--
	}
	return t.rows[k] != nil
}

func (t *table[S]) row(k key) *row {
	if t.admit(k) {
		return t.rows[k]
	}
	if t.rest[k.tenant] == nil {
		t.rest[k.tenant] = t.newRow()
	}
	return t.rest[k.tenant]
}

func (t *table[S]) newRow() *row {
	var none S
	return &row{counts: make([]float64, len(t.count(nil, &none))), levels: slices.Repeat([]float64{math.NaN()}, len(t.gauges))}
}

func (t *table[S]) count(dst []float64, part *S) []float64 {
	for _, c := range t.counters {
		dst = c.read(dst, part)
	}
	return dst
}

// catchUp adds what an engine's parts have done since last, so that a row
// keeps what a part did after that part, or its engine, is gone.
func (t *table[S]) catchUp(tenant string, parts []S, last tally, now time.Time) tally {
	next := make(tally, len(last))
	var counts []float64
	for i := range parts {
		part := &parts[i]
		n := t.nameOf(part)
		n = name{printable(n[0]), printable(n[1])}
		r := t.row(key{tenant, n})
		r.seen = now
		for j, g := range t.gauges {
			r.levels[j] = g.merge(r.levels[j], g.read(part))
		}
		if counts = t.count(counts[:0], part); slices.Max(counts) == 0 {
			continue
		}
		if namesake := next[n]; namesake != nil {
			addGrowth(namesake, nil, counts)
		} else {
			next[n] = slices.Clone(counts)
		}
	}
	for n, counts := range next {
		addGrowth(t.row(key{tenant, n}).counts, last[n], counts)
	}
	return next
}

// addGrowth takes counts that have fallen to have begun again, as those
// of a part do that one reload removes and another brings back.
func addGrowth(sums, before, after []float64) {
	for i := range before {
		if after[i] < before[i] {
			before = nil
			break
		}
	}
	for i, n := range after {
		if before != nil {
			n -= before[i]
		}
		sums[i] += n
	}
}

// printable makes text fit to be a label's value.
func printable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// clearLevels begins a scrape: gauges are only of the parts that are there now.
func (t *table[S]) clearLevels() {
	wipe := func(r *row) {
		for i := range r.levels {
			r.levels[i] = math.NaN()
		}
	}
	for _, r := range t.rows {
		wipe(r)
	}
	for _, r := range t.rest {
		wipe(r)
	}
}

// forget frees the rows of parts that have been gone for long.
func (t *table[S]) forget(now time.Time) {
	for k, r := range t.rows {
		if now.Sub(r.seen) > retention {
			delete(t.rows, k)
			t.room++
		}
	}
	for tenant, r := range t.rest {
		if now.Sub(r.seen) > retention {
			delete(t.rest, tenant)
		}
	}
}

func (t *table[S]) describe(to chan<- *prometheus.Desc) {
	for _, c := range t.counters {
		to <- c.desc
	}
	for _, g := range t.gauges {
		to <- g.desc
	}
}

func (t *table[S]) appendMetrics(all []prometheus.Metric) []prometheus.Metric {
	for k, r := range t.rows {
		all = t.appendRow(all, k, r)
	}
	for tenant, r := range t.rest {
		all = t.appendRow(all, key{tenant, name{other, other}}, r)
	}
	return all
}

func (t *table[S]) appendRow(all []prometheus.Metric, k key, r *row) []prometheus.Metric {
	labels, counts := []string{k.tenant, k.name[0], k.name[1]}[:len(t.labels)], r.counts
	for _, c := range t.counters {
		var m prometheus.Metric
		m, counts = c.show(c.desc, counts, labels)
		all = append(all, m)
	}
	for i, g := range t.gauges {
		if !math.IsNaN(r.levels[i]) {
			all = append(all, prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, r.levels[i], labels...))
		}
	}
	return all
}
