// Package stage sets a job up to be rehearsed, the same way for try, explain and rule tests.
package stage

import (
	"log/slog"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

// Engine returns an engine of cfg that is not meant to run: it logs nothing,
// tells no observer and has a store of its own, in memory.
func Engine(cfg alerting.Config) (*alerting.Engine, error) {
	cfg.Store, cfg.Logger = memory.New(), slog.New(slog.DiscardHandler)
	cfg.Observers, cfg.Tracer = nil, nil
	return alerting.New(cfg)
}

// WithoutExpiry returns cfg with rules for which no event is too old.
func WithoutExpiry(cfg alerting.Config) alerting.Config {
	cfg.Rules = slices.Clone(cfg.Rules)
	for i := range cfg.Rules {
		cfg.Rules[i].Expire = nil
	}
	return cfg
}
