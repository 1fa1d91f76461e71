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
	"github.com/tocsin/tocsin/internal/netguard"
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
	if pair.Token == "" && !netguard.IsLoopback(host) {
		return "", fmt.Errorf("redundancy.listen: %s is not on loopback, so both sides need redundancy.token "+
			"(REDUNDANCY_TOKEN for Event Canal): a poll can pause the primary and move its positions", address)
	}
	return address, nil
}

// joinPair returns this runner's half of a redundant pair. A primary answers polls until
// leave is called, so that the secondary does not take over while the last events are being sent.
func joinPair(ctx context.Context, pair *config.Redundancy, s store.Store, log *slog.Logger) (side *redundancy.Side, leave func(), err error) {
	address, err := pollAddress(pair)
	if err != nil {
		return nil, nil, misuse{err}
	}
	cfg := pair.Config
	cfg.Store, cfg.Logger = s, log
	if side, err = redundancy.New(cfg); err != nil {
		return nil, nil, misuse{err}
	}
	if address == "" {
		log.Info("one of a redundant pair: asleep while the primary answers", "role", "secondary")
		return side, func() {}, nil
	}
	log.Info("one of a redundant pair", "role", "primary")
	if leave, err = serveHTTP(ctx, "the secondary's polls", address, side, log); err != nil {
		return nil, nil, fmt.Errorf("redundancy.listen: %w", err)
	}
	return side, leave, nil
}
