package pulsar_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/reloadtest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/pulsar"
)

// publishBatches adds the numbers below end, which the sink sends in batches.
func publishBatches(t *testing.T, b *pulsartest.Broker, end int) {
	t.Helper()
	out := newSink(t, b.URL, topic)
	var wg sync.WaitGroup
	for i := range end {
		wg.Go(func() { _ = out.Send(t.Context(), sink.Notification{Body: fmt.Appendf(nil, `{"n":%d}`, i)}) })
	}
	wg.Wait()
}

func TestReloadsThatPauseLoseAndRepeatNothing(t *testing.T) {
	const events = 1000
	b := pulsartest.Start(t, pulsartest.Options{Partitions: 2})
	publishBatches(t, b, events)
	reloadtest.Run(t, build(t, b, pulsar.Config{}), "", events, func() bool { return b.Subscription(topic, subscription).Backlog == 0 })
}

func TestAReloadThatChangesTheTypeRepeatsOnlyTheUnsettledPartOfABatch(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	publishBatches(t, b, 200)
	s, sole := build(t, b, pulsar.Config{}), state
	ctx, pause := context.WithCancelCause(t.Context())
	must(t, s.Open(ctx, state))
	first := read(t, s, 150)
	pause(source.ErrResuming)
	must(t, s.Ack(t.Context(), settled(first[:149])))
	sole.Sole = true
	must(t, s.Open(t.Context(), sole))
	rest := read(t, s, 51)
	must(t, s.Ack(t.Context(), settled(rest)))
	if got := b.Subscription(topic, subscription); rest[0].ID != first[149].ID || got.Backlog != 0 || got.Type != "exclusive" {
		t.Errorf("resumed at %s, want %s, leaving %+v", rest[0].ID, first[149].ID, got)
	}
}

func TestAShadowMissesNothingInAReload(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	shadow := build(t, b, pulsar.Config{}).Shadow().(*pulsar.Source)
	defer shadow.Close()
	ctx, pause := context.WithCancelCause(t.Context())
	must(t, shadow.Open(ctx, state))
	pause(source.ErrResuming)
	publish(b, 0, 1)
	must(t, shadow.Open(t.Context(), state))
	publish(b, 1, 2)
	if got := read(t, shadow, 1)[0]; string(got.Data) != "0" {
		t.Errorf("resumed with %s", got.Data)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLargeMessagesWaitWithTheBroker(t *testing.T) {
	const small, large, after = 5, 100, 2500
	b := pulsartest.Start(t, pulsartest.Options{})
	publish(b, 0, small)
	s := open(t, b, pulsar.Config{Timeout: time.Minute}) // a goodbye waits behind all that was sent ahead
	inFlight := read(t, s, small)
	before := liveBytes()
	for i := range large {
		b.Publish(topic, pulsartest.Message{Payload: append([]byte(strconv.Itoa(small+i)), bytes.Repeat([]byte(" "), 1<<20)...)})
	}
	publish(b, small+large, small+large+after)
	time.Sleep(300 * time.Millisecond) // for one that is not read to take all that it will
	pulsartest.Await(t, "the source to hold little", func() bool { return liveBytes()-before-large<<20 < 64<<20 })

	must(t, s.Ack(t.Context(), settled(inFlight[:2])))
	for want := small; want < small+large+after; {
		for _, m := range read(t, s, 5) {
			if got := string(bytes.TrimSpace(m.Data)); got != strconv.Itoa(want) {
				t.Fatalf("got %s, want %d", got, want)
			}
			m.Data = nil
			inFlight, want = append(inFlight, m), want+1
		}
	}
	must(t, s.Ack(t.Context(), settled(inFlight[2:])))
	if got := b.Subscription(topic, subscription); got.Backlog != 0 {
		t.Errorf("left %+v", got)
	}
}
