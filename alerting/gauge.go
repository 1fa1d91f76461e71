package alerting

import (
	"context"
	"sync/atomic"
)

// A gauge is a count that any goroutine changes and one at a time waits on.
type gauge struct {
	level atomic.Int64
	below atomic.Int64 // the level under which the waiter wakes
	fell  signal
}

func newGauge() *gauge { return &gauge{fell: newSignal()} }

func (g *gauge) add(n int64) {
	if g.level.Add(n) < g.below.Load() {
		g.fell.raise()
	}
}

// await returns once the count is at most level, or with the cause of ctx's end.
func (g *gauge) await(ctx context.Context, level int64) error {
	g.below.Store(level + 1)
	defer g.below.Store(0)
	for g.level.Load() > level {
		if err := g.fell.await(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A signal wakes one goroutine. Raising it twice is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) await(ctx context.Context) error {
	select {
	case <-s:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
