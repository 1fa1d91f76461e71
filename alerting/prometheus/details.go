package prometheus

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/source"
)

const (
	// lagPatience is how long a scrape waits for all the sources' servers together.
	lagPatience = 2 * time.Second
	lagAskers   = 16
)

// Limits say how many parts, over all engines, have series of their own. The first
// to be seen get them, and the rest are summed under the label value "(other)".
// Zero is the default, and a negative limit sums them all.
type Limits struct {
	// Tenants is 50 by default, Sources 100, Rules 500 and Destinations 100.
	Tenants, Sources, Rules, Destinations int
}

// details are the series with labels.
type details struct {
	tenants      *table[engineStatus]
	sources      *table[sourceStatus]
	rules        *table[alerting.RuleStatus]
	destinations *table[alerting.DestinationStatus]
}

// tallies are what has been counted of one engine's parts.
type tallies struct{ tenant, sources, rules, destinations tally }

func newDetails(l Limits) details {
	return details{
		tenantTable(cmp.Or(l.Tenants, 50)), sourceTable(cmp.Or(l.Sources, 100)),
		ruleTable(cmp.Or(l.Rules, 500)), destinationTable(cmp.Or(l.Destinations, 100)),
	}
}

// anyTable is what can be done with a table whatever it holds.
type anyTable interface {
	describe(to chan<- *prometheus.Desc)
	clearLevels()
	forget(now time.Time)
	appendMetrics(all []prometheus.Metric) []prometheus.Metric
}

func (d details) tables() []anyTable {
	return []anyTable{d.tenants, d.sources, d.rules, d.destinations}
}

func (d details) catchUp(w *watch, lags map[string]source.Lag, now time.Time) {
	tenant, status := w.tenant, w.engine.Status()
	if !d.tenants.admit(key{tenant: tenant}) {
		tenant = other
	}
	sources := make([]sourceStatus, len(status.Sources))
	for i, s := range status.Sources {
		lag, hasLag := lags[s.Name]
		sources[i] = sourceStatus{s, lag, hasLag}
	}
	w.parts = tallies{
		d.tenants.catchUp(tenant, []engineStatus{{status.Reloads, status.Reloaded, w.engine.Problems()}}, w.parts.tenant, now),
		d.sources.catchUp(tenant, sources, w.parts.sources, now),
		d.rules.catchUp(tenant, status.Rules, w.parts.rules, now),
		d.destinations.catchUp(tenant, status.Destinations, w.parts.destinations, now),
	}
}

// askLag is a scrape's only I/O.
func askLag(watched []*watch) map[*watch]map[string]source.Lag {
	ctx, cancel := context.WithTimeout(context.Background(), lagPatience)
	defer cancel()
	var askers errgroup.Group
	askers.SetLimit(lagAskers)
	answers := make([]map[string]source.Lag, len(watched))
	for i, w := range watched {
		askers.Go(func() error {
			answers[i] = w.engine.Lag(ctx)
			return nil
		})
	}
	_ = askers.Wait()
	lags := make(map[*watch]map[string]source.Lag, len(watched))
	for i, w := range watched {
		lags[w] = answers[i]
	}
	return lags
}
