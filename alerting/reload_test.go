package alerting_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

type sources = map[string]source.Source

// reload edits the configuration that e runs, and returns how long that took.
func (b *bench) reload(e *running, edit func(*alerting.Config)) time.Duration {
	b.Helper()
	start := time.Now()
	edit(&e.cfg)
	if err := e.Reload(b.Context(), e.cfg); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func rules(all ...alerting.Rule) func(*alerting.Config) {
	return func(cfg *alerting.Config) { cfg.Rules = all }
}

func named(name string, r alerting.Rule) alerting.Rule {
	r.Name = name
	return r
}

type closingSink struct {
	sinktest.Recorder
	closed int
}

func (s *closingSink) Close() error {
	s.closed++
	return nil
}

func TestReloadChangesRulesAtOnceThoughADestinationHangs(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, stuck sinktest.Recorder
		resume := stuck.Stall()
		e := b.start(sinks{"out": &out, "stuck": &stuck}, says("old {{n}}", to("out")), to("stuck"))
		b.each(`{"n":1}`)
		took := b.reload(e, rules(says("new {{n}}", to("out")), named("added", says("added {{n}}", when("n > 2", to("out")))), to("stuck")))
		want(b, "pause", took, 0)
		b.each(`{"n":2}`)
		b.reload(e, rules(named("added", says("added {{n}}", when("n > 2", to("out")))), to("stuck")))
		b.each(`{"n":3}`)
		resume()
		pass(moment)
		wantAll(b, "sent", out.Bodies(), "old 1", "new 2", "added 3")
		want(b, "attempts at the other", len(stuck.Attempts()), 3)
		want(b, "reloads", e.Status().Reloads, 2)
		want(b, "the count of a rule that stayed", e.Status().Rules[1].Delivered, 3)
		b.wantAcked(3)
	})
}

func TestBadReloadChangesNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, other closingSink
		e := b.start(sinks{"out": &out}, to("out"))
		err := e.Reload(b.Context(), alerting.Config{Sources: e.cfg.Sources, Sinks: sinks{"other": &other}, Rules: []alerting.Rule{to("oter")}})
		want(b, "error", fmt.Sprint(err), `rules[0].send[0].to: there is no sink named "oter"; did you mean "other"?`)
		b.each(`{}`)
		want(b, "delivered, closed and reloads", [3]int{len(out.Bodies()), out.closed + other.closed, e.Status().Reloads}, [3]int{1, 0, 0})
		want(b, "stop", e.stop(), nil)
		want(b, "after the end", e.Reload(b.Context(), e.cfg), alerting.ErrStopped)
	})
}

func TestReloadKeepsTheStateOfUnchangedRules(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, once, counts sinktest.Recorder
		deduped := to("once")
		deduped.Dedupe = &expiry.Dedupe{Key: template.MustKey("host"), For: time.Hour}
		counter := says("{{n}}", to("counts"))
		counter.From = "Out"
		checks := []epl.Stream{{Name: "Check", Fields: []epl.Field{{Name: "host", Type: "string"}}}}
		e := b.startWith(alerting.Config{
			Streams: []alerting.Stream{{Name: "Check", From: "in"}}, Statements: statements(b, checks, counting),
			Sinks: sinks{"out": &out, "once": &once, "counts": &counts}, Rules: []alerting.Rule{throttled(1), deduped, counter},
		})
		for n := range 6 {
			b.each(fmt.Sprintf(`{"host":"a","n":%d}`, n))
			b.reload(e, func(cfg *alerting.Config) {
				other := named("other", when("n < 0", digested()))
				other.Digest.Samples += n / 2 // every second edit is one that the shifts cannot go on under
				cfg.Rules = []alerting.Rule{other, counter, deduped, throttled(1)}
				if n == 3 {
					cfg.Statements = statements(b, checks, "insert into Other select host from Check", counting)
				}
			})
		}
		pass(time.Hour)
		wantAll(b, "throttled", out.Bodies(), "a 0, 0 held", "a 5, 5 held")
		want(b, "deduplicated", len(once.Bodies()), 1)
		wantAll(b, "counted in the window", counts.Bodies(), "3", "4", "5", "6", "5", "4", "3")
	})
}

func TestWaitingDeliveriesFollowAReload(t *testing.T) {
	inBubble(t, func(b *bench) {
		var broken, mended closingSink
		broken.Break(errDown)
		e := b.start(sinks{"out": &broken}, ordered(to("out")), named("gone", to("out")))
		b.publishN(20, `,"key":"k"`)
		pass(10 * time.Second)
		b.reload(e, func(cfg *alerting.Config) {
			cfg.Sinks, cfg.Rules = sinks{"out": &mended}, []alerting.Rule{ordered(says("{{n}}", to("out")))}
		})
		want(b, "closed", [2]int{broken.closed, mended.closed}, [2]int{1, 0})
		b.each(`{"n":20,"key":"k"}`)
		pass(10 * time.Minute)
		want(b, "sent", strings.Join(mended.Bodies(), " "), "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20")
		letters := deadLetters(b, b.disk)
		want(b, "dead letters", len(letters), 20)
		want(b, "their reason", letters[0].Reason, store.Orphaned)
	})
}

func TestReloadAddsAndRemovesSources(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.start(sinks{"out": &out}, to("out"))
		first, push := e.cfg.Sources["in"].(*consumer), source.NewPush()
		b.each(`1`)
		b.reload(e, func(cfg *alerting.Config) { cfg.Sources = sources{"in": push} })
		b.each(`2`)
		want(b, "submit", push.Submit(b.Context(), []byte(`3`)), nil)
		wantAll(b, "sent", out.Bodies(), "1", "3")
		want(b, "the old source is closed", first.closed.Load(), true)
		b.wantAcked(1)
	})
}

// A door is a listener whose senders wait, as a webhook's do.
type door struct {
	*source.Push
	listen  error
	mu      sync.Mutex
	reading context.Context
}

func (d *door) Listen(context.Context, *slog.Logger) error { return d.listen }

func (d *door) Open(ctx context.Context, state source.State) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reading = ctx
	return d.Push.Open(ctx, state)
}

func (d *door) post(data string) error {
	d.mu.Lock()
	reading := d.reading
	d.mu.Unlock()
	return d.Offer(reading, []source.Message{{Data: []byte(data)}}, time.Minute)
}

func TestCallersWaitThroughAReload(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		in := &door{Push: source.NewPush()}
		e := b.startWith(alerting.Config{Sources: sources{"in": in}, Sinks: sinks{"out": slow(300*time.Millisecond, &out)}, Rules: []alerting.Rule{to("out")}})
		pass(moment)
		var callers sync.WaitGroup
		for n := range 200 {
			callers.Go(func() {
				time.Sleep(time.Duration(n) * moment)
				if err := in.post(fmt.Sprint(n)); err != nil {
					b.Errorf("caller %d: %v", n, err)
				}
			})
		}
		for range 5 {
			pass(10 * moment)
			if b.reload(e, func(cfg *alerting.Config) { cfg.Capacity.DeadFor += time.Hour }) == 0 {
				b.Fatal("the reload did not wait for the deliveries under way")
			}
			want(b, "problems", len(e.Problems()), 0)
		}
		callers.Wait()
		pass(time.Minute)
		want(b, "sent", len(out.Attempts()), 200)
	})
}

func TestReloadIsRefusedIfANewListenerCannotListen(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.start(sinks{"out": &out}, to("out"))
		pass(moment)
		inUse, cfg := errors.New("address already in use"), e.cfg
		cfg.Sources = sources{"in": cfg.Sources["in"], "hook": &door{Push: source.NewPush(), listen: inUse}}
		want(b, "refused", errors.Is(e.Reload(b.Context(), cfg), inUse), true)
		b.each(`{}`)
		b.wantAcked(1)
	})
}

func TestLeaderKeepsItsLeaseThroughAReload(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var first, second sinktest.Recorder
		leader := b.start(sinks{"out": &first}, ordered(to("out")))
		pass(moment)
		b.start(sinks{"out": &second}, ordered(to("out")))
		for range 100 {
			b.each(`{"key":1}`)
			pass(97 * time.Millisecond)
			b.reload(leader, func(cfg *alerting.Config) { cfg.Capacity.DeadFor += time.Hour })
		}
		pass(moment)
		want(b, "sent by each", [2]int{len(first.Bodies()), len(second.Bodies())}, [2]int{100, 0})
	})
}

func TestReloadOutlastsTheDrainTimeout(t *testing.T) {
	inBubble(t, func(b *bench) {
		var stuck, mended sinktest.Recorder
		stuck.Stall()
		b.disk.full.Store(true)
		e := b.start(sinks{"out": &stuck}, to("out"))
		b.each(`1`)
		took := b.reload(e, func(cfg *alerting.Config) { cfg.Sinks = sinks{"out": &mended} })
		want(b, "waited", took.Round(time.Second), 10*time.Second)
		pass(time.Minute)
		wantAll(b, "sent", mended.Bodies(), "1")
		b.wantAcked(1)
	})
}
