package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/redundancy"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/httpserve"
)

const defaultPollAddress = "127.0.0.1:8470"

// pollAddress returns where a job answers polls, or nothing if it is not a primary.
func pollAddress(pair *config.Redundancy) (string, error) {
	if pair == nil || pair.PrimaryURL != "" {
		return "", nil
	}
	address := cmp.Or(pair.Listen, defaultPollAddress)
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("redundancy.listen: %q is not a host and port, such as %s", address, defaultPollAddress)
	}
	if pair.Token == "" && !httpserve.IsLoopback(host) {
		return "", fmt.Errorf("redundancy.listen: %s is not on loopback, so both sides need redundancy.token "+
			"(REDUNDANCY_TOKEN for Event Canal): a poll can pause the primary and move its positions", address)
	}
	return address, nil
}

// A side is this runner's half of a redundant pair.
type side struct {
	*redundancy.Side
	address string // empty on the secondary
	log     *slog.Logger
}

func newSide(pair *config.Redundancy, s store.Store, log *slog.Logger) (*side, error) {
	address, err := pollAddress(pair)
	if err != nil {
		return nil, err
	}
	cfg := pair.Config
	cfg.Store, cfg.Logger = s, log
	made, err := redundancy.New(cfg)
	return &side{made, address, log}, err
}

// around returns work, during which a primary answers polls. It does so to the end,
// so that the secondary does not take over while the last events are being sent.
func (s *side) around(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if s.address == "" {
			s.log.Info("one of a redundant pair: asleep while the primary answers", "role", "secondary")
			return work(ctx)
		}
		s.log.Info("one of a redundant pair", "role", "primary")
		stop, err := serveHTTP(ctx, "the secondary's polls", s.address, s, s.log)
		if err != nil {
			return fmt.Errorf("redundancy.listen: %w", err)
		}
		defer stop()
		return work(ctx)
	}
}
