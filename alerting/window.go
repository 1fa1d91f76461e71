package alerting

import (
	"context"
	"sync/atomic"
	"time"
)

// A window also bounds the connections that many destinations open. Where they answer
// at once a small one is fastest, and where they are slow it grows to keep them busy.
const (
	minWindow, maxWindow = 256, 1024
	slowAnswer           = 20 * time.Millisecond
)

// A window counts a source's deliveries that are expected to settle soon. Reading waits while it is full.
type window struct {
	*gauge
	size atomic.Int64
}

// windowSize is what the feed's window starts with.
func (f feed) windowSize() int64 {
	size := int64(minWindow)
	for _, out := range f.outlets {
		size = max(size, 4*int64(out.limits.Concurrency))
	}
	return size
}

func (w *window) isFull() bool { return w.level.Load() >= w.size.Load() }

// awaitRoom returns when a quarter of the window is free, or ctx is done. A window
// that mostly queues for a few destinations would gain nothing by growing.
func (w *window) awaitRoom(ctx context.Context, sending *gauge) {
	size, start := w.size.Load(), time.Now()
	inUse := sending.level.Load() >= size/2
	if w.await(ctx, size*3/4) == nil && inUse && size < maxWindow && time.Since(start) >= slowAnswer {
		w.size.Store(2 * size)
	}
}
