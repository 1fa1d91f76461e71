package mysql

import (
	"context"
	"log/slog"
)

// prepare checks the server, and returns the mode's feed and the position that it starts
// from, which is saved at once. At the very first start, saved is the zero position.
func (s *Source) prepare(ctx context.Context, log *slog.Logger, saved position) (feed, position, error) {
	if s.cfg.Mode == Poll {
		polls := &poller{source: s}
		from, err := polls.prepare(ctx, saved)
		return polls.run, from, err
	}
	tail, first := &follower{source: s, log: log}, snapshot{source: s, log: log}
	saved.Poll = nil
	from, err := tail.prepare(ctx, saved)
	if err == nil && s.cfg.Snapshot && saved.Log == (logPlace{}) {
		from, err = first.plan(ctx, from)
	}
	return first.before(tail.run), from, err
}
