package redis_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
)

const (
	stream   = "events"
	group    = "alerts"
	patience = 20 * time.Second
)

var errUnsettled = errors.New("not settled")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newState() source.State {
	return source.State{Log: slog.New(slog.DiscardHandler), Lost: func(int) {}}
}

// create returns a source on the tests' stream and group that is not yet open.
func create(t testing.TB, cfg redis.Config) *redis.Source {
	t.Helper()
	cfg.Stream, cfg.Group = stream, group
	s, err := redis.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func open(t testing.TB, conn redis.Connection) *redis.Source {
	t.Helper()
	s := create(t, redis.Config{Connection: conn, Block: 10 * time.Second})
	must(t, s.Open(t.Context(), newState()))
	return s
}

// add returns the IDs of n new entries.
func add(t testing.TB, c goredis.Cmdable, n int) []string {
	t.Helper()
	ids := make([]string, n)
	for i := range ids {
		ids[i] = addEntry(t, c, "n", "1")
	}
	return ids
}

func addEntry(t testing.TB, c goredis.Cmdable, fields ...string) string {
	t.Helper()
	id, err := c.XAdd(t.Context(), &goredis.XAddArgs{Stream: stream, Values: fields}).Result()
	must(t, err)
	return id
}

// read returns the next n messages.
func read(t testing.TB, s *redis.Source, n int) []source.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	messages := make([]source.Message, n)
	for rest := messages; len(rest) > 0; {
		got, err := s.Read(ctx, rest)
		must(t, err)
		rest = rest[got:]
	}
	return messages
}

// expect reads the entries with these IDs, in this order.
func expect(t testing.TB, s *redis.Source, ids ...string) []source.Message {
	t.Helper()
	messages := read(t, s, len(ids))
	for i, m := range messages {
		if m.ID != ids[i] {
			t.Fatalf("message %d is %s, want %s", i, m.ID, ids[i])
		}
	}
	return messages
}

func results(outcome error, messages []source.Message) []source.Result {
	done := make([]source.Result, len(messages))
	for i, m := range messages {
		done[i] = source.Result{Message: m, Err: outcome}
	}
	return done
}

func ack(t testing.TB, s *redis.Source, outcome error, messages ...source.Message) {
	t.Helper()
	must(t, s.Ack(t.Context(), results(outcome, messages)))
}

func expectPending(t testing.TB, c goredis.Cmdable, want int64) {
	t.Helper()
	pending, err := c.XPending(t.Context(), stream, group).Result()
	must(t, err)
	if pending.Count != want {
		t.Fatalf("%d entries are pending, want %d", pending.Count, want)
	}
}
