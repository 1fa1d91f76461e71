package redis

import (
	"context"
	_ "embed" // for the script
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// oldest is the ID before every entry.
const oldest = "0"

//go:embed create.lua
var createScript string

// join makes sure that the group exists.
func (s *Source) join(ctx context.Context, consumer string) error {
	return s.reads.Do(ctx, func(c redis.UniversalClient) error {
		err := s.createGroup(ctx, c)
		switch {
		case hasCode(err, "BUSYGROUP"):
			return nil
		case hasCode(err, "NOPERM", "OOM"):
			// Such a user, or a full server, can still read a group that is already there.
			if s.touch(ctx, c, consumer) == nil {
				return nil
			}
		}
		return err
	})
}

func (s *Source) createGroup(ctx context.Context, c redis.UniversalClient) error {
	if s.shadowed != "" && s.consumer == "" {
		return s.createShadowGroup(ctx, c)
	}
	f := s.audit.recall()
	err := c.Eval(ctx, scriptPrelude+createScript, []string{s.cfg.Stream}, s.cfg.Group, f.Anchor, f.Digest).Err()
	if _, refused := errors.AsType[redis.Error](err); refused && !hasCode(err, "BUSYGROUP") {
		// Scripts may be forbidden. If the cause is another, this names it more plainly.
		err = c.XGroupCreateMkStream(ctx, s.cfg.Stream, s.cfg.Group, oldest).Err()
	}
	return err
}

// rejoin follows the loss of the group, which another replica may already have made good.
func (s *Source) rejoin(ctx context.Context) error {
	s.state.Log.Warn("the Redis consumer group is gone; creating it again after what is known to be settled", s.cfg.attrs()...)
	s.audit.restart()
	s.history.beginReplay()
	return s.join(ctx, s.consumer)
}

// touch adds a consumer to the group, or resets its idle time.
func (s *Source) touch(ctx context.Context, c redis.UniversalClient, consumer string) error {
	return c.XReadGroup(ctx, &redis.XReadGroupArgs{
		Group: s.cfg.Group, Consumer: consumer, Streams: []string{s.cfg.Stream, beyond}, Count: 1, Block: -1,
	}).Err()
}

// isForbidden is true of a command that an ACL denies, in a script or not, or that is disabled.
func isForbidden(err error) bool {
	return hasCode(err, "NOPERM", "unknown command", "The user executing", "ACL failure") ||
		hasCode(err, "Error running script") && strings.Contains(err.Error(), "The user executing")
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
