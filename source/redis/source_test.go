package redis_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
)

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := redis.New(redis.Config{Connection: redis.Connection{Address: "redis"}, Block: -1, Field: "f", JSONScalars: true})
	const want = `redis source: address: must be a host and port, such as 127.0.0.1:6379
stream: is required
group: is required
block: must be at least 0
json_scalars: cannot be set together with field`
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestANewGroupStartsAtTheOldestEntry(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 3)
	addEntry(t, server.Client, "z", "1", "a", `{"b":2}`, "m", "")
	s := open(t, server.Config())
	messages := append(expect(t, s, ids...), read(t, s, 1)...)
	if got, want := string(messages[3].Data), `{"z":"1","a":{"b":2},"m":""}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	expectPending(t, server.Client, 4)
	ack(t, s, nil, messages...)
	expectPending(t, server.Client, 0)
}

func TestConsumerName(t *testing.T) {
	t.Parallel()
	host, err := os.Hostname()
	must(t, err)
	tests := []struct {
		consumer, instance string
		sole, leased       bool
		want               string
	}{
		{want: "tocsin-" + host},
		{instance: "a", sole: true, want: "tocsin-a"},
		{instance: "b", leased: true, want: "tocsin-b"},
		{instance: "c", sole: true, leased: true, want: "tocsin-lease-holder"},
		{consumer: "mine", instance: "d", sole: true, leased: true, want: "mine"},
	}
	for _, tt := range tests {
		server, state := redistest.Start(t), newState()
		state.Instance, state.Sole, state.Leased = tt.instance, tt.sole, tt.leased
		s := create(t, redis.Config{Connection: server.Config(), Consumer: tt.consumer})
		must(t, s.Open(t.Context(), state))
		expect(t, s, add(t, server.Client, 1)...)
		if holders := server.Client.XPending(t.Context(), stream, group).Val().Consumers; holders[tt.want] != 1 {
			t.Errorf("entries are held by %v, want one by %s", holders, tt.want)
		}
	}
}

func TestPendingEntriesComeFirstAfterARestart(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 8)
	first := open(t, server.Config())
	ack(t, first, nil, read(t, first, 6)[:2]...)
	must(t, first.Close())

	second := open(t, server.Config())
	for _, id := range ids[2:] {
		expect(t, second, id) // one at a time, to cross pages
	}
}

func TestOnlyTheUnsettledEntryIsReadAgain(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 50)
	s := open(t, server.Config())
	messages := expect(t, s, ids...)

	// The outcome arrives while Read is blocked, with the others still in flight.
	failed := make(chan error, 1)
	time.AfterFunc(100*time.Millisecond, func() { failed <- s.Ack(t.Context(), results(errUnsettled, messages[40:41])) })
	began := time.Now()
	expect(t, s, ids[40])
	must(t, <-failed)
	if took := time.Since(began); took > 8*time.Second {
		t.Errorf("the entry came after %v: it waited for the blocked read", took)
	}
	expect(t, s, add(t, server.Client, 1)...)
	expectPending(t, server.Client, 51)
}

func TestReadReturnsAtOnceAndCanResume(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := open(t, server.Config())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	returned := make(chan error, 1)
	go func() {
		_, err := s.Read(ctx, make([]source.Message, 1))
		returned <- err
	}()
	awaitBlockedRead(t, server)
	cancel()
	began := time.Now()
	if err := <-returned; !errors.Is(err, context.Canceled) || time.Since(began) > 2*time.Second {
		t.Fatalf("got %v after %v, want cancellation at once", err, time.Since(began))
	}
	ack(t, s, nil, expect(t, s, add(t, server.Client, 1)...)...)
	expectPending(t, server.Client, 0)
}

func awaitBlockedRead(t *testing.T, server *redistest.Server) {
	t.Helper()
	redistest.Eventually(t, "a blocked read", func() bool {
		return strings.Contains(server.Client.Info(t.Context(), "clients").Val(), "blocked_clients:1")
	})
}

func TestOpenMakesUnsettledEntriesDueAgain(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 2)
	s := open(t, server.Config())
	before := expect(t, s, ids...)
	must(t, s.Open(t.Context(), newState()))
	after := expect(t, s, ids...)

	// A late outcome of the first delivery must not release the second.
	ack(t, s, errUnsettled, before[0], after[1])
	expect(t, s, ids[1])
}

func TestEntriesOfALostReplyAreNotStranded(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := create(t, redis.Config{Connection: server.Config(), Consumer: "me"})
	expect(t, s, add(t, server.Client, 2)...)

	// The server gives this consumer entries that it never sees, and the connection breaks.
	lost := add(t, server.Client, 3)
	args := &goredis.XReadGroupArgs{Group: group, Consumer: "me", Streams: []string{stream, ">"}, Block: -1}
	must(t, server.Client.XReadGroup(t.Context(), args).Err())
	failed := make(chan error, 1)
	go func() {
		_, err := s.Read(t.Context(), make([]source.Message, 10))
		failed <- err
	}()
	redistest.Eventually(t, "the read to fail", func() bool {
		must(t, server.Client.ClientKillByFilter(t.Context(), "type", "normal").Err())
		return len(failed) > 0
	})
	if err := <-failed; err == nil || source.IsFatal(err) {
		t.Fatalf("got %v, want an error to retry", err)
	}
	expect(t, s, append(lost, add(t, server.Client, 1)...)...)
}

func TestTrimmedPendingEntriesAreCountedAsLost(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 5)
	lost, state := 0, newState()
	state.Lost = func(n int) { lost += n }
	s := create(t, redis.Config{Connection: server.Config()})
	must(t, s.Open(t.Context(), state))
	messages := expect(t, s, ids...)

	// The first is trimmed too, but is in flight and so not lost.
	ack(t, s, errUnsettled, messages[1:]...)
	must(t, server.Client.XTrimMaxLen(t.Context(), stream, 2).Err())
	expect(t, s, ids[3:]...)
	if lost != 2 {
		t.Errorf("%d were counted as lost, want 2", lost)
	}
	expectPending(t, server.Client, 3)
}

func TestAnEntryInFlightIsSkippedWhenTheGroupGoesBack(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := open(t, server.Config())
	expect(t, s, add(t, server.Client, 2)...)
	must(t, server.Client.XGroupSetID(t.Context(), stream, group, "0").Err())
	expect(t, s, add(t, server.Client, 1)...)
}

func TestTheGroupIsCreatedAgainAfterAFlush(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := open(t, server.Config())
	must(t, server.Client.FlushAll(t.Context()).Err())
	expect(t, s, add(t, server.Client, 2)...)
}

// Sweeps run all the while, racing with the acknowledgements.
func TestNoEntryIsHandedOutTwice(t *testing.T) {
	t.Parallel()
	const total = 3000
	server := redistest.Start(t)
	add(t, server.Client, total)
	s := open(t, server.Config())
	batches, acked := make(chan []source.Message, 8), make(chan error)
	go func() {
		var errs []error
		for batch := range batches {
			errs = append(errs, s.Ack(t.Context(), results(nil, batch)))
		}
		acked <- errors.Join(errs...)
	}()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for seen := map[string]bool{}; len(seen) < total && !t.Failed(); {
		if _, err := s.Read(ended, make([]source.Message, 1)); err == nil { // a failed read starts a sweep
			t.Error("a read succeeded after its context had ended")
		}
		batch := read(t, s, 10)
		for _, m := range batch {
			if seen[m.ID] {
				t.Errorf("%s was handed out twice", m.ID)
			}
			seen[m.ID] = true
		}
		batches <- batch
	}
	close(batches)
	must(t, <-acked)
}
