package alerting

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/internal/queue"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/source"
)

// Status reports on every part. It does no I/O, and its cost follows the number
// of rules and of waiting deliveries.
func (e *Engine) Status() Status {
	p := e.plan()
	s := Status{Time: time.Now(), Stats: e.Stats(), Reloads: p.edition, Sources: e.sourceStatus(p), Streams: p.streamStatus()}
	if s.Reloads > 0 {
		s.Reloaded = p.made
	}
	var indexOf map[*destinationMeter]int
	s.Destinations, indexOf = e.destinationStatus(p, (*destination).oldest)
	for m, i := range indexOf {
		s.Destinations[i].Latency, s.Destinations[i].AttemptTime = m.latency.histogram(), m.attemptTime.histogram()
	}

	listed := make(map[*ruleMeter]int, len(p.rules))
	s.Rules = make([]RuleStatus, 0, len(p.rules))
	for _, r := range p.rules {
		i, ok := listed[r.meter]
		if !ok {
			i, s.Rules = len(s.Rules), append(s.Rules, r.status(p.veil))
			listed[r.meter] = i
		}
		for _, a := range r.actions {
			s.Rules[i].To = append(s.Rules[i].To, indexOf[a.outlet.meter])
		}
	}
	return s
}

func (e *Engine) sourceStatus(p *plan) (sources []SourceStatus) {
	unsettled := map[string]int64{}
	for _, s := range e.running() {
		for _, in := range s.intakes {
			unsettled[in.name] += in.unsettled.Load()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.cfg.Sources)) {
		m := p.feeds[name].meter
		s := SourceStatus{
			Name: name, Streams: p.streamsFedBy(name), Unsettled: unsettled[name],
			Read: m.read.Load(), Unmatched: m.unmatched.Load(), Unreadable: m.unreadable.Load(), Lost: m.lost.Load(),
		}
		if s.State, s.Error = m.now(); s.Read > 0 {
			s.LastRead = time.Unix(0, m.lastRead.Load())
		}
		sources = append(sources, s)
	}
	return sources
}

func (p *plan) streamStatus() (streams []StreamStatus) {
	for _, s := range p.cfg.Streams {
		if s.From != "" {
			streams = append(streams, StreamStatus{Name: s.Name, From: []string{s.From}})
		}
	}
	if len(p.results) == 0 {
		return streams
	}
	inputs := slices.DeleteFunc(slices.Clone(p.cfg.Statements.Inputs()), func(name string) bool { return !p.streams[name].feedsStatements })
	for _, s := range p.results {
		streams = append(streams, StreamStatus{Name: s.name, From: inputs, Statements: true})
	}
	return streams
}

func (r *rule) status(v *veil.Veil) RuleStatus {
	m := r.meter
	count := func(what remark) int64 { return m.remarks[what].Load() }
	s := RuleStatus{
		Name: r.name, From: r.stream.name, Matched: m.matched.Load(), Deliveries: m.deliveries(),
		Expired: count(expired), Silenced: count(silenced), Duplicates: count(duplicate), Throttled: count(throttled), Digested: count(digested),
	}
	if shown.Predicate(r.when) != nil {
		s.When = shown.Condition(v, r.when)
	}
	return s
}

// destinationStatus leaves out the histograms. It asks each destination for its oldest delivery, if there is a way to.
func (e *Engine) destinationStatus(p *plan, oldest func(*destination) time.Time) (all []DestinationStatus, indexOf map[*destinationMeter]int) {
	meters := p.meters.destinations.now
	indexOf = make(map[*destinationMeter]int, len(meters))
	for _, name := range slices.SortedFunc(maps.Keys(meters), func(a, b destinationName) int {
		return cmp.Or(cmp.Compare(a.sink, b.sink), cmp.Compare(a.host, b.host))
	}) {
		m := meters[name]
		indexOf[m] = len(all)
		all = append(all, DestinationStatus{Sink: name.sink, Host: name.host, Deliveries: m.deliveries()})
	}
	for _, s := range e.running() {
		for _, q := range s.allDestinations() {
			if i, ok := indexOf[q.outlet.meter]; ok {
				q.addTo(&all[i], oldest)
			}
		}
	}
	return all, indexOf
}

func (q *destination) addTo(s *DestinationStatus, oldest func(*destination) time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.count == 0 {
		return
	}
	if s.Waiting += int64(q.count); oldest != nil {
		if at := oldest(q); !at.IsZero() && (s.Oldest.IsZero() || at.Before(s.Oldest)) {
			s.Oldest = at
		}
	}
	if q.breaker.Open() {
		s.Paused++
	}
	if q.lastError != nil && (q.breaker.Open() || s.Error == "" && q.stored+int64(q.parked.Len()+q.kept.Len()) > 0) {
		s.Error = q.lastError.Error()
	}
	s.Full = s.Full || q.parked.Len() > 0
}

// oldest leaves out what waits behind a key's head, which is later than that.
func (q *destination) oldest() time.Time {
	first := int64(math.MaxInt64)
	for _, list := range []*queue.List[delivery]{&q.ready, &q.flying} {
		for d := range list.All() {
			first = min(first, nanos(d.ID.Time()))
		}
	}
	for t := range q.backlog.tickets.All {
		first = min(first, t.id.Time().UnixNano())
	}
	if first == math.MaxInt64 {
		return time.Time{}
	}
	return time.Unix(0, first)
}

// Lag asks each source that is a [source.Lagger], and leaves out those that do not answer.
func (e *Engine) Lag(ctx context.Context) map[string]source.Lag {
	var (
		mu     sync.Mutex
		asking sync.WaitGroup
	)
	lags := map[string]source.Lag{}
	for name, s := range e.plan().cfg.Sources {
		if l, ok := s.(source.Lagger); ok {
			asking.Go(func() {
				if lag, err := l.Lag(ctx); err == nil {
					mu.Lock()
					defer mu.Unlock()
					lags[name] = lag
				}
			})
		}
	}
	asking.Wait()
	return lags
}
