package alerting_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
	"github.com/tocsin/tocsin/source/webhook"
	"github.com/tocsin/tocsin/template"
)

// pausing is an edit that the shifts cannot go on under.
func pausing(cfg *alerting.Config) { cfg.Capacity.DeadFor += time.Hour }

func (b *bench) file(cfg file.Config) *file.Source {
	b.Helper()
	s, err := file.New(cfg)
	want(b, "file", err, nil)
	return s
}

func newHook(tb testing.TB, cfg webhook.Config) *webhook.Source {
	tb.Helper()
	s, err := webhook.New(cfg)
	want(tb, "webhook", err, nil)
	return s
}

func TestReloadReadsAFileOnce(t *testing.T) {
	inBubble(t, func(b *bench) {
		const lines = 5000
		path := filepath.Join(b.TempDir(), "events")
		want(b, "write", os.WriteFile(path, []byte(strings.Repeat("{}\n", lines)), 0o600), nil)
		var out sinktest.Recorder
		e := b.startWith(alerting.Config{
			Sources: sources{"in": b.file(file.Config{Path: path}), "idle": source.NewPush()},
			Sinks:   sinks{"out": slow(moment, &out)}, Rules: []alerting.Rule{to("out")},
		})
		for _, wait := range []time.Duration{moment, moment, time.Minute, time.Minute} { // before its end, and after
			pass(wait)
			b.reload(e, pausing)
		}
		pass(time.Minute)
		want(b, "sent", len(out.Attempts()), lines)
	})
}

func TestReloadThatTimesOutLosesNothingOfAStream(t *testing.T) {
	inBubble(t, func(b *bench) {
		var stuck, mended sinktest.Recorder
		stuck.Stall()
		b.disk.full.Store(true)
		e := b.startWith(alerting.Config{
			Sources: sources{"in": b.file(file.Config{Reader: strings.NewReader("1\n")})},
			Sinks:   sinks{"out": &stuck}, Rules: []alerting.Rule{to("out")},
		})
		pass(moment)
		b.reload(e, func(cfg *alerting.Config) { cfg.Sinks = sinks{"out": &mended} })
		pass(time.Minute)
		wantAll(b, "sent", mended.Bodies(), "1")
	})
}

func TestListenerThatAReloadLeavesUnopenedTurnsSendersAway(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		in := newHook(b, webhook.Config{NoListener: true})
		e := b.startWith(alerting.Config{Sources: sources{"in": in}, Sinks: sinks{"out": &out}, Rules: []alerting.Rule{to("out")}})
		pass(moment)
		b.disk.down.Store(true)
		b.reload(e, pausing)
		pass(time.Second)
		want(b, "ready with no store", in.Ready(), false)
		want(b, "state", e.Status().Sources[0].State, alerting.Opening)
		b.disk.down.Store(false)
		pass(time.Minute)
		want(b, "ready", in.Ready(), true)
	})
}

func TestShutdownDuringAReloadFreesTheLease(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var out sinktest.Recorder
		e := b.start(sinks{"out": slow(300*time.Millisecond, &out)}, ordered(to("out")))
		b.each(`{"key":1}`)
		time.AfterFunc(moment, e.cancel)
		b.reload(e, pausing)
		want(b, "stop", e.wait(), nil)
		_, err := b.disk.Acquire(b.Context(), store.Lease{Name: "leader", Holder: "standby"}, time.Second)
		want(b, "a standby's try", err, nil)
	})
}

// A standby is a Duty that never works.
type standby struct{ alerting.Duty }

func (standby) Run(ctx context.Context, _ func(context.Context) error) error {
	<-ctx.Done()
	return nil
}

func TestReloadWhileStandingByForAPeer(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.startWith(alerting.Config{Duty: standby{}})
		pass(moment)
		b.reload(e, func(cfg *alerting.Config) { cfg.Sources = sources{"new": b.consumer()} })
		want(b, "state", e.Status().Sources[0].State, alerting.StandingBy)
		want(b, "problems", len(e.Problems()), 0)
	})
}

func TestListenerThatMovesToABusyPortIsRefused(t *testing.T) {
	busy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	want(t, "listen", err, nil)
	defer busy.Close()
	b := &bench{T: t, disk: &disk{Store: memory.New()}}
	await := func(s *webhook.Source) {
		for start := time.Now(); s.Addr() == nil || !s.Ready(); time.Sleep(time.Millisecond) {
			want(t, "in time", time.Since(start) < 10*time.Second, true)
		}
	}
	first := newHook(t, webhook.Config{Address: "127.0.0.1:0"})
	e := b.startWith(alerting.Config{Sources: sources{"in": first}})
	await(first)

	moved := newHook(t, webhook.Config{Address: busy.Addr().String()})
	defer moved.Close()
	_, refused := errors.AsType[*net.OpError](e.Reload(t.Context(), alerting.Config{Sources: sources{"in": moved}}))
	want(t, "refused, and the old one goes on", refused && first.Ready(), true)

	heir := newHook(t, webhook.Config{Address: first.Addr().String()})
	b.reload(e, func(cfg *alerting.Config) { cfg.Sources = sources{"in": heir} })
	await(heir)
	want(t, "stop", e.stop(), nil)
}

// A stubborn source's Read ignores its context.
type stubborn struct {
	source.Source
	reads chan struct{}
	free  chan struct{}
}

func (d *stubborn) Read(context.Context, []source.Message) (int, error) {
	d.reads <- struct{}{}
	<-d.free
	return 0, io.EOF
}

func TestRenamedSourceIsNotReadTwiceAtOnce(t *testing.T) {
	inBubble(t, func(b *bench) {
		in := &stubborn{reads: make(chan struct{}, 2), free: make(chan struct{})}
		defer close(in.free)
		e := b.startWith(alerting.Config{Sources: sources{"in": in}})
		pass(moment)
		b.reload(e, func(cfg *alerting.Config) { cfg.Sources = sources{"renamed": in} })
		pass(time.Second)
		want(b, "calls of Read", len(in.reads), 1)
	})
}

func TestRemovingTheLastRuleWithAMemoryBuriesWhatItHeld(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.start(sinks{"out": &out}, digested())
		b.each(`{"host":"a","n":1}`)
		b.reload(e, rules(named("plain", says("{{n}}", to("out")))))
		b.each(`{"n":2}`)
		pass(24 * time.Hour)
		wantAll(b, "sent", out.Bodies(), "2")
		letters := deadLetters(b, b.disk)
		want(b, "dead letters", len(letters), 1)
		want(b, "its reason", letters[0].Reason, store.Orphaned)
		want(b, "its rule", letters[0].Delivery.Rule, digested().Name)

		b.reload(e, rules(digested()))
		_, err := dead.Replay(b.Context(), b.disk, dead.Filter{Rule: digested().Name}, dead.Options{})
		want(b, "replay", err, nil)
		pass(2 * time.Second)
		want(b, "sent once the rule is back", len(out.Bodies()), 2)
		want(b, "stop", e.stop(), nil)
	})
}

func TestRuleThatLosesItsDigestSendsWhatItHeld(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		rule := says("{{@alert.count}} of {{host}}", digested())
		e := b.start(sinks{"out": &out}, rule)
		b.each(`{"host":"a"}`, `{"host":"a"}`)
		rule.Digest = nil
		b.reload(e, rules(rule))
		pass(moment)
		wantAll(b, "sent", out.Bodies(), "2 of a")
		want(b, "dead letters", len(deadLetters(b, b.disk)), 0)
	})
}

func TestRemovingARuleTellsOfItsOpenIncidents(t *testing.T) {
	inBubble(t, func(b *bench) {
		rule := when("down", to("out"))
		rule.Resolve = &expiry.Resolve{When: condition.MustCompile("up"), Key: template.MustKey("host")}
		e := b.start(sinks{"out": new(sinktest.Recorder)}, rule)
		b.each(`{"host":"a","down":true}`, `{"host":"b","down":true}`, `{"host":"c","down":true}`, `{"host":"c","up":true}`)
		b.reload(e, rules(named("other", to("out"))))
		pass(moment)
		b.wantLogged("rule=out incidents=2")
	})
}

// A bookmark is a source that hands its position to the test.
type bookmark struct {
	*source.Push
	positions chan source.Position
}

func (s bookmark) Open(_ context.Context, state source.State) error {
	s.positions <- state.Position
	return nil
}

func TestLateSaveOfAPositionFailsAtOnce(t *testing.T) {
	inBubble(t, func(b *bench) {
		in := bookmark{source.NewPush(), make(chan source.Position, 2)}
		e := b.startWith(alerting.Config{Sources: sources{"in": in}})
		old := <-in.positions
		b.reload(e, pausing)
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		want(b, "failed before its time was up", old.Save(ctx, []byte("1")) != nil && ctx.Err() == nil, true)
	})
}

func TestThousandsOfReloadsLeakNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		out, in := sink.Func(func(context.Context, sink.Notification) error { return nil }), source.NewPush()
		e := b.startWith(alerting.Config{Sources: sources{"in": in}, Sinks: sinks{"out": out}})
		use := func(from int) (goroutines int, heap int64) {
			for n := from; n < from+1000; n++ {
				b.reload(e, rules(named(fmt.Sprint(n), to("out"))))
				want(b, "submit", in.Submit(b.Context(), []byte(`{}`)), nil)
			}
			pass(time.Second)
			runtime.GC()
			runtime.GC() // for the pools
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			return runtime.NumGoroutine(), int64(m.HeapAlloc)
		}
		goroutines, heap := use(0)
		if more, larger := use(1000); more > goroutines+10 || larger > heap+1<<20 {
			b.Fatalf("goroutines went from %d to %d, and the heap from %d to %d", goroutines, more, heap, larger)
		}
	})
}

func TestConfigIsTheOneInForce(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.start(sinks{"out": new(sinktest.Recorder)}, to("out"))
		next := e.Config()
		want(b, "the default drain timeout", next.DrainTimeout, 10*time.Second)
		next.Rules, next.Store, next.Logger = []alerting.Rule{when("n > 1", to("out"))}, nil, nil
		want(b, "reload", e.Reload(b.Context(), next), nil)
		got := e.Config()
		want(b, "the rule", got.Rules[0].When, next.Rules[0].When)
		want(b, "the store", got.Store, e.cfg.Store)
		want(b, "the logger", got.Logger, e.cfg.Logger)
	})
}
