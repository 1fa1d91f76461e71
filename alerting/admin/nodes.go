package admin

import (
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/prose"
)

type sourceNode struct {
	Name       string               `json:"name"`
	Streams    []string             `json:"streams"`
	State      alerting.SourceState `json:"state"`
	Error      string               `json:"error,omitempty"`
	Read       counter              `json:"read"`
	Unmatched  int64                `json:"unmatched"`
	Unreadable int64                `json:"unreadable"`
	Lost       int64                `json:"lost"`
	Unsettled  int64                `json:"unsettled"`
	LastRead   time.Time            `json:"last_read,omitzero"`
	Lag        *lag                 `json:"lag,omitempty"`
}

type lag struct {
	Events  int64   `json:"events"`
	Seconds float64 `json:"seconds"`
}

func (s *sample) source(i int) sourceNode {
	from := &s.Sources[i]
	n := sourceNode{
		Name: from.Name, Streams: append([]string{}, from.Streams...), State: from.State, Error: s.veil.Hide(from.Error), LastRead: from.LastRead,
		Read:      s.counter(func(st *alerting.Status) int64 { return st.Sources[i].Read }),
		Unmatched: from.Unmatched, Unreadable: from.Unreadable, Lost: from.Lost, Unsettled: from.Unsettled,
	}
	if l, ok := s.lag[from.Name]; ok {
		n.Lag = &lag{l.Events, l.Age.Seconds()}
	}
	return n
}

type streamNode struct {
	Name       string   `json:"name"`
	From       []string `json:"from,omitempty"`
	Statements bool     `json:"statements,omitempty"`
	Rules      int      `json:"rules"`
}

// streamsOf lists the sources' streams, and then those that are derived.
func streamsOf(status *alerting.Status) []streamNode {
	var streams []streamNode
	places := map[string]int{}
	named := func(name string) *streamNode {
		i, ok := places[name]
		if !ok {
			i, streams = len(streams), append(streams, streamNode{Name: name})
			places[name] = i
		}
		return &streams[i]
	}
	for _, s := range status.Sources {
		for _, name := range s.Streams {
			named(name)
		}
	}
	for _, s := range status.Streams {
		n := named(s.Name)
		n.From, n.Statements = s.From, s.Statements
	}
	for i := range status.Rules {
		named(status.Rules[i].From).Rules++
	}
	return streams
}

type deliveries struct {
	Delivered counter `json:"delivered"`
	Failed    counter `json:"failed"`
	Dead      int64   `json:"dead"`
}

func (s *sample) deliveries(of func(*alerting.Status) alerting.Deliveries) deliveries {
	return deliveries{
		Delivered: s.counter(func(st *alerting.Status) int64 { return of(st).Delivered }),
		Failed:    s.counter(func(st *alerting.Status) int64 { return of(st).Failed }),
		Dead:      of(&s.Status).Dead,
	}
}

type ruleNode struct {
	// Index is its place in the configuration. Rules that were given no name may share one.
	Index      int      `json:"index"`
	Name       string   `json:"name"`
	From       string   `json:"from"`
	When       string   `json:"when,omitempty"`
	To         []string `json:"to"`
	Matched    counter  `json:"matched"`
	Expired    int64    `json:"expired"`
	Silenced   int64    `json:"silenced"`
	Duplicates int64    `json:"duplicates"`
	Throttled  int64    `json:"throttled"`
	Digested   int64    `json:"digested"`
	deliveries
}

func (s *sample) rule(i int) ruleNode {
	const longestCondition = 1000
	from := &s.Rules[i]
	n := ruleNode{
		Index: i, Name: from.Name, From: from.From, When: prose.Shorten(from.When, longestCondition),
		Matched: s.counter(func(st *alerting.Status) int64 { return st.Rules[i].Matched }),
		Expired: from.Expired, Silenced: from.Silenced, Duplicates: from.Duplicates, Throttled: from.Throttled, Digested: from.Digested,
		deliveries: s.deliveries(func(st *alerting.Status) alerting.Deliveries { return st.Rules[i].Deliveries }),
	}
	for _, to := range slices.Compact(slices.Sorted(slices.Values(from.To))) {
		n.To = append(n.To, s.destinationName(to))
	}
	return n
}

type destinationNode struct {
	Name string `json:"name"`
	Sink string `json:"sink"`
	Host string `json:"host,omitempty"`
	deliveries
	// MeanLatency is the seconds from reading an event to its delivery, since the start.
	MeanLatency float64   `json:"mean_latency_seconds"`
	Waiting     int64     `json:"waiting"`
	Oldest      time.Time `json:"oldest,omitzero"`
	Paused      int       `json:"open_breakers"`
	Error       string    `json:"error,omitempty"`
}

func (s *sample) destinationName(i int) string {
	return destinationName(s.Destinations[i].Sink, s.Destinations[i].Host)
}

func (s *sample) destination(i int) destinationNode {
	from := &s.Destinations[i]
	return destinationNode{
		Name: s.destinationName(i), Sink: from.Sink, Host: from.Host,
		deliveries:  s.deliveries(func(st *alerting.Status) alerting.Deliveries { return st.Destinations[i].Deliveries }),
		MeanLatency: from.Latency.Seconds / float64(max(1, from.Latency.Count)),
		Waiting:     from.Waiting, Oldest: from.Oldest, Paused: from.Paused, Error: s.veil.Hide(from.Error),
	}
}
