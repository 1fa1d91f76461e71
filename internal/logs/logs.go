// Package logs keeps a lasting fault from flooding the log.
package logs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	burst    = 5
	interval = 10 * time.Second
)

// Throttle returns a logger that writes each message a few times and then once
// in ten seconds, saying how many it left out. Messages must be constants.
func Throttle(log *slog.Logger) *slog.Logger {
	return slog.New(handler{log.Handler(), &counts{byMessage: map[string]*count{}}})
}

type handler struct {
	slog.Handler
	counts *counts
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	skipped, ok := h.counts.admit(r.Message, r.Time)
	if !ok {
		return nil
	}
	if skipped > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("similar_not_logged", skipped))
	}
	return h.Handler.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.counts}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.counts}
}

type counts struct {
	mu        sync.Mutex
	byMessage map[string]*count
}

type count struct {
	limiter *rate.Limiter
	skipped int
}

func (cs *counts) admit(message string, now time.Time) (skipped int, ok bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.byMessage[message]
	if c == nil {
		c = &count{limiter: rate.NewLimiter(rate.Every(interval), burst)}
		cs.byMessage[message] = c
	}
	if !c.limiter.AllowN(now, 1) {
		c.skipped++
		return 0, false
	}
	skipped, c.skipped = c.skipped, 0
	return skipped, true
}
