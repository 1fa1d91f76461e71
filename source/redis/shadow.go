package redis

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
)

const (
	shadowInfix = "-tocsin-shadow-"
	// leaveTimeout bounds how long Close tries to remove a shadow's group.
	leaveTimeout = 5 * time.Second
)

// Shadow implements [source.Shadower]. The shadow reads in a group of its own, which
// starts where this source's group stands when the shadow opens, or at the stream's end
// if there is none. Closing the shadow removes its group.
func (s *Source) Shadow() source.Source {
	cfg := s.cfg
	cfg.Group += shadowInfix + rand.Text()
	cfg.Consumer = consumerPrefix + "shadow"
	shadow := newSource(cfg, s.connector)
	shadow.shadowed = s.cfg.Group
	return shadow
}

func (s *Source) createShadowGroup(ctx context.Context, c redis.UniversalClient) error {
	groups, err := c.XInfoGroups(ctx, s.cfg.Stream).Result()
	if err != nil && !hasCode(err, "no such key") {
		return err
	}
	start := "$"
	for _, g := range groups {
		if g.Name == s.shadowed {
			start = g.LastDeliveredID
		}
	}
	s.mustLeave.Store(true) // even if the reply is lost
	return c.XGroupCreateMkStream(ctx, s.cfg.Stream, s.cfg.Group, start).Err()
}

// leave removes a shadow's group.
func (s *Source) leave() error {
	if !s.mustLeave.Swap(false) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	return s.chores.Do(ctx, func(c redis.UniversalClient) error {
		err := c.XGroupDestroy(ctx, s.cfg.Stream, s.cfg.Group).Err()
		if hasCode(err, "The XGROUP subcommand requires the key") {
			return nil
		}
		return err
	})
}
