package alerting_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/template"
)

func TestOutageCostsNoAttemptsAndIsProbed(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		mend := out.Break(errDown)
		b.start(sinks{"out": slow(moment, &out)}, attempts(2, to("out")))
		b.publishN(2000, "")
		pass(time.Second)
		b.wantAcked(2000)
		burst := len(out.Attempts())
		pass(10 * time.Minute)

		probes, probed := out.Attempts()[burst:], map[string]bool{}
		for i, p := range probes[1:] {
			if gap := p.At.Sub(probes[i].At); gap > 2*time.Second || i > 3 && gap < time.Second {
				b.Fatalf("probes %v apart", gap)
			}
			probed[p.IdempotencyKey] = true
		}
		want(b, "distinct probes", len(probed), len(probes)-1)

		mend()
		pass(3 * time.Second)
		want(b, "delivered", len(out.Delivered()), 2000)
		want(b, "dead letters", len(deadLetters(b, b.disk)), 0)
	})
}

func TestBadEventsDoNotKeepADestinationPaused(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.start(sinks{"out": sink.Func(func(ctx context.Context, n sink.Notification) error {
			if strings.Contains(string(n.Body), "bad") {
				return errDown
			}
			return out.Send(ctx, n)
		})}, to("out"))
		b.publishN(25, `,"bad":true`)
		for round := 1; round <= 5; round++ {
			pass(time.Minute)
			b.publishN(10, "")
			pass(2 * time.Second)
			want(b, "delivered", len(out.Delivered()), 10*round)
		}
	})
}

func TestRetryAfterPausesTheWholeDestination(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(sink.RetryAfter(errDown, time.Minute))
		b.start(sinks{"out": out}, to("out"))
		b.publishN(1, "")
		pass(moment)
		b.publishN(9, "")
		pass(time.Minute - 2*moment)
		want(b, "attempts in the pause", len(out.Attempts()), 1)
		b.wantAcked(10)
		pass(2 * moment)
		want(b, "delivered", len(out.Delivered()), 10)
	})
}

func TestLimits(t *testing.T) {
	inBubble(t, func(b *bench) {
		var paced sinktest.Recorder
		var now, excess atomic.Int32
		narrow := sink.Func(func(context.Context, sink.Notification) error {
			defer now.Add(-1)
			if now.Add(1) > 3 {
				excess.Add(1)
			}
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		e := b.startWith(alerting.Config{
			Sinks: sinks{"paced": &paced, "narrow": narrow}, Rules: []alerting.Rule{to("paced"), to("narrow")},
			Limits: map[string]alerting.Limits{"paced": {Rate: 10, Burst: 5}, "narrow": {Concurrency: 3}},
		})
		b.publishN(100, "")
		pass(2*time.Second + moment)
		want(b, "paced", len(paced.Delivered()), 25)
		want(b, "narrow", e.Stats().Delivered-25, 60)
		want(b, "over the concurrency", excess.Load(), 0)
		pass(8 * time.Second)
		b.wantAcked(100)
	})
}

// delays publishes events for two rules, and returns how late each of the second's was.
func delays(b *bench, healthy *sinktest.Recorder, fields [2]string) (late []time.Duration) {
	start := time.Now()
	for tick := range 1000 {
		for i := range 20 {
			b.publish(`{"n":%d,%s}`, tick, fields[i%2])
		}
		pass(moment)
	}
	for _, a := range healthy.Attempts() {
		late = append(late, a.At.Sub(start)-time.Duration(keyedOf(b, a.Body).N)*moment)
	}
	want(b, "healthy deliveries", len(late), 10_000)
	return late
}

func TestOneDestinationDoesNotStallAnother(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(*sinktest.Recorder) (sink.Sink, func())
		worst   time.Duration
	}{
		"down":  {func(r *sinktest.Recorder) (sink.Sink, func()) { return r, r.Break(errDown) }, 0},
		"hangs": {func(r *sinktest.Recorder) (sink.Sink, func()) { return r, r.Stall() }, time.Second},
		"slow":  {func(r *sinktest.Recorder) (sink.Sink, func()) { return slow(500*time.Millisecond, r), func() {} }, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var healthy, troubled sinktest.Recorder
				s, mend := c.trouble(&troubled)
				b.start(sinks{"healthy": &healthy, "troubled": s}, when("to == 0", to("troubled")), when("to == 1", to("healthy")))
				late := delays(b, &healthy, [2]string{`"to":0`, `"to":1`})
				if first, later := slices.Max(late[:3000]), slices.Max(late[3000:]); first > c.worst || later > 0 {
					b.Fatalf("held up by %v at first and %v later", first, later)
				}
				mend()
				pass(2 * time.Minute)
				want(b, "troubled deliveries", len(troubled.Delivered()), 10_000)
			})
		})
	}
}

func TestHostsThatEventsChooseAreSeparateDestinations(t *testing.T) {
	inBubble(t, func(b *bench) {
		var healthy, troubled sinktest.Recorder
		mend := troubled.Break(errDown)
		s := sinks{"out": sink.Func(func(ctx context.Context, n sink.Notification) error {
			if strings.Contains(n.URL, "down") {
				return troubled.Send(ctx, n)
			}
			return healthy.Send(ctx, n)
		})}
		rule := with(to("out"), func(a *alerting.Action) { a.URL = template.Must(template.URL("__stream__:url")) })
		e := b.start(s, rule)
		want(b, "worst delay", slices.Max(delays(b, &healthy, [2]string{`"url":"http://down.example/"`, `"url":"http://up.example/"`})), 0)
		pass(5 * time.Minute) // the idle destination is forgotten, and the other must not be
		want(b, "stop", e.stop(), nil)
		mend()
		b.start(s, rule)
		b.publish(`{"url":"http://up.example/"}`)
		pass(time.Second)
		want(b, "after a restart", len(troubled.Delivered())+len(healthy.Delivered()), 20_001)
	})
}

func TestALoneDestinationThatHangsDoesNotStopTheReadingForLong(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		resume := out.Stall()
		b.publishN(5000, "")
		b.start(sinks{"out": &out}, to("out"))
		pass(6 * time.Second)
		b.wantAcked(5000)
		resume()
		pass(moment)
		want(b, "delivered", len(out.Delivered()), 5000)
	})
}

func TestASinkCannotStopItsDestinationForGood(t *testing.T) {
	inBubble(t, func(b *bench) {
		var hung sinktest.Recorder
		hung.Stall()
		mistaken := sinktest.FailOnce(sink.RetryAfter(errDown, 50*365*24*time.Hour))
		b.start(sinks{"hung": &hung, "mistaken": mistaken}, attempts(1, to("hung")), to("mistaken"))
		b.publish(`{}`)
		pass(time.Hour + time.Second)
		want(b, "error", b.onlyDeadLetter(store.Exhausted).Error, context.DeadlineExceeded.Error())
		want(b, "delivered", len(mistaken.Delivered()), 1)
	})
}

func TestWindowGrowsForManySlowDestinations(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		perHost := with(to("out"), func(a *alerting.Action) { a.URL = template.Must(template.URL("https://host{{n % 100}}.example/")) })
		b.publishN(15_000, "")
		e := b.start(sinks{"out": slow(50*time.Millisecond, &out)}, perHost)
		pass(time.Second) // in which 256 at a time would make 5,120
		want(b, "delivered and stored", [2]int64{e.Stats().Delivered, e.Stats().Stored}, [2]int64{15_000, 0})
	})
}
