// Package redis reads events from a Redis stream, as a member of a consumer group.
//
// An entry's fields form the event, in their order. A value that is a JSON object,
// array or quoted string is read as such, and any other is text. An entry stays
// pending in Redis until it is settled, and pending entries are read before new ones.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/source"
)

// A Source is one consumer in one group of one stream.
type Source struct {
	cfg    Config
	server string
	// A blocked read occupies its link, and a cancelled one breaks it, so acks have their own.
	reads, acks *redisconn.Link
	flight      flight

	// These belong to the goroutine that calls Open and Read.
	state    source.State
	consumer string // empty until Open has succeeded
	sweep    sweep
	reply    reply
	decoder  decoder
}

// New checks cfg. It does not connect.
func New(cfg Config) (*Source, error) {
	cfg.Block = cmp.Or(cfg.Block, defaultBlock)
	connector, err := redisconn.New(cfg.Connection)
	if err := errors.Join(err, check.Struct(cfg)); err != nil {
		return nil, fmt.Errorf("redis source: %w", err)
	}
	return &Source{
		cfg:     cfg,
		server:  connector.String(),
		reads:   connector.Link(min(cfg.Block, sweepInterval)),
		acks:    connector.Link(0),
		decoder: decoder{field: cfg.Field, scalars: cfg.JSONScalars},
	}, nil
}

// Open creates the stream and the group if they are missing, and makes every entry that
// is pending for this consumer due. The first time, refused credentials and a key that
// is not a stream are [source.Fatal].
func (s *Source) Open(ctx context.Context, state source.State) error {
	consumer, err := s.cfg.consumer(state)
	if err != nil {
		return source.Fatal(s.describe(err))
	}
	if err := s.join(ctx, consumer); err != nil {
		if s.consumer == "" && isMisconfigured(err) {
			err = source.Fatal(err)
		}
		return s.describe(err)
	}
	s.state, s.consumer = state, consumer
	s.flight.reset()
	s.sweep.start()
	return nil
}

// Read implements [source.Source]. It calls Open if nobody has.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	if s.consumer == "" {
		if err := s.Open(ctx, source.State{Log: slog.New(slog.DiscardHandler), Lost: func(int) {}}); err != nil {
			return 0, err
		}
	}
	for len(dst) > 0 {
		n, err := s.readOnce(ctx, dst)
		if err != nil {
			// The server may have handed over entries in a reply that never arrived.
			s.sweep.start()
		}
		if isGroupGone(err) {
			s.state.Log.Warn("the Redis consumer group is gone; creating it again at the oldest entry",
				"stream", s.cfg.Stream, "group", s.cfg.Group)
			err = s.join(ctx, s.consumer)
		}
		if n > 0 || err != nil {
			return n, s.describe(err)
		}
	}
	return 0, nil
}

// Ack acknowledges the settled entries in one command. The others stay pending,
// and are read again after about a second.
func (s *Source) Ack(ctx context.Context, done []source.Result) error {
	ids := make([]any, 0, len(done))
	for i := range done {
		if done[i].Err == nil {
			ids = append(ids, &done[i].ID) // unlike a string, a pointer is boxed without allocating
		}
	}
	if _, err := s.xack(ctx, s.acks, ids); err != nil {
		return s.describe(err)
	}
	s.flight.finish(done)
	return nil
}

// Close drops the connections. Entries that are not settled stay pending.
func (s *Source) Close() error {
	s.reads.Close()
	s.acks.Close()
	return nil
}

// xack returns how many of the entries were pending.
func (s *Source) xack(ctx context.Context, link *redisconn.Link, ids []any) (int, error) {
	if len(ids) == 0 {
		return 0, nil
	}
	cmd := redis.NewIntCmd(ctx, append([]any{"xack", s.cfg.Stream, s.cfg.Group}, ids...)...)
	err := link.Do(ctx, func(c redis.UniversalClient) error { return c.Process(ctx, cmd) })
	return int(cmd.Val()), err
}

func (s *Source) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("redis stream %q at %s: %w", s.cfg.Stream, s.server, err)
}
