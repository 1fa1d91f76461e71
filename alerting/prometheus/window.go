package prometheus

import "time"

const (
	windowLength = time.Minute
	samplePeriod = 5 * time.Second
)

// settling is how many events have been acknowledged, and the sum of their times.
type settling struct {
	events int64
	time   time.Duration
}

// A window remembers how things stood about windowLength ago.
type window struct {
	start  settling
	inside []sample // oldest first
}

type sample struct {
	at time.Time
	settling
}

func (w *window) add(now time.Time, s settling) {
	w.slide(now)
	w.inside = append(w.inside, sample{now, s})
}

func (w *window) slide(now time.Time) {
	for len(w.inside) > 0 && now.Sub(w.inside[0].at) >= windowLength {
		w.start, w.inside = w.inside[0].settling, w.inside[1:]
	}
}

// mean returns the seconds that an event has taken since the window's start.
func (w *window) mean(now time.Time, s settling) float64 {
	if w.slide(now); s.events == w.start.events {
		return 0
	}
	return (s.time - w.start.time).Seconds() / float64(s.events-w.start.events)
}
