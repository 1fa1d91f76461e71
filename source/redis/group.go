package redis

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// oldest is the ID before every entry.
const oldest = "0"

// join makes sure that the group exists.
func (s *Source) join(ctx context.Context, consumer string) error {
	return s.reads.Do(ctx, func(c redis.UniversalClient) error {
		err := c.XGroupCreateMkStream(ctx, s.cfg.Stream, s.cfg.Group, oldest).Err()
		switch {
		case hasCode(err, "BUSYGROUP"):
			return nil
		case hasCode(err, "NOPERM", "OOM"):
			// Such a user, or a full server, can still read a group that is already there.
			probe := &redis.XReadGroupArgs{
				Group: s.cfg.Group, Consumer: consumer, Streams: []string{s.cfg.Stream, oldest}, Count: 1, Block: -1,
			}
			if c.XReadGroup(ctx, probe).Err() == nil {
				return nil
			}
		}
		return err
	})
}

// isGroupGone is true after a flush, a restart without persistence or the group's deletion.
func isGroupGone(err error) bool { return hasCode(err, "NOGROUP", "UNBLOCKED the stream key") }

func isMisconfigured(err error) bool {
	return hasCode(err, "WRONGPASS", "NOAUTH", "WRONGTYPE", "DB index is out of range")
}

// hasCode reports whether err is a reply that starts with any of codes.
func hasCode(err error, codes ...string) bool {
	return err != nil && slices.ContainsFunc(codes, func(code string) bool { return redis.HasErrorPrefix(err, code) })
}
