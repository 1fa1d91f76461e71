package redis

import (
	"context"
	_ "embed" // for the script
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
)

//go:embed lag.lua
var lagScript string

// Lag implements [source.Lagger], for the entries that no consumer of the group has read.
// Their age is by the server's clock, and zero if their IDs are not times. Where the
// server keeps no count, as before Redis 7, it counts up to 10,000 entries or 4 MiB.
func (s *Source) Lag(ctx context.Context) (source.Lag, error) {
	select {
	case s.asking <- struct{}{}:
		defer func() { <-s.asking }()
	case <-ctx.Done():
		return source.Lag{}, s.describe(ctx.Err())
	}
	var found struct {
		Events int64 `redis:"events"`
		Millis int64 `redis:"millis"`
	}
	const streamArg = 3
	cmd := redis.NewMapStringStringCmd(ctx, "eval", scriptPrelude+lagScript, 1, s.cfg.Stream, s.cfg.Group)
	cmd.SetFirstKeyPos(streamArg)
	err := s.questions.Do(ctx, func(c redis.UniversalClient) error { return c.Process(ctx, cmd) })
	if err == nil {
		err = cmd.Scan(&found)
	}
	return source.Lag{Events: found.Events, Age: time.Duration(found.Millis) * time.Millisecond}, s.describe(err)
}
