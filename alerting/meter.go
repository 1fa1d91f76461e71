package alerting

import (
	"cmp"
	"sync/atomic"
	"time"
)

// meters are the counts of a plan's parts.
type meters struct {
	sources      roster[string, sourceMeter]
	rules        roster[string, ruleMeter]
	destinations roster[destinationName, destinationMeter]
}

func newMeters(before *meters) meters {
	return meters{before.sources.next(), before.rules.next(), before.destinations.next()}
}

// seal lets go of the meters of parts that are gone.
func (m *meters) seal() { m.sources.before, m.rules.before, m.destinations.before = nil, nil, nil }

// A roster gives each name a meter: the one that it had before the reload, if any.
type roster[Name comparable, Meter any] struct{ now, before map[Name]*Meter }

func (r roster[Name, Meter]) next() roster[Name, Meter] {
	return roster[Name, Meter]{map[Name]*Meter{}, r.now}
}

func (r roster[Name, Meter]) of(name Name) *Meter {
	m := cmp.Or(r.now[name], r.before[name])
	if m == nil {
		m = new(Meter)
	}
	r.now[name] = m
	return m
}

type sourceMeter struct {
	read, unmatched, unreadable, lost atomic.Int64
	lastRead                          atomic.Int64 // Unix nanoseconds

	state atomic.Value // a SourceState
	fault fault
}

func (m *sourceMeter) enter(state SourceState) {
	m.state.Store(state)
	m.fault.clear()
}

func (m *sourceMeter) now() (state SourceState, cause string) {
	state, _ = m.state.Load().(SourceState)
	if cause = m.fault.current(); cause != "" {
		return Failing, cause
	}
	return cmp.Or(state, Stopped), ""
}

// mark notes the state of all the post's sources.
func (p post) mark(state SourceState) {
	for _, f := range p.feeds {
		f.meter.enter(state)
	}
}

func (p *plan) mark(state SourceState) {
	for _, post := range p.posts {
		post.mark(state)
	}
}

type ruleMeter struct {
	matched atomic.Int64
	remarks [digested + 1]atomic.Int64
	deliveryMeter
}

type destinationName struct{ sink, host string }

type destinationMeter struct {
	deliveryMeter
	latency, attemptTime stopwatch
}

type deliveryMeter struct{ delivered, failed, stored, dead atomic.Int64 }

func (m *deliveryMeter) add(o Outcome) {
	switch o {
	case Delivered:
		m.delivered.Add(1)
	case Failed:
		m.failed.Add(1)
	case Stored:
		m.stored.Add(1)
	default:
		m.dead.Add(1)
	}
}

func (m *deliveryMeter) deliveries() Deliveries {
	return Deliveries{m.delivered.Load(), m.failed.Load(), m.stored.Load(), m.dead.Load()}
}

// faultLasts is longer than a retry takes to fail again. A Read that has recovered
// may wait for a message for ever, so silence is all that tells of it.
const faultLasts = 15 * time.Second

// A fault is the last error of something that is being tried again.
type fault struct{ last atomic.Pointer[failure] }

type failure struct {
	err error
	at  time.Time
}

func (f *fault) note(err error) { f.last.Store(&failure{err, time.Now()}) }

func (f *fault) clear() {
	if f.last.Load() != nil {
		f.last.Store(nil)
	}
}

func (f *fault) current() string {
	if last := f.last.Load(); last != nil && time.Since(last.at) < faultLasts {
		return last.err.Error()
	}
	return ""
}
