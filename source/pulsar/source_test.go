package pulsar_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/sink"
	pulsarsink "github.com/tocsin/tocsin/sink/pulsar"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/pulsar"
	"github.com/tocsin/tocsin/source/sourcetest"
)

const (
	topic        = "events"
	subscription = "alerts"
)

var (
	types = []pulsar.Type{pulsar.KeyShared, pulsar.Shared, pulsar.Failover, pulsar.Exclusive}
	state = source.State{Log: slog.New(slog.DiscardHandler)}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSink(t testing.TB, url, topic string) *pulsarsink.Sink {
	t.Helper()
	out, err := pulsarsink.New(pulsarsink.Config{URL: url, Topic: topic, Log: state.Log})
	must(t, err)
	t.Cleanup(func() { _ = out.Close() })
	return out
}

func TestConformance(t *testing.T) {
	for _, kind := range types {
		t.Run(string(kind), func(t *testing.T) {
			sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
				url, topic, _ := pulsartest.Target(t)
				out := newSink(t, url, topic)
				return sourcetest.Fixture{
					Open: func() (source.Source, error) {
						return pulsar.New(pulsar.Config{URL: url, Topic: topic, Subscription: subscription, Type: kind})
					},
					Publish:    func(ctx context.Context, data []byte) error { return out.Send(ctx, sink.Notification{Body: data}) },
					Redelivers: true,
				}
			})
		})
	}
}

func build(t testing.TB, b *pulsartest.Broker, cfg pulsar.Config) *pulsar.Source {
	t.Helper()
	cfg.URL, cfg.Topic, cfg.Subscription, cfg.TLS = b.URL, topic, subscription, b.TLS
	s, err := pulsar.New(cfg)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func open(t testing.TB, b *pulsartest.Broker, cfg pulsar.Config) *pulsar.Source {
	t.Helper()
	s := build(t, b, cfg)
	must(t, s.Open(t.Context(), state))
	return s
}

// publish adds the numbers from first up to end, under ten keys.
func publish(b *pulsartest.Broker, first, end int) {
	for i := first; i < end; i++ {
		b.Publish(topic, pulsartest.Message{Key: strconv.Itoa(i % 10), Payload: []byte(strconv.Itoa(i))})
	}
}

func read(t testing.TB, s source.Source, n int) []source.Message {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	messages := make([]source.Message, n)
	for got := 0; got < n; {
		more, err := s.Read(ctx, messages[got:])
		must(t, err)
		got += more
	}
	return messages
}

func settled(messages []source.Message) (done []source.Result) {
	for _, m := range messages {
		done = append(done, source.Result{Message: m})
	}
	return done
}

func TestDefaultsReadEveryPartitionFromTheStart(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{Partitions: 3, Token: "right", TLS: true})
	publish(b, 0, 50)
	s, ids := open(t, b, pulsar.Config{Token: "right"}), map[string]bool{}
	messages := read(t, s, 50)
	for _, m := range messages {
		ids[m.ID] = true
	}
	must(t, s.Ack(t.Context(), settled(messages)))
	if got := b.Subscription(topic, subscription); len(ids) != 50 || got.Type != "key_shared" || got.Backlog != 0 {
		t.Errorf("read %d IDs, leaving %+v", len(ids), got)
	}
}

func TestKeyAndPropertiesBecomeHeaders(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 1)
	s := open(t, b, pulsar.Config{Start: "latest"})
	b.Publish(topic, pulsartest.Message{Key: "k", Properties: map[string]string{"zone": "eu", "password": "s3cret"}, Payload: []byte("{}")})
	if got := fmt.Sprint(read(t, s, 1)[0].Headers); got != "[{Pulsar-Key k} {password REDACTED} {zone eu}]" {
		t.Errorf("got %s", got)
	}
}

func TestReplicasShareAsTheTypeSays(t *testing.T) {
	for kind, want := range map[pulsar.Type]string{
		pulsar.KeyShared: "2 readers, keys split: false",
		pulsar.Shared:    "2 readers, keys split: true",
		pulsar.Failover:  "1 readers, keys split: false",
	} {
		b := pulsartest.Start(t, pulsartest.Options{})
		replicas := []*pulsar.Source{open(t, b, pulsar.Config{Type: kind}), open(t, b, pulsar.Config{Type: kind})}
		time.Sleep(100 * time.Millisecond) // for both to ask for messages
		for i := range 90 {
			b.Publish(topic, pulsartest.Message{Key: strconv.Itoa(i % 9), Payload: []byte("{}")})
		}
		owners, readers, split, total := map[string]int{}, map[int]bool{}, false, 0
		pulsartest.Await(t, "every message", func() bool {
			for i, s := range replicas {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				dst := make([]source.Message, 90)
				n, _ := s.Read(ctx, dst)
				cancel()
				for _, m := range dst[:n] {
					key, _ := m.Headers.Get("Pulsar-Key")
					split = split || cmp.Or(owners[key], i+1) != i+1
					owners[key], readers[i], total = i+1, true, total+1
				}
			}
			return total == 90
		})
		if got := fmt.Sprintf("%d readers, keys split: %v", len(readers), split); got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestRulesThatNeedEveryMessageKeepOtherReadersOut(t *testing.T) {
	b, sole := pulsartest.Start(t, pulsartest.Options{}), state
	sole.Sole = true
	must(t, build(t, b, pulsar.Config{}).Open(t.Context(), sole))
	if err := build(t, b, pulsar.Config{}).Open(t.Context(), sole); err == nil || !strings.Contains(err.Error(), "--store") {
		t.Errorf("a second reader got %v", err)
	}
	b = pulsartest.Start(t, pulsartest.Options{})
	for range 2 {
		must(t, build(t, b, pulsar.Config{Type: pulsar.KeyShared}).Open(t.Context(), sole))
	}
}

func TestAnUnsettledMemberOfABatchComesAgain(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	out := newSink(t, b.URL, topic)
	var wg sync.WaitGroup
	for i := range 50 {
		wg.Go(func() { _ = out.Send(t.Context(), sink.Notification{Body: []byte(strconv.Itoa(i))}) })
	}
	wg.Wait()
	s := open(t, b, pulsar.Config{RedeliverAfter: 50 * time.Millisecond})
	messages := read(t, s, 50)
	failed := messages[25]
	done := settled(messages)
	done[25].Err = errors.New("not settled")
	must(t, s.Ack(t.Context(), done))
	seen := false
	for b.Subscription(topic, subscription).Backlog > 0 {
		again := read(t, s, 1)
		seen = seen || again[0].ID == failed.ID && string(again[0].Data) == string(failed.Data)
		must(t, s.Ack(t.Context(), settled(again)))
	}
	if !seen {
		t.Errorf("%s never came again", failed.ID)
	}
}

func TestADroppedConnectionLosesNothing(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 2)
	s := open(t, b, pulsar.Config{})
	messages := read(t, s, 2)
	must(t, s.Ack(t.Context(), settled(messages[:1])))
	b.DropConnections()
	if again := read(t, s, 1)[0]; again.ID != messages[1].ID {
		t.Errorf("got %s, want %s", again.ID, messages[1].ID)
	}
}

func TestAConsumerThatGivesUpIsRebuilt(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 1)
	s := open(t, b, pulsar.Config{Timeout: time.Second})
	first := read(t, s, 1)
	mend := b.Refuse(pulsartest.AuthorizationError)
	b.DropConnections()
	for _, want := range []string{"consumer closed", "AuthorizationError"} {
		if _, err := s.Read(t.Context(), make([]source.Message, 1)); err == nil || source.IsFatal(err) || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	must(t, s.Ack(t.Context(), settled(first))) // too late, and no reason to try for ever
	mend()
	if again := read(t, s, 1)[0]; again.ID != first[0].ID {
		t.Errorf("got %s, want %s", again.ID, first[0].ID)
	}
}

func TestAStandbyLeavesTheSubscriptionOnceDrained(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 2)
	s := build(t, b, pulsar.Config{Type: pulsar.Exclusive})
	ctx, standBy := context.WithCancel(t.Context())
	must(t, s.Open(ctx, state))
	first := read(t, s, 1)
	standBy()
	must(t, s.Ack(t.Context(), settled(first)))
	pulsartest.Await(t, "the consumer to leave", func() bool { return b.Subscription(topic, subscription).Consumers == 0 })
	must(t, s.Open(t.Context(), state))
	if got := read(t, s, 1)[0]; string(got.Data) != "1" {
		t.Errorf("resumed with %s", got.Data)
	}
}

func TestAShadowTakesNothingAway(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 1)
	s := open(t, b, pulsar.Config{Type: pulsar.Exclusive})
	shadow := s.Shadow().(*pulsar.Source)
	defer shadow.Close()
	must(t, shadow.Open(t.Context(), state))
	publish(b, 1, 2)
	seen := read(t, shadow, 1)
	must(t, shadow.Ack(t.Context(), settled(seen)))
	if got := read(t, s, 2); got[1].ID != seen[0].ID || b.Subscription(topic, subscription).Backlog != 2 {
		t.Errorf("the shadow saw %v, and the source %v", seen, got)
	}
}

func TestASilentBrokerFailsAckAndDoesNotHoldUpClose(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 1)
	s := open(t, b, pulsar.Config{Timeout: time.Minute})
	messages := read(t, s, 1)
	resume := b.Silence()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if s.Ack(ctx, settled(messages)) == nil {
		t.Error("Ack succeeded without an answer")
	}
	start := time.Now()
	must(t, s.Close())
	if took := time.Since(start); took > 3*time.Second {
		t.Errorf("Close took %v", took)
	}
	// Were the broker to end first, the client would look for it until its minute is up.
	resume()
	pulsartest.Await(t, "the goodbye", func() bool { return b.Subscription(topic, subscription).Consumers == 0 })
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := pulsar.New(pulsar.Config{Type: "round_robin", Start: "middle", RedeliverAfter: -1})
	for _, field := range []string{"url", "topic", "subscription", "type", "start", "redeliver_after"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want a word on %s", err, field)
		}
	}
}

func BenchmarkReadAndAck(b *testing.B) {
	broker := pulsartest.Start(b, pulsartest.Options{})
	publish(broker, 0, b.N)
	b.ResetTimer()
	s := open(b, broker, pulsar.Config{})
	for left := b.N; left > 0; left -= 256 {
		must(b, s.Ack(b.Context(), settled(read(b, s, min(left, 256)))))
	}
}

func TestPrefetchLeavesTheRestWithTheBroker(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, 100)
	open(t, b, pulsar.Config{Type: pulsar.Shared, Prefetch: 4})
	time.Sleep(100 * time.Millisecond) // for one that is never read to take all that it will
	if got := read(t, open(t, b, pulsar.Config{Type: pulsar.Shared}), 90); len(got) < 90 {
		t.Errorf("the other read %d", len(got))
	}
}
