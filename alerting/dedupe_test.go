package alerting_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func byID() *expiry.Dedupe { return &expiry.Dedupe{Key: template.MustKey("id"), For: time.Hour} }

func deduped(r alerting.Rule) alerting.Rule {
	r.Dedupe = byID()
	return r
}

func says(text string, r alerting.Rule) alerting.Rule {
	return with(r, func(a *alerting.Action) { a.Body = template.Must(template.Text(text)) })
}

func TestDedupeSurvivesARestartAndEnds(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, other sinktest.Recorder
		s, rules := sinks{"out": &out, "other": &other}, []alerting.Rule{deduped(to("out")), deduped(when("late", to("other")))}
		e := b.start(s, rules...)
		b.publishN(1000, `,"id":"a"`)
		b.publishN(2, "")
		pass(moment)
		want(b, "stats", e.Stats(), alerting.Stats{Read: 1002, Duplicates: 999, Unkeyed: 2, Delivered: 3, Settled: 1002, SettleTime: 1002 * time.Millisecond})
		b.wantAcked(1002)
		want(b, "stop", e.stop(), nil)

		b.start(s, rules...)
		pass(59 * time.Minute)
		b.publish(`{"id":"a","late":true}`)
		pass(time.Minute)
		want(b, "within the hour", len(out.Delivered()), 3)
		want(b, "another rule's keys are its own", len(other.Delivered()), 1)
		b.publish(`{"id":"a"}`)
		pass(moment)
		want(b, "after it", len(out.Delivered()), 4)
	})
}

func TestAnEventIsNeverADuplicateOfItself(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		mend := out.Break(errDown)
		b.disk.full.Store(true)
		e := b.start(sinks{"out": &out}, deduped(to("out")))
		b.publishN(2, `,"id":"a"`)
		pass(moment)
		want(b, "stop fails", e.stop() != nil, true)
		b.wantAcked(0)

		mend()
		b.disk.full.Store(false)
		b.start(sinks{"out": &out}, deduped(to("out")))
		pass(moment)
		wantAll(b, "delivered", out.Bodies(), `{"n":0,"id":"a"}`)
		b.wantAcked(2)
	})
}

func TestTwinTakesOverFromAnEventThatIsNotSettled(t *testing.T) {
	inBubble(t, func(b *bench) {
		out, in := sinktest.FailOnce(errDown), source.NewPush()
		b.startWith(alerting.Config{
			Sources: map[string]source.Source{"in": in}, Sinks: sinks{"out": slow(100*time.Millisecond, out)},
			Rules: []alerting.Rule{deduped(to("out"))}, Capacity: alerting.Capacity{StoreBytes: 10},
		})
		first := make(chan error)
		go func() { first <- in.Submit(b.Context(), []byte(`{"id":"a","n":1}`)) }()
		pass(moment)
		want(b, "the twin", in.Submit(b.Context(), []byte(`{"id":"a","n":2}`)), nil)
		want(b, "the first is refused", errors.Is(<-first, alerting.ErrStoreFull), true)
		wantAll(b, "delivered", out.Bodies(), `{"id":"a","n":2}`)
	})
}

func TestReplicasShareTheirKeys(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var out sinktest.Recorder
		second := newBroker()
		second.publish(`{}`) // so that the twins' IDs differ
		for _, queue := range []*broker{b.broker, second} {
			b.startWith(alerting.Config{
				Sources: map[string]source.Source{"in": queue.consumer()},
				Sinks:   sinks{"out": slow(20*time.Second, &out)}, Rules: []alerting.Rule{deduped(when("id != null", to("out")))},
			})
			for id := range 100 {
				queue.publish(`{"id":%d}`, id)
			}
		}
		pass(time.Minute)
		want(b, "delivered", len(out.Delivered()), 100)
		_, acked := second.counts()
		want(b, "acknowledged by the second", acked, 101)
	})
}

func TestStepsRunInTheOrderWritten(t *testing.T) {
	filter, dedupe := alerting.Step{Filter: condition.MustCompile("high")}, alerting.Step{Dedupe: byID()}
	reshape := alerting.Step{Map: template.Must(template.JSON(`{"got":"__stream__:id"}`))}
	for name, c := range map[string]struct {
		steps []alerting.Step
		want  []string
	}{
		"filter first": {[]alerting.Step{filter, dedupe, dedupe, reshape}, []string{`{"got":1}`, `{"got":2}`}},
		"dedupe first": {[]alerting.Step{dedupe, filter, reshape}, []string{`{"got":2}`}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out, raw sinktest.Recorder
				rule := to("out")
				rule.From, rule.Send[0].OrderBy = "second", template.MustKey("'all'")
				b.startWith(alerting.Config{
					Streams: []alerting.Stream{{Name: "second", From: "first"}, {Name: "first", From: "in", Steps: c.steps}},
					Sinks:   sinks{"out": &out, "raw": &raw}, Rules: []alerting.Rule{rule, to("raw")},
				})
				for _, data := range []string{`{"id":1}`, `{"id":1,"high":true}`, `{"id":2,"high":true}`, `{"id":2,"high":true}`} {
					b.publish("%s", data)
				}
				pass(moment)
				wantAll(b, "derived", out.Bodies(), c.want...)
				want(b, "the source's own stream", len(raw.Delivered()), 4)
				b.wantAcked(4)
			})
		})
	}
}

func TestFailedStepIsADeadLetterWhoseReplayPassesDedupe(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, raw sinktest.Recorder
		mended := time.Now().Add(time.Second)
		flawed := template.Func(func(dst []byte, e *event.Event) ([]byte, error) {
			if time.Now().Before(mended) {
				return append(dst, "not JSON"...), nil
			}
			return append(dst, e.Data()...), nil
		})
		rule := to("out")
		rule.From = "shaped"
		b.startWith(alerting.Config{
			Streams: []alerting.Stream{{Name: "shaped", From: "in", Steps: []alerting.Step{{Dedupe: byID()}, {Map: flawed}}}},
			Sinks:   sinks{"out": &out, "raw": &raw}, Rules: []alerting.Rule{rule, to("raw")},
		})
		b.publish(`{"id":1}`)
		pass(time.Second)
		want(b, "names the step", strings.HasPrefix(b.onlyDeadLetter(store.RuleFailed).Error, "stream shaped, step 2: invalid JSON"), true)
		b.replay(dead.Options{})
		wantAll(b, "delivered", out.Bodies(), `{"id":1}`)
		want(b, "other rules are not run again", len(raw.Delivered()), 1)
	})
}

func TestDedupeTimeCountsFromArrivalHoweverSlowTheDelivery(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		rule := says("{{n}}", deduped(to("out")))
		rule.Dedupe.For = 10 * time.Second
		b.start(sinks{"out": slow(time.Minute, &out)}, rule)
		for n, wait := range []time.Duration{5, 35, 25, 100} {
			b.publish(`{"id":1,"n":%d}`, n)
			pass(wait * time.Second)
		}
		wantAll(b, "delivered", out.Bodies(), "0", "2", "3")
		b.wantAcked(4)
	})
}

func TestFailingStoreHoldsUpOnlyTheEventsThatAreDeduplicated(t *testing.T) {
	inBubble(t, func(b *bench) {
		var once, plain sinktest.Recorder
		b.start(sinks{"once": &once, "plain": &plain}, deduped(to("once")), to("plain"))
		pass(moment)
		b.disk.down.Store(true)
		b.each(`{"id":1}`, `{"id":2}`, `{"id":3}`)
		want(b, "plain", len(plain.Delivered()), 3)
		b.disk.down.Store(false)
		pass(time.Second)
		want(b, "deduplicated", len(once.Delivered()), 3)
	})
}
