package prometheus

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
)

// A metric is one field of an engine's Stats.
type metric struct {
	desc    *prometheus.Desc
	read    func(*alerting.Stats) int64
	perUnit float64 // how many of what read returns make one of the metric's
}

func count(name, help string, read func(*alerting.Stats) int64) metric {
	return metric{prometheus.NewDesc(name, help, nil, nil), read, 1}
}

func seconds(name, help string, read func(*alerting.Stats) time.Duration) metric {
	m := count(name, help, func(s *alerting.Stats) int64 { return int64(read(s)) })
	m.perUnit = float64(time.Second)
	return m
}

func counters() []metric {
	return []metric{
		// Event Canal's dashboards know this name, and the mean's.
		count("total_events_processed", "Events that have been acknowledged to their source.",
			func(s *alerting.Stats) int64 { return s.Settled }),
		seconds("tocsin_processing_seconds_total", "Sum of the events' times from being read to being acknowledged.",
			func(s *alerting.Stats) time.Duration { return s.SettleTime }),
		count("tocsin_events_read_total", "Events read.",
			func(s *alerting.Stats) int64 { return s.Read }),
		count("tocsin_events_unmatched_total", "Events that no rule wanted.",
			func(s *alerting.Stats) int64 { return s.Unmatched }),
		count("tocsin_events_expired_total", "Matches ignored as too old.",
			func(s *alerting.Stats) int64 { return s.Expired }),
		count("tocsin_events_untimed_total", "Matches delivered because their time could not be read.",
			func(s *alerting.Stats) int64 { return s.Untimed }),
		count("tocsin_events_silenced_total", "Matches that a silence dropped.",
			func(s *alerting.Stats) int64 { return s.Silenced }),
		count("tocsin_events_duplicate_total", "Events dropped as duplicates.",
			func(s *alerting.Stats) int64 { return s.Duplicates }),
		count("tocsin_events_throttled_total", "Matches that a throttle held back.",
			func(s *alerting.Stats) int64 { return s.Throttled }),
		count("tocsin_events_digested_total", "Events that went into digests.",
			func(s *alerting.Stats) int64 { return s.Digested }),
		count("tocsin_events_unkeyed_total", "Events that lacked a key, and so were not held back by it.",
			func(s *alerting.Stats) int64 { return s.Unkeyed }),
		count("tocsin_events_redelivered_total", "Events that statements or a rule's memory had already taken in.",
			func(s *alerting.Stats) int64 { return s.Redelivered }),
		count("tocsin_keys_forgotten_total", "Keys that rules let go of for want of room.",
			func(s *alerting.Stats) int64 { return s.Forgotten }),
		count("tocsin_deliveries_succeeded_total", "Notifications delivered.",
			func(s *alerting.Stats) int64 { return s.Delivered }),
		count("tocsin_delivery_attempts_failed_total", "Attempts to deliver that did not succeed.",
			func(s *alerting.Stats) int64 { return s.Failed }),
		count("tocsin_deliveries_stored_total", "Deliveries that moved to the store.",
			func(s *alerting.Stats) int64 { return s.Stored }),
		count("tocsin_dead_letters_added_total", "Events and deliveries given up.",
			func(s *alerting.Stats) int64 { return s.Dead }),
		count("tocsin_dead_letters_pruned_total", "Dead letters removed for age or room.",
			func(s *alerting.Stats) int64 { return s.Pruned }),
		count("tocsin_lost_total", "Entries that vanished from a source's or the store's own server.",
			func(s *alerting.Stats) int64 { return s.Lost }),
	}
}

func gauges() []metric {
	return []metric{
		count("tocsin_store_waiting", "Deliveries that wait in the store, for all replicas.",
			func(s *alerting.Stats) int64 { return s.Store.Waiting }),
		count("tocsin_store_waiting_bytes", "Size of the deliveries that wait in the store.",
			func(s *alerting.Stats) int64 { return s.Store.WaitingBytes }),
		count("tocsin_store_dead_letters", "Dead letters in the store, for all replicas.",
			func(s *alerting.Stats) int64 { return s.Store.DeadLetters }),
		count("tocsin_store_dead_letters_bytes", "Size of the dead letters in the store.",
			func(s *alerting.Stats) int64 { return s.Store.DeadBytes }),
	}
}
