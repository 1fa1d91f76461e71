package alerting_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
)

func timeStop(b *bench, e *running) time.Duration {
	b.Helper()
	start := time.Now()
	want(b, "stop", e.stop(), nil)
	return time.Since(start)
}

func TestStopsAtOnceDuringABlockedRead(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.start(nil)
		pass(time.Minute)
		want(b, "time to stop", timeStop(b, e), 0)
		want(b, "second run fails", e.Run(b.Context()) != nil, true)
	})
}

// deaf is a source whose Read ends only when it is closed.
type deaf chan struct{}

func (d deaf) Read(context.Context, []source.Message) (int, error) { <-d; return 0, io.EOF }
func (deaf) Ack(context.Context, []source.Result) error            { return nil }
func (d deaf) Close() error                                        { close(d); return nil }

func TestStopsDespiteAReadThatIgnoresItsContext(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.startWith(alerting.Config{Sources: map[string]source.Source{"in": make(deaf)}})
		pass(moment)
		want(b, "time to stop", timeStop(b, e), 250*time.Millisecond)
	})
}

func TestShutdownFinishesWhatWasRead(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.publishN(10_000, "")
		e := b.start(sinks{"out": slow(moment, &out)}, to("out"))
		pass(5 * moment)
		timeStop(b, e)
		read := int(e.Stats().Read)
		if read == 0 || read == 10_000 {
			b.Fatalf("read %d, want the stop to come midway", read)
		}
		want(b, "delivered", len(out.Delivered()), read)
		b.wantAcked(read)
	})
}

func TestShutdownStoresWhatHangsAndTheNextRunSendsIt(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		resume := out.Stall()
		b.publishN(100, "")
		e := b.start(sinks{"out": &out}, to("out"))
		pass(moment)
		want(b, "time to stop", timeStop(b, e), 10*time.Second)
		b.wantAcked(100)
		want(b, "stored", b.waiting(), 100)

		resume()
		b.start(sinks{"out": &out}, to("out"))
		pass(moment)
		want(b, "delivered", len(out.Delivered()), 100)
		want(b, "stored", b.waiting(), 0)
	})
}

func TestShutdownSaysWhatItCouldNotSettle(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		out.Break(errDown)
		b.disk.full.Store(true)
		b.publishN(3, "")
		e := b.start(sinks{"out": &out}, to("out"))
		pass(moment)
		if err := e.stop(); err == nil || !strings.Contains(err.Error(), "3 events unsettled") {
			b.Fatalf("got %v", err)
		}
		b.wantAcked(0)
	})
}

func TestRunEndsOnceSourcesHaveEndedAndAllIsDelivered(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errDown, errDown)
		b.publishN(1, "")
		b.end()
		want(b, "run", b.start(sinks{"out": out}, to("out")).wait(), nil)
		want(b, "delivered", len(out.Delivered()), 1)
		want(b, "stored", b.waiting(), 0)
	})
}
