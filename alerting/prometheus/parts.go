package prometheus

import (
	"math"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/source"
)

type engineStatus struct {
	reloads  int
	reloaded time.Time
	problems []alerting.Problem
}

func tenantTable(limit int) *table[engineStatus] {
	type S = engineStatus
	t := newTable(limit, func(*S) name { return name{} })
	t.addCounter(family{name: "reloads_total", help: "Reloads that took effect."}, func(s *S) int64 { return int64(s.reloads) })
	t.addGauge(family{name: "last_reload_timestamp_seconds", help: "When the last reload took effect."},
		math.Max, func(s *S) float64 { return timestamp(s.reloaded) })
	t.addGauge(family{name: "engines_unready", help: "Engines that cannot take events."}, sum, func(s *S) float64 {
		for _, p := range s.problems {
			if p.Unready {
				return 1
			}
		}
		return 0
	})
	problems := family{name: "problems", help: "What the health endpoints name as wrong.", label: "part"}
	for _, part := range []string{"engine", "store", "source", "destination"} {
		t.addGauge(problems.with(part), sum, func(s *S) (n float64) {
			for _, p := range s.problems {
				n += oneIf(p.Part == part)
			}
			return n
		})
	}
	return t
}

type sourceStatus struct {
	alerting.SourceStatus
	lag    source.Lag
	hasLag bool
}

func sourceTable(limit int) *table[sourceStatus] {
	type S = sourceStatus
	t := newTable(limit, func(s *S) name { return name{s.Name} }, "source")
	t.addCounter(family{name: "source_events_read_total", help: "Events read from a source."}, func(s *S) int64 { return s.Read })
	dropped := family{name: "source_events_dropped_total", help: "A source's events that no rule got.", label: "reason"}
	t.addCounter(dropped.with("unmatched"), func(s *S) int64 { return s.Unmatched })
	t.addCounter(dropped.with("unreadable"), func(s *S) int64 { return s.Unreadable })
	t.addCounter(dropped.with("lost"), func(s *S) int64 { return s.Lost })

	t.addGauge(family{name: "source_unsettled_events", help: "Events that are read and not yet acknowledged."},
		sum, func(s *S) float64 { return float64(s.Unsettled) })
	t.addGauge(family{name: "source_last_read_timestamp_seconds", help: "When the last event was read."},
		math.Max, func(s *S) float64 { return timestamp(s.LastRead) })
	t.addGauge(family{name: "source_lag_events", help: "Events on a source's server that nobody has read."},
		sum, func(s *S) float64 { return knownIf(s.hasLag && s.lag.Events >= 0, float64(s.lag.Events)) })
	t.addGauge(family{name: "source_lag_seconds", help: "Age of the oldest event that nobody has read."},
		math.Max, func(s *S) float64 { return knownIf(s.hasLag, s.lag.Age.Seconds()) })
	states := family{name: "source_state", help: "1 for the state that a source is in.", label: "state"}
	for _, state := range []alerting.SourceState{
		alerting.Stopped, alerting.StandingBy, alerting.Opening, alerting.Reading, alerting.Failing, alerting.Ended,
	} {
		t.addGauge(states.with(strings.ReplaceAll(string(state), " ", "_")), sum, func(s *S) float64 { return oneIf(s.State == state) })
	}
	return t
}

func ruleTable(limit int) *table[alerting.RuleStatus] {
	type S = alerting.RuleStatus
	t := newTable(limit, func(s *S) name { return name{s.Name} }, "rule")
	t.addCounter(family{name: "rule_events_matched_total", help: "Events that a rule matched."}, func(s *S) int64 { return s.Matched })
	dropped := family{name: "rule_events_dropped_total", help: "Matches that a rule dropped or held back.", label: "reason"}
	t.addCounter(dropped.with("expired"), func(s *S) int64 { return s.Expired })
	t.addCounter(dropped.with("silenced"), func(s *S) int64 { return s.Silenced })
	t.addCounter(dropped.with("duplicate"), func(s *S) int64 { return s.Duplicates })
	t.addCounter(dropped.with("throttled"), func(s *S) int64 { return s.Throttled })
	t.addCounter(dropped.with("digested"), func(s *S) int64 { return s.Digested })
	t.addDeliveries("rule", func(s *S) *alerting.Deliveries { return &s.Deliveries })
	return t
}

func destinationTable(limit int) *table[alerting.DestinationStatus] {
	type S = alerting.DestinationStatus
	t := newTable(limit, func(s *S) name { return name{s.Sink, s.Host} }, "sink", "host")
	t.addDeliveries("destination", func(s *S) *alerting.Deliveries { return &s.Deliveries })
	t.addHistogram(family{name: "destination_latency_seconds", help: "Time from reading an event to its delivery."},
		func(s *S) alerting.Histogram { return s.Latency })
	t.addHistogram(family{name: "destination_attempt_seconds", help: "Time that an attempt took."},
		func(s *S) alerting.Histogram { return s.AttemptTime })

	t.addGauge(family{name: "destination_waiting_deliveries", help: "Deliveries that wait, in memory or in the store."},
		sum, func(s *S) float64 { return float64(s.Waiting) })
	t.addGauge(family{name: "destination_oldest_waiting_seconds", help: "Time since the event of the oldest waiting delivery was read, or 0."},
		math.Max, func(s *S) float64 {
			if s.Oldest.IsZero() {
				return 0
			}
			return max(0, time.Since(s.Oldest).Seconds())
		})
	t.addGauge(family{name: "destination_open_breakers", help: "Breakers that are open, and so pause deliveries."},
		sum, func(s *S) float64 { return float64(s.Paused) })
	t.addGauge(family{name: "destination_store_full", help: "1 while the store has no room for a destination's deliveries."},
		sum, func(s *S) float64 { return oneIf(s.Full) })
	return t
}

func (t *table[S]) addDeliveries(part string, of func(*S) *alerting.Deliveries) {
	f := family{name: part + "_deliveries_total", help: "What became of a " + part + "'s deliveries; failed counts attempts.", label: "outcome"}
	t.addCounter(f.with("delivered"), func(s *S) int64 { return of(s).Delivered })
	t.addCounter(f.with("failed"), func(s *S) int64 { return of(s).Failed })
	t.addCounter(f.with("stored"), func(s *S) int64 { return of(s).Stored })
	t.addCounter(f.with("dead"), func(s *S) int64 { return of(s).Dead })
}

func timestamp(t time.Time) float64 { return knownIf(!t.IsZero(), float64(t.UnixMilli())/1e3) }

func knownIf(known bool, value float64) float64 {
	if !known {
		return math.NaN()
	}
	return value
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
