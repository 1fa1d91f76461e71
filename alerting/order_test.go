package alerting_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
)

type keyed struct{ Key, N int }

func keyedOf(tb testing.TB, body []byte) (k keyed) {
	if err := json.Unmarshal(body, &k); err != nil {
		tb.Error(err)
	}
	return k
}

func TestOrderHoldsThroughFailuresAndRestarts(t *testing.T) {
	inBubble(t, func(b *bench) {
		var mu sync.Mutex
		random, got := rand.New(rand.NewPCG(1, 2)), map[int][]int{}
		flaky := sink.Func(func(_ context.Context, n sink.Notification) error {
			mu.Lock()
			fails, takes := random.IntN(4) == 0, time.Duration(random.IntN(20))*time.Millisecond
			mu.Unlock()
			if time.Sleep(takes); fails {
				return errDown
			}
			mu.Lock()
			defer mu.Unlock()
			k := keyedOf(b, n.Body)
			got[k.Key] = append(got[k.Key], k.N)
			return nil
		})
		const keys, each = 20, 100
		for round := range 10 {
			for i := range keys * each / 10 {
				b.publish(`{"key":%d,"n":%d}`, i%keys, round*each/10+i/keys)
			}
			e := b.start(sinks{"out": flaky}, ordered(to("out")))
			pass(time.Second)
			want(b, "stop", e.stop(), nil)
		}
		b.start(sinks{"out": flaky}, ordered(to("out")))
		pass(time.Hour)
		want(b, "keys", len(got), keys)
		for key, ns := range got {
			if len(ns) != each || !slices.IsSorted(ns) {
				b.Fatalf("key %d got %v", key, ns)
			}
		}
	})
}

func TestAFailingKeyHoldsUpOnlyItself(t *testing.T) {
	inBubble(t, func(b *bench) {
		var good, bad sinktest.Recorder
		mend := bad.Break(errDown)
		b.start(sinks{"out": sink.Func(func(ctx context.Context, n sink.Notification) error {
			if n.OrderKey == "0" {
				return bad.Send(ctx, n)
			}
			return good.Send(ctx, n)
		})}, ordered(to("out")))
		for i := range 6000 {
			b.publish(`{"key":%d,"n":%d}`, i%2, i)
		}
		pass(100 * time.Millisecond)
		want(b, "other key", len(good.Delivered()), 3000)
		want(b, "stored", b.waiting(), 3000)
		b.wantAcked(6000)

		mend()
		pass(time.Second)
		for i, n := range bad.Delivered() {
			want(b, "order", keyedOf(b, n.Body).N, 2*i)
		}
		want(b, "failing key", len(bad.Delivered()), 3000)
	})
}

func TestOrderedSourceIsAcknowledgedInOrder(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.start(sinks{"out": sink.Func(func(ctx context.Context, n sink.Notification) error {
			if n.OrderKey == "slow" {
				time.Sleep(500 * time.Millisecond)
			}
			return out.Send(ctx, n)
		})}, when("key != null", ordered(to("out"))))
		b.publish(`{"key":"slow"}`)
		b.publish(`{"key":"fast"}`)
		b.publish(`{}`)
		pass(moment)
		wantAll(b, "delivered", out.Bodies(), `{"key":"fast"}`)
		b.wantAcked(0)
		pass(time.Second)
		b.wantAcked(3)
	})
}

func TestKeyWaitsUntilItsStoredDeliveryIsDeleted(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(errDown)
		e := b.start(sinks{"out": out}, ordered(to("out")))
		b.publish(`{"key":1,"n":1}`)
		pass(moment)
		b.disk.down.Store(true)
		b.publish(`{"key":1,"n":2}`)
		pass(2 * time.Second)
		_ = e.stop() // with the second unsettled
		b.disk.down.Store(false)
		b.start(sinks{"out": out}, ordered(to("out")))
		pass(time.Minute)
		wantAll(b, "delivered", out.Bodies(), `{"key":1,"n":1}`, `{"key":1,"n":1}`, `{"key":1,"n":2}`)
	})
}

type entitySink struct{ *sinktest.Recorder }

func (entitySink) OrderKey(n sink.Notification) string { return string(n.Body[:len(`{"key":1`)]) }

type typedSource struct{ *consumer }

func (typedSource) Streams() []string { return []string{"Room"} }

func TestDriversCanNameTheirStreamsAndOrder(t *testing.T) {
	inBubble(t, func(b *bench) {
		out, rule := sinktest.FailOnce(errDown), to("out")
		rule.From = "Room"
		b.startWith(alerting.Config{
			Sources: map[string]source.Source{"in": typedSource{b.consumer()}}, Sinks: sinks{"out": entitySink{out}}, Rules: []alerting.Rule{rule},
		})
		for _, data := range []string{`{"key":1,"n":1}`, `{"key":1,"n":2}`, `{"key":2,"n":1}`} {
			b.add(source.Message{Stream: "Room", Data: []byte(data)})
			pass(moment)
		}
		pass(time.Second)
		wantAll(b, "delivered", out.Bodies(), `{"key":2,"n":1}`, `{"key":1,"n":1}`, `{"key":1,"n":2}`)
	})
}

func TestASourceCanKeyItsMessages(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(errDown)
		b.start(sinks{"out": out}, to("out"))
		for _, data := range []string{"1", "2"} {
			b.add(source.Message{Data: []byte(data), Headers: event.Fields{{Name: source.OrderKey, Value: "row"}}})
		}
		pass(time.Second)
		wantAll(b, "delivered", out.Bodies(), "1", "2")
	})
}
