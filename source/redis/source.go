// Package redis reads events from a Redis stream, as a member of a consumer group.
//
// An entry's fields form the event, in their order. A value that is a JSON object,
// array or quoted string is read as such, and any other is text. An entry stays
// pending in Redis until it is settled, and pending entries are read before new ones.
// The source also looks after its group: it takes over the entries of dead consumers,
// and counts those that were trimmed from the stream unread.
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/source"
)

// A Source is one consumer in one group of one stream.
type Source struct {
	cfg       Config
	connector *redisconn.Connector
	// A blocked read occupies its link, and a cancelled one breaks it, so acks and upkeep have their own.
	reads, acks, chores *redisconn.Link
	flight              flight
	history             history
	audit               audit
	keeper              atomic.Pointer[keeper]

	// questions is for Lag, whose callers take turns by asking.
	questions *redisconn.Link
	asking    chan struct{}

	// shadowed is the real group, if this is a shadow.
	shadowed  string
	mustLeave atomic.Bool

	// These belong to the goroutine that calls Open and Read.
	state    source.State
	consumer string    // empty until Open has succeeded
	tried    time.Time // when Open began to fail
	caughtUp time.Time // when a read last reached the stream's end
	sweep    sweep
	reply    reply
	decoder  decoder
}

// New checks cfg. It does not connect.
func New(cfg Config) (*Source, error) {
	cfg.Block = cmp.Or(cfg.Block, defaultBlock)
	cfg.ClaimAfter = cmp.Or(cfg.ClaimAfter, defaultClaimAfter)
	cfg.ClaimForeignAfter = cmp.Or(cfg.ClaimForeignAfter, 10*cfg.ClaimAfter.Abs())
	cfg.ForgetAfter = cmp.Or(cfg.ForgetAfter, defaultForgetAfter)
	connector, err := redisconn.New(cfg.Connection)
	if err := errors.Join(err, check.Struct(cfg)); err != nil {
		return nil, fmt.Errorf("redis source: %w", err)
	}
	return newSource(cfg, connector), nil
}

func newSource(cfg Config, connector *redisconn.Connector) *Source {
	s := &Source{
		cfg:       cfg,
		connector: connector,
		reads:     connector.Link(min(cfg.Block, sweepInterval)),
		acks:      connector.Link(0),
		chores:    connector.Link(0),
		questions: connector.Link(0),
		asking:    make(chan struct{}, 1),
		history:   history{seed: maphash.MakeSeed()},
		decoder:   decoder{field: cfg.Field, scalars: cfg.JSONScalars},
	}
	s.audit.cfg = &s.cfg
	return s
}

// Open creates the stream and the group if they are missing, and makes every entry that
// is pending for this consumer due. The first time, refused credentials and a key that
// is not a stream are [source.Fatal]. The heartbeat and the group's upkeep run from here to Close.
func (s *Source) Open(ctx context.Context, state source.State) error {
	consumer, err := s.cfg.consumer(state)
	if err != nil {
		return source.Fatal(s.describe(err))
	}
	if s.tried.IsZero() {
		s.tried = time.Now()
	}
	if err := s.join(ctx, consumer); err != nil {
		if s.consumer == "" && isMisconfigured(err) {
			err = source.Fatal(err)
		}
		return s.describe(err)
	}
	s.keeper.Load().stop()
	s.state, s.consumer = state, consumer
	s.flight.reset()
	s.sweep.start()
	s.keeper.Store(startKeeper(ctx, s, s.tried))
	s.tried = time.Time{}
	return nil
}

// Read implements [source.Source]. It calls Open if nobody has. A [source.State.Sole] source
// first waits for the entries of dead consumers, and without a lease a live one is [source.Fatal].
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	if s.consumer == "" {
		if err := s.Open(ctx, source.State{Log: slog.New(slog.DiscardHandler), Lost: func(int) {}}); err != nil {
			return 0, err
		}
	}
	k := s.keeper.Load()
	k.follow(ctx)
	for len(dst) > 0 {
		if err := k.await(ctx); err != nil {
			return 0, s.describe(err)
		}
		n, err := s.readOnce(ctx, dst)
		n, err = s.dropRepeats(ctx, dst[:n], err)
		if err != nil {
			// The server may have handed over entries in a reply that never arrived.
			s.sweep.start()
		}
		if isGroupGone(err) {
			err = s.rejoin(ctx)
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
	s.history.record(done)
	s.flight.finish(done)
	return nil
}

// Close drops the connections. Entries that are not settled stay pending.
func (s *Source) Close() error {
	s.reads.Close()
	s.acks.Close()
	s.questions.Close()
	s.keeper.Load().stop()
	defer s.chores.Close()
	if err := s.leave(); err != nil {
		return s.describe(fmt.Errorf("remove the shadow's group %q: %w", s.cfg.Group, err))
	}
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
	return fmt.Errorf("redis stream %q at %s: %w", s.cfg.Stream, s.connector, err)
}
