package mysql

import (
	"context"
	"log/slog"
)

// prepare checks the server, and returns the mode's feed and the position that it starts
// from, which is saved at once. At the very first start, saved is the zero position.
func (s *Source) prepare(ctx context.Context, log *slog.Logger, saved position) (feed, position, error) {
	tail := &follower{source: s, log: log}
	from, err := tail.prepare(ctx, saved)
	return tail.run, from, err
}
