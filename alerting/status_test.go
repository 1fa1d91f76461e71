package alerting_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

// A witness is an observer and a tracer that writes down what it is told.
type witness struct {
	mu    sync.Mutex
	lines []string
}

func (w *witness) say(words ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, strings.Join(strings.Fields(fmt.Sprintln(words...)), " "))
}

func (w *witness) take() (lines []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lines, w.lines = w.lines, nil
	return lines
}

func (w *witness) Observe(r alerting.Record) { w.say(r.Source, r.Outcome, r.Rule, r.Sink, r.Reason) }

func (w *witness) TraceEvent(name string, m source.Message) (event.Fields, func(error)) {
	return event.Fields{{Name: "Span", Value: name + m.ID}}, func(err error) { w.say("settled", m.ID, err) }
}

func (w *witness) TraceAttempt(ctx context.Context, r alerting.Record, n sink.Notification) (context.Context, sink.Notification, func(error)) {
	n.Headers = r.Headers
	return ctx, n, func(err error) { w.say("attempt", r.Attempt, err) }
}

func TestObserversAndStatusTellWhatBecameOfEachEvent(t *testing.T) {
	inBubble(t, func(b *bench) {
		var w witness
		deduped, held := named("once", when("once", to("out"))), named("held", when("held", throttled(1)))
		deduped.Dedupe = &expiry.Dedupe{Key: template.MustKey("once"), For: time.Hour}
		e := b.startWith(alerting.Config{
			Sinks: sinks{"out": new(sinktest.Recorder), "flaky": sinktest.Script(errDown, errRefused)}, Observers: []alerting.Observer{&w},
			Rules:    []alerting.Rule{deduped, held, when("flaky", to("flaky"))},
			Silences: []expiry.Silence{{Rule: "once", When: when("once == 2", held).When, Until: time.Now().Add(time.Hour)}},
		})
		for _, step := range [][]string{
			{`{}`, "in unmatched"},
			{`torn`, "in dead unreadable"},
			{`{"once":1}`, "in delivered once out"},
			{`{"once":1}`, "in duplicate once"},
			{`{"once":2}`, "in silenced once"},
			{`{"held":1,"host":"a"}`, "in taken held", "@rules delivered held out"},
			{`{"held":1,"host":"a"}`, "in throttled held"},
			{`{"flaky":1}`, "in failed flaky flaky", "in stored flaky flaky", "in failed flaky flaky", "in dead flaky flaky refused"},
		} {
			b.each(step[0])
			pass(time.Second)
			wantAll(b, step[0], w.take(), step[1:]...)
		}
		s := e.Status()
		in := s.Sources[0]
		want(b, "source", fmt.Sprint(in.State, " ", in.Read, in.Unmatched, in.Unreadable, in.Unsettled), "reading 8 1 1 0")
		want(b, "once", [4]int64{s.Rules[0].Matched, s.Rules[0].Duplicates, s.Rules[0].Silenced, s.Rules[0].Delivered}, [4]int64{3, 1, 1, 1})
		want(b, "held", [3]int64{s.Rules[1].Matched, s.Rules[1].Throttled, s.Rules[1].Delivered}, [3]int64{2, 1, 1})
		flaky := s.Destinations[s.Rules[2].To[0]]
		want(b, "flaky", flaky.Deliveries, alerting.Deliveries{Failed: 2, Stored: 1, Dead: 1})
		want(b, "its rule", s.Rules[2].Deliveries, flaky.Deliveries)
		want(b, "attempts timed", flaky.AttemptTime.Count, 2)
	})
}

func TestTracerHeadersLastThroughTheStore(t *testing.T) {
	inBubble(t, func(b *bench) {
		var w witness
		out := sinktest.FailOnce(errDown)
		b.startWith(alerting.Config{Sinks: sinks{"out": out}, Rules: []alerting.Rule{when("n", to("out"))}, Tracer: &w})
		b.each(`{}`, `{"n":1}`)
		pass(time.Minute)
		wantAll(b, "spans", w.take(), "settled 0 <nil>", "attempt 1 "+errDown.Error(), "settled 1 <nil>", "attempt 2 <nil>")
		wantAll(b, "headers", out.Delivered()[0].Headers, event.Field{Name: "Span", Value: "in1"})
	})
}

func TestStatusShowsWhatWaitsAndForHowLong(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		mend := out.Break(errDown)
		at := func(name, url string) alerting.Rule {
			return with(named(name, to("out")), func(a *alerting.Action) { a.URL = template.Must(template.URL(url)) })
		}
		e := b.start(sinks{"out": slow(50*time.Millisecond, &out)},
			at("a", "https://me:secret@CRM.example:8443/a/{{n}}"), at("b", "https://crm.example:8443?key=secret"), at("c", "https://host{{n % 2}}.example/"))
		start := time.Now()
		b.publishN(20, "")
		pass(time.Minute)
		var got []string
		for _, d := range e.Status().Destinations {
			got = append(got, fmt.Sprintf("%s %s: %d waiting for %v, %d paused: %s", d.Sink, d.Host, d.Waiting, d.Oldest.Sub(start).Round(time.Second), d.Paused, d.Error))
		}
		wantAll(b, "destinations", got, "out *: 20 waiting for 0s, 2 paused: "+errDown.Error(), "out crm.example:8443: 40 waiting for 0s, 2 paused: "+errDown.Error())
		want(b, "problems", problemsOf(e), "destination out *, destination out crm.example:8443")

		mend()
		pass(10 * time.Minute)
		d := e.Status().Destinations[1]
		want(b, "afterwards", fmt.Sprint(d.Waiting, d.Paused, d.Oldest.IsZero(), d.Latency.Count, d.Error, problemsOf(e)), "0 0 true 40")
		for bound, n := range d.Latency.Buckets() {
			if bound <= 30*time.Second && n != 0 || bound == time.Hour && n != 40 {
				b.Errorf("%d were delivered within %v", n, bound)
			}
		}
	})
}

func problemsOf(e *running) string {
	var names []string
	for _, p := range e.Problems() {
		if names = append(names, strings.TrimSpace(p.Part+" "+p.Name)); p.Unready {
			names[len(names)-1] += " (unready)"
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

func TestProblemsComeAndGo(t *testing.T) {
	inBubble(t, func(b *bench) {
		var broken atomic.Bool
		in := b.consumer()
		in.fault = func() error {
			if broken.Load() {
				return errors.New("connection refused")
			}
			return nil
		}
		broken.Store(true)
		e := b.startWith(alerting.Config{Sources: sources{"in": in}, Sinks: sinks{"out": new(sinktest.Recorder)}, Rules: []alerting.Rule{to("out")}})
		for _, step := range []struct {
			change func()
			want   string
		}{
			{func() {}, "source in (unready)"},
			{func() { broken.Store(false) }, ""},
			{func() { broken.Store(true); b.each(`{}`) }, "source in (unready)"},
			{func() { broken.Store(false) }, ""}, // though no event comes to prove it
			{func() { b.disk.full.Store(true); b.each(`torn`) }, "store"},
			{func() { b.disk.full.Store(false) }, ""},
			{func() { _ = e.stop() }, "engine (unready)"},
		} {
			step.change()
			pass(20 * time.Second)
			want(b, "problems", problemsOf(e), step.want)
		}
	})
}

func TestOnlyAListenerIsUnreadyWhileItStandsBy(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		replica := func(in source.Source) *running {
			defer pass(time.Second)
			return b.startWith(alerting.Config{Sources: sources{"in": in}, Sinks: sinks{"out": new(sinktest.Recorder)}, Rules: []alerting.Rule{ordered(to("out"))}})
		}
		leader, reader, listener := replica(b.consumer()), replica(b.consumer()), replica(&door{Push: source.NewPush()})
		want(b, "state", reader.Status().Sources[0].State, alerting.StandingBy)
		want(b, "problems", [2]string{problemsOf(reader), problemsOf(listener)}, [2]string{"", "source in (unready)"})
		want(b, "stop", errors.Join(reader.stop(), leader.stop()), nil)
		pass(2 * time.Second)
		want(b, "after taking over", problemsOf(listener), "")
	})
}
