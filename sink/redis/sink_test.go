package redis_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/source"
	redissource "github.com/tocsin/tocsin/source/redis"
)

const stream = "out"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t testing.TB, cfg redis.Config) *redis.Sink {
	t.Helper()
	cfg.Stream = stream
	s, err := redis.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func body(text string) sink.Notification { return sink.Notification{Body: []byte(text)} }

func expectLength(t *testing.T, c goredis.Cmdable, want int64) {
	t.Helper()
	if got, err := c.XLen(t.Context(), stream).Result(); err != nil || got != want {
		t.Fatalf("the stream has %d entries (%v), want %d", got, err, want)
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := redis.New(redis.Config{Connection: redis.Connection{Address: "h:1", DB: -1}, MaxLength: -1, Field: "f", KeyField: "f"})
	const want = "redis sink: db: must be at least 0\nstream: is required\nmax_length: must be at least 0\nkey_field: must differ from field"
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestFields(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	tests := []struct {
		cfg  redis.Config
		n    sink.Notification
		want []any
	}{
		{
			n:    body(`{"z":"a\nb","n":1.10,"digits":"42","o":{"k":[1]},"looks":"[1]","none":null}`),
			want: []any{"z", "a\nb", "n", "1.10", "digits", `"42"`, "o", `{"k":[1]}`, "looks", `"[1]"`, "none", "null"},
		},
		{cfg: redis.Config{Field: "raw"}, n: body("not \xff JSON"), want: []any{"raw", "not \xff JSON"}},
		{
			cfg:  redis.Config{KeyField: "key"},
			n:    sink.Notification{IdempotencyKey: "k1", Args: event.Fields{{Name: "arg", Value: "x"}}},
			want: []any{"arg", "x", "key", "k1"},
		},
	}
	for _, tt := range tests {
		tt.cfg.Connection = server.Config()
		must(t, create(t, tt.cfg).Send(t.Context(), tt.n))
		last, err := server.Client.Do(t.Context(), "xrevrange", stream, "+", "-", "count", 1).Slice()
		must(t, err)
		if got := last[0].([]any)[1]; !reflect.DeepEqual(got, tt.want) {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestTheSourceReadsBackTheSameEvent(t *testing.T) {
	t.Parallel()
	conn := redistest.Start(t).Config()
	out := create(t, redis.Config{Connection: conn})
	in, err := redissource.New(redissource.Config{Connection: conn, Stream: stream, Group: "g", JSONScalars: true})
	must(t, err)
	defer in.Close()

	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[\[\]{}":1\\ ]{0,4}|true|null`), rapid.Just(strings.Repeat("[", 300)))
	value := rapid.OneOf(text.AsAny(), rapid.Bool().AsAny(), rapid.Float64().AsAny(), rapid.SliceOf(text).AsAny(), rapid.Just[any](nil))
	rapid.Check(t, func(rt *rapid.T) {
		sent, err := json.Marshal(rapid.MapOfN(text, value, 1, 5).Draw(rt, "body"))
		must(t, err)
		must(t, out.Send(t.Context(), sink.Notification{Body: sent}))
		got := make([]source.Message, 1)
		_, err = in.Read(t.Context(), got)
		must(t, err)
		var before, after any
		err = errors.Join(got[0].Err, json.Unmarshal(sent, &before), json.Unmarshal(got[0].Data, &after))
		if err != nil || !reflect.DeepEqual(before, after) {
			rt.Fatalf("sent %s, read %s, %v", sent, got[0].Data, err)
		}
	})
}

func TestABodyThatCannotBeAnEntryIsRefused(t *testing.T) {
	t.Parallel()
	s := create(t, redis.Config{Connection: redistest.Start(t).Config(), KeyField: "key"})
	for text, want := range map[string]string{"": "at least one field", "{}": "at least one field", "[1]": "not an object", "a=1": "set field"} {
		_, previewErr := s.Preview(body(text))
		for _, err := range []error{previewErr, s.Send(t.Context(), body(text))} {
			if !sink.IsPermanent(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want a permanent %q", text, err, want)
			}
		}
	}
}

func TestOnlyAKeyOfTheWrongTypeIsPermanent(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Password("secret"))
	must(t, server.Client.Set(t.Context(), stream, "text", 0).Err())
	for want, password := range map[string]string{"WRONGTYPE": "secret", "WRONGPASS": "secret2", "NOAUTH": ""} {
		s := create(t, redis.Config{Connection: redis.Connection{Address: server.Addr, Password: password}})
		err := s.Send(t.Context(), body(`{"a":1}`))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || sink.IsPermanent(err) != (want == "WRONGTYPE") {
			t.Errorf("got %v (permanent: %t), want %s", err, sink.IsPermanent(err), want)
		}
	}
}

func sendMany(ctx context.Context, s *redis.Sink, n int) error {
	var senders errgroup.Group
	senders.SetLimit(s.Traits().Concurrency)
	for i := range n {
		senders.Go(func() error { return s.Send(ctx, body(fmt.Sprintf(`{"n":%d}`, i))) })
	}
	return senders.Wait()
}

func TestConcurrentSendsAndTheCap(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.TLS())
	must(t, sendMany(t.Context(), create(t, redis.Config{Connection: server.Config()}), 1000))
	expectLength(t, server.Client, 1000)
	must(t, sendMany(t.Context(), create(t, redis.Config{Connection: server.Config(), MaxLength: 10}), 1))
	expectLength(t, server.Client, 10)
}

func TestSendReturnsAtOnceFromAStalledServer(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := create(t, redis.Config{Connection: server.Config()})
	must(t, server.Client.Do(t.Context(), "client", "pause", 60_000, "write").Err())
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	began := time.Now()
	if err := s.Send(ctx, body(`{"a":1}`)); !errors.Is(err, context.Canceled) || time.Since(began) > 3*time.Second {
		t.Fatalf("got %v after %v, want cancellation at once", err, time.Since(began))
	}
	must(t, server.Client.ClientUnpause(t.Context()).Err())
	must(t, s.Send(t.Context(), body(`{"a":2}`)))
}

func TestClusterThroughResharding(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	s := create(t, redis.Config{Connection: cluster.Config()})
	must(t, sendMany(t.Context(), s, 50))
	cluster.Migrate(stream, func() { must(t, sendMany(t.Context(), s, 50)) })
	must(t, sendMany(t.Context(), s, 50))
	expectLength(t, cluster.Client, 150)
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	s := create(t, redis.Config{Connection: sentinel.Config()})
	must(t, sendMany(t.Context(), s, 50))
	sentinel.Failover()
	redistest.Eventually(t, "the new master to take an entry", func() bool {
		err := s.Send(t.Context(), body(`{"a":1}`))
		if sink.IsPermanent(err) {
			t.Fatal(err)
		}
		return err == nil
	})
	expectLength(t, sentinel.Master.Client, 51)
}

func BenchmarkSend(b *testing.B) {
	s := create(b, redis.Config{Connection: redistest.Start(b).Config(), MaxLength: 1000})
	n := body(`{"action":"DELETE","cpe":"CPE0012345","severity":4,"note":"link down"}`)
	b.ReportAllocs()
	b.SetParallelism(64)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := s.Send(b.Context(), n); err != nil {
				b.Error(err)
			}
		}
	})
}
