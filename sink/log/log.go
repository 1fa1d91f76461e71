// Package log writes notifications to a log, in place of sending them anywhere.
package log

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/tocsin/tocsin/sink"
)

// Config says how to log.
type Config struct {
	// Message begins each record. The default is "notification".
	Message string `yaml:"message,omitempty"`
	// Logger defaults to [slog.Default].
	Logger *slog.Logger `yaml:"-" validate:"-"`
}

// A Sink logs each notification's rule and body at the level INFO.
type Sink struct{ cfg Config }

// New returns a Sink. No Config is wrong.
func New(cfg Config) (*Sink, error) {
	cfg.Message, cfg.Logger = cmp.Or(cfg.Message, "notification"), cmp.Or(cfg.Logger, slog.Default())
	return &Sink{cfg}, nil
}

// Send implements [sink.Sink].
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	s.cfg.Logger.InfoContext(ctx, s.cfg.Message, "rule", n.Rule, "body", string(n.Body))
	return nil
}

// Traits implements [sink.Describer]. One at a time keeps the records in order.
func (*Sink) Traits() sink.Traits { return sink.Traits{Concurrency: 1} }
