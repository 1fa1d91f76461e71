package admin

import (
	"context"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/source"
)

const (
	// A sample serves all who ask within shortestRest, or restFactor times as
	// long as it took: looking at very many rules must not slow their events.
	shortestRest = 900 * time.Millisecond
	restFactor   = 20
	// longestGap is the most time that a rate is the average of.
	longestGap  = time.Minute
	lagPatience = time.Second
)

// A meter samples an engine when somebody looks. Rates come from two samples in a row.
type meter struct {
	mu   sync.Mutex
	last *sample
}

// A sample never changes.
type sample struct {
	alerting.Status
	veil    *veil.Veil
	streams []streamNode
	lag     map[string]source.Lag
	taken   time.Time
	rest    time.Duration

	// before is nil if there is no recent sample of the same parts.
	before  *alerting.Status
	seconds float64
}

func (t *tenant) sample(ctx context.Context) *sample {
	t.meter.mu.Lock()
	defer t.meter.mu.Unlock()
	last := t.meter.last
	if last != nil && time.Since(last.taken) < last.rest {
		return last
	}
	// Others may wait for this sample, so it outlives a caller who hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lagPatience)
	defer cancel()
	s := &sample{lag: t.engine.Lag(ctx), taken: time.Now(), Status: t.engine.Status(), veil: t.veil()}
	s.streams = streamsOf(&s.Status)
	s.rest = min(max(shortestRest, restFactor*time.Since(s.taken)), longestGap/4)
	if last != nil && s.taken.Sub(last.taken) < longestGap && sameParts(&last.Status, &s.Status) {
		s.before, s.seconds = new(last.Status), s.taken.Sub(last.taken).Seconds()
	}
	t.meter.last = s
	return s
}

func sameParts(a, b *alerting.Status) bool {
	return a.Reloads == b.Reloads && len(a.Sources) == len(b.Sources) && len(a.Rules) == len(b.Rules) && len(a.Destinations) == len(b.Destinations)
}

// A counter is a total, and its growth each second. That is null until there are two samples.
type counter struct {
	Total int64    `json:"total"`
	Rate  *float64 `json:"rate"`
}

func (s *sample) counter(read func(*alerting.Status) int64) counter {
	c := counter{Total: read(&s.Status)}
	if s.before != nil {
		c.Rate = new(float64(max(0, c.Total-read(s.before))) / s.seconds)
	}
	return c
}
