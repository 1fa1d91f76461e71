package alerting_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func throttled(limit int) alerting.Rule {
	r := says("{{host}} {{n}}, {{@alert.held_back}} held", to("out"))
	r.Throttle = &expiry.Throttle{Key: template.MustKey("host"), Limit: limit, Per: time.Minute}
	return r
}

func digested() alerting.Rule {
	r := says("{{@alert.count}} from {{@alert.key}}: {{@alert.samples}}", to("out"))
	r.Digest = &expiry.Digest{Key: template.MustKey("host"), For: time.Minute, Samples: 2}
	return r
}

func resolving(r alerting.Rule) alerting.Rule {
	r.When, r.Resolve = condition.MustCompile("down"), &expiry.Resolve{When: condition.MustCompile("up"), Key: template.MustKey("host")}
	return says("{{host}} {{@alert.status}}", r)
}

// each publishes events a moment apart.
func (b *bench) each(events ...string) {
	for _, data := range events {
		b.publish("%s", data)
		pass(moment)
	}
}

const down, up = `{"host":"a","down":true}`, `{"host":"a","up":true}`

func TestThrottleTellsHowManyWereHeldBack(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.start(sinks{"out": &out}, throttled(2))
		for n := range 10 {
			b.each(fmt.Sprintf(`{"host":"a","n":%d}`, n))
		}
		b.each(`{"host":"b","n":0}`, `{"n":7}`)
		b.wantAcked(12)
		wantAll(b, "at once", out.Bodies(), "a 0, 0 held", "a 1, 0 held", "b 0, 0 held", " 7, 0 held")
		pass(time.Hour)
		wantAll(b, "after the period", out.Bodies()[4:], "a 9, 8 held")
		want(b, "when", out.Attempts()[4].At.Sub(out.Attempts()[0].At), time.Minute)
		want(b, "counted", [2]int64{e.Stats().Throttled, e.Stats().Unkeyed}, [2]int64{8, 1})
	})
}

func TestDigestSurvivesRestartsAndCountsARedeliveryOnce(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		for n := range 3 {
			e := b.start(sinks{"out": &out}, digested())
			b.each(fmt.Sprintf(`{"host":"a","n":%d}`, n))
			b.wantAcked(n + 1)
			want(b, "stop", e.stop(), nil)
			b.change(func() { b.acked, b.next = make([]bool, n+1), 0 }) // as if no acknowledgement had arrived
		}
		pass(time.Hour)
		for range 2 {
			e := b.start(sinks{"out": &out}, digested())
			pass(moment)
			want(b, "stop", e.stop(), nil)
		}
		wantAll(b, "delivered", out.Bodies(), `3 from a: [{"host":"a","n":0},{"host":"a","n":1}]`)
	})
}

func TestDigestMayHaveNoSamples(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		rule := digested()
		rule.Digest.NoSamples = true
		e := b.start(sinks{"out": &out}, rule)
		b.each(down, down)
		pass(time.Hour)
		want(b, "stop", e.stop(), nil)
		wantAll(b, "delivered", out.Bodies(), "2 from a: ")
	})
}

func TestDigestIsSentWhenItsSourceEnds(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		rule := says("{{@alert.count}}", digested())
		rule.Digest.Max = 40_000
		b.publishN(50_000, `,"host":"a"`) // enough for several snapshots
		b.end()
		start := time.Now()
		want(b, "run", b.start(sinks{"out": &out}, rule).wait(), nil)
		wantAll(b, "delivered", slices.Sorted(slices.Values(out.Bodies())), "10000", "40000")
		want(b, "without waiting for its time", time.Since(start) < time.Minute, true)
	})
}

func TestDigestOfARemovedRuleBecomesADeadLetter(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.start(sinks{"out": new(sinktest.Recorder)}, digested())
		b.each(down, down)
		want(b, "stop", e.stop(), nil)
		b.start(nil)
		pass(moment)
		want(b, "kept", strings.Contains(string(b.onlyDeadLetter(store.Orphaned).Data), `"count":2`), true)
	})
}

func TestRulesMemoryIsBoundedAndDropsNoEvent(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.startWith(alerting.Config{Sinks: sinks{"out": &out}, Rules: []alerting.Rule{digested()}, Capacity: alerting.Capacity{StateBytes: 50_000}})
		for host := range 5000 {
			b.publish(`{"host":%d}`, host)
		}
		pass(time.Second)
		want(b, "sent early", e.Stats().Forgotten > 4800 && e.Stats().Delivered == e.Stats().Forgotten, true)
		pass(time.Minute)
		want(b, "delivered", len(out.Delivered()), 5000)
	})
}

func TestResolveGoesWhereTheTriggersWentEvenUnderASilence(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(errDown)
		rule := with(resolving(to("out")), func(a *alerting.Action) {
			a.URL = template.Must(template.URL("https://pager.example/{{team}}"))
			a.ResolvedBody = template.Must(template.Text("{{host}} is back, says {{@alert.resolved_by.by}}"))
		})
		e := b.start(sinks{"out": out}, rule)
		b.each(`{"host":"a","down":true,"team":"x"}`, `{"host":"a","down":true,"team":"y"}`, `{"host":"never down","up":true}`)
		want(b, "stop", e.stop(), nil)

		b.startWith(alerting.Config{Sinks: sinks{"out": out}, Rules: []alerting.Rule{rule}, Silences: []expiry.Silence{{Until: time.Now().Add(time.Hour)}}})
		b.each(`{"host":"b","down":true,"team":"x"}`, `{"host":"b","up":true}`, `{"host":"a","up":true,"down":true,"by":"ping"}`, up)
		pass(time.Minute)
		var got []string
		for _, n := range out.Delivered() {
			got = append(got, fmt.Sprintf("%s %s %v", n.URL[len("https://pager.example/"):], n.Body, n.Resolved))
			want(b, "one incident", n.Incident != "" && n.Incident == out.Attempts()[0].Incident, true)
		}
		wantAll(b, "delivered", got, "x a firing false", "y a firing false", "x a is back, says ping true", "y a is back, says ping true")
	})
}

func TestTheLastWordOnAKeyIsTrue(t *testing.T) {
	byHost := deduped(to("out"))
	byHost.Dedupe.Key = template.MustKey("host")
	for name, c := range map[string]struct {
		rule   alerting.Rule
		events []string
		want   string
	}{
		"dedupe lets trouble come again":    {byHost, []string{down, down, up, down}, "firing resolved firing"},
		"throttle does so late":             {throttled(1), []string{down, down, up, down}, "firing resolved firing"},
		"throttle drops what was resolved":  {throttled(1), []string{down, up, down, up}, "firing resolved"},
		"digest is sent before its resolve": {digested(), []string{down, down, up}, "firing resolved"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out sinktest.Recorder
				b.start(sinks{"out": &out}, says("{{@alert.status}}", resolving(c.rule)))
				b.each(c.events...)
				pass(time.Hour)
				want(b, "delivered", strings.Join(out.Bodies(), " "), c.want)
			})
		})
	}
}

func TestStoredSilenceReachesTheEngineAndRunsOut(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out, other sinktest.Recorder
		e := b.start(sinks{"out": &out, "other": &other}, says("{{n}}", to("out")), to("other"))
		_, err := silence.Add(b.Context(), b.disk, silence.Silence{Rule: "out", When: "n < 10", From: time.Now().Add(time.Minute), Until: time.Now().Add(time.Hour)})
		want(b, "add", err, nil)
		pass(2 * time.Second)
		b.each(`{"n":1}`)
		pass(time.Minute)
		b.each(`{"n":2}`, `{"n":30}`)
		pass(time.Hour)
		b.each(`{"n":4}`)
		wantAll(b, "delivered", out.Bodies(), "1", "30", "4")
		want(b, "by the other rule", len(other.Delivered()), 4)
		want(b, "counted", e.Stats().Silenced, 1)
		want(b, "left in the store", len(records(b, b.disk, layout.SilenceTable)), 0)
	})
}

func TestNewReportsMistakesInNoiseControl(t *testing.T) {
	both, otherKey, bare := digested(), resolving(throttled(1)), to("out")
	both.Name, both.Throttle = "both", &expiry.Throttle{}
	otherKey.Name, otherKey.Resolve.Key = "other", template.MustKey("site")
	bare.Dedupe, bare.Send[0].ResolvedBody = &expiry.Dedupe{For: time.Hour}, template.Empty()
	_, err := alerting.New(alerting.Config{
		Store: memory.New(), Sources: map[string]source.Source{"in": source.NewPush()}, Sinks: sinks{"out": new(sinktest.Recorder)},
		Streams:  []alerting.Stream{{Name: "in"}, {Name: "a", From: "b", Steps: []alerting.Step{{}}}, {Name: "b", From: "a"}},
		Rules:    []alerting.Rule{both, otherKey, bare},
		Silences: []expiry.Silence{{Rule: "boht"}},
	})
	want(t, "error", fmt.Sprint(err), `rules[0].throttle.per: must be more than 0
silences[0].until: is required
streams[0].name: a source or another stream is named "in"
streams[1].steps[0]: must be exactly one of filter, map and dedupe
streams[2].from: makes a loop: "a" is derived from this stream
rules[0].digest: cannot be set together with throttle; a digest already limits the rate
rules[1].throttle.key: must be the same as resolve.key, or left out
rules[2].dedupe.key: is required
rules[2].send[0].resolved_body: needs the rule to have a resolve
silences[0].rule: there is no rule named "boht"; did you mean "both"?`)
}

func TestRehearsalRemembers(t *testing.T) {
	e, err := alerting.New(alerting.Config{
		Store: memory.New(), Sources: map[string]source.Source{"in": source.NewPush()},
		Sinks: sinks{"out": new(sinktest.Recorder)}, Rules: []alerting.Rule{deduped(throttled(1))},
	})
	want(t, "New", err, nil)
	var trials []alerting.Trial
	rehearsal := e.Rehearse()
	for _, id := range []int{1, 1, 2} {
		trials = append(trials, rehearsal.Try(source.Message{Data: fmt.Appendf(nil, `{"host":"a","id":%d,"n":%[1]d}`, id)})...)
	}
	var got []string
	for _, trial := range append(trials, rehearsal.End()...) {
		got = append(got, trial.Withheld+string(trial.Notification.Body))
	}
	wantAll(t, "trials", got, "a 1, 0 held", "duplicate", "throttled", "a 2, 1 held")
}

func TestRunsOverFilesThatRepeatAreEachNews(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		for _, data := range []string{down, up, down, up} {
			b.broker = newBroker()
			b.publish("%s", data)
			b.end()
			want(b, "run", b.start(sinks{"out": &out}, resolving(to("out"))).wait(), nil)
		}
		wantAll(b, "delivered", out.Bodies(), "a firing", "a resolved", "a firing", "a resolved")
	})
}

func TestShutdownSendsWhatRulesHaveLetThrough(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.publishN(2000, `,"host":"a"`)
		e := b.start(sinks{"out": slow(50*time.Millisecond, &out)}, throttled(2000))
		pass(moment)
		want(b, "stop", e.stop(), nil)
		want(b, "read and delivered", [2]int64{e.Stats().Read, e.Stats().Delivered}, [2]int64{2000, 2000})
	})
}

func TestOneRuleDoesNotCrowdOutAnother(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.startWith(alerting.Config{
			Sinks: sinks{"out": &out, "other": new(sinktest.Recorder)}, Capacity: alerting.Capacity{StateBytes: 50_000},
			Rules: []alerting.Rule{resolving(to("other")), when("not down", throttled(1))},
		})
		for host := range 500 {
			b.publish(`{"host":%d,"down":true}`, host)
			b.publish(`{"host":"a"}`)
		}
		pass(time.Second)
		want(b, "throttled to", len(out.Delivered()), 1)
	})
}

func TestResolveTellsReceiversApartByURLAndArguments(t *testing.T) {
	for _, address := range []func(*alerting.Action){
		func(a *alerting.Action) {
			a.URL = template.Must(template.URL("https://pager.example/{{team}}/{{@alert.status}}"))
		},
		func(a *alerting.Action) { a.Args = map[string]template.Templater{"team": template.MustKey("team")} },
	} {
		inBubble(t, func(b *bench) {
			var out sinktest.Recorder
			b.start(sinks{"out": &out}, with(says("{{team}} {{@alert.status}}", resolving(to("out"))), address))
			b.each(`{"host":"a","down":true,"team":"x"}`, `{"host":"a","down":true,"team":"y"}`, up)
			wantAll(b, "delivered", out.Bodies(), "x firing", "y firing", "x resolved", "y resolved")
		})
	}
}

func TestEventsWithoutTheResolveKeyAreStillDeduplicated(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.start(sinks{"out": &out}, deduped(resolving(to("out"))))
		b.each(`{"id":1,"down":true}`, `{"id":1,"down":true}`)
		want(b, "delivered", len(out.Delivered()), 1)
	})
}

func TestADeepEventDoesNotSpoilItsDigest(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.start(sinks{"out": &out}, digested())
		b.each(`{"host":"a","deep":`+strings.Repeat("[", 255)+strings.Repeat("]", 255)+`}`, `{"host":"a"}`)
		pass(time.Minute)
		wantAll(b, "delivered", out.Bodies(), `2 from a: [{"host":"a"}]`)
	})
}

func TestWhatARuleHoldsKeepsItsHeaders(t *testing.T) {
	tenant := template.Func(func(dst []byte, e *event.Event) ([]byte, error) {
		value, _ := e.Headers.Get("Tenant")
		return append(dst, value...), nil
	})
	message := func(name, data string) source.Message {
		return source.Message{ID: name, Data: []byte(data), Headers: event.Fields{{Name: "Tenant", Value: name}}}
	}
	for _, c := range []struct {
		rule alerting.Rule
		want []string
	}{
		{throttled(1), []string{"one", "keyless", "two"}},
		{digested(), []string{"keyless", "two"}},
		{resolving(to("out")), []string{"one", "two", "keyless", "two"}},
	} {
		inBubble(t, func(b *bench) {
			var out sinktest.Recorder
			rule := with(c.rule, func(a *alerting.Action) { a.Body = tenant })
			messages := []source.Message{message("one", down), message("two", down), message("keyless", `{"down":true}`)}
			if rule.Resolve != nil {
				messages = append(messages, message("end", up))
			}
			e := b.start(sinks{"out": &out}, rule)
			rehearsal := e.Rehearse()
			var trials []alerting.Trial
			for _, m := range messages {
				trials = append(trials, rehearsal.Try(m)...)
				b.add(m)
				pass(moment)
				want(b, "stop", e.stop(), nil)
				e = b.start(sinks{"out": &out}, rule)
			}
			pass(time.Hour)
			wantAll(b, "sent", out.Bodies(), c.want...)
			var tried []string
			for _, trial := range append(trials, rehearsal.End()...) {
				if trial.Withheld == "" {
					tried = append(tried, string(trial.Notification.Body))
				}
			}
			wantAll(b, "rehearsed", tried, c.want...)
		})
	}
}
