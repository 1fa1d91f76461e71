// Package backoff spaces out the tries of something that keeps failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Policy doubles its wait from First up to Max.
type Policy struct{ First, Max time.Duration }

// Reconnect suits a server that should be noticed soon after it returns.
func Reconnect() Policy { return Policy{First: 50 * time.Millisecond, Max: 2 * time.Second} }

// After returns the wait after that many failures in a row. It is shortened at
// random by up to half, so that what failed together does not return together.
func (p Policy) After(failures int) time.Duration {
	wait := min(p.First, p.Max)
	for ; failures > 1 && wait < p.Max; failures-- {
		wait += min(wait, p.Max-wait)
	}
	return wait - rand.N(wait/2+1) //nolint:gosec // jitter
}

// Sleep waits for d, or until ctx is done, when it returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Retry calls try until it succeeds, ctx is done or again reports false for its error.
func (p Policy) Retry(ctx context.Context, try func() error, again func(error) bool) error {
	for failures := 1; ; failures++ {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !again(err):
			return err
		}
		if err := Sleep(ctx, p.After(failures)); err != nil {
			return err
		}
	}
}
