package alerting

import (
	"iter"
	"sync/atomic"
	"time"
)

// bucketBounds are the upper ends of all but a histogram's last bucket.
var bucketBounds = [...]time.Duration{
	time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond,
	time.Second, 5 * time.Second, 30 * time.Second, 5 * time.Minute, time.Hour,
}

// A Histogram counts durations.
type Histogram struct {
	Count int64
	// Seconds is their sum, which would overflow a Duration.
	Seconds float64
	counts  [len(bucketBounds) + 1]int64
}

// Buckets yields bounds from 1 ms to 1 h, each with the number of durations that were no longer.
func (h Histogram) Buckets() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		var sum int64
		for i, bound := range bucketBounds {
			if sum += h.counts[i]; !yield(bound, sum) {
				return
			}
		}
	}
}

// A stopwatch is a [Histogram] that is being added to.
type stopwatch struct {
	counts [len(bucketBounds) + 1]atomic.Int64
	micros atomic.Int64
}

func (w *stopwatch) add(d time.Duration) {
	i := 0
	for i < len(bucketBounds) && d > bucketBounds[i] {
		i++
	}
	w.counts[i].Add(1)
	w.micros.Add(max(0, d.Microseconds()))
}

func (w *stopwatch) histogram() Histogram {
	h := Histogram{Seconds: float64(w.micros.Load()) / 1e6}
	for i := range w.counts {
		h.counts[i] = w.counts[i].Load()
		h.Count += h.counts[i]
	}
	return h
}
