package alerting_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting"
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

// unstarted returns an engine with the source "in" and the sink "out".
func unstarted(tb rapid.TB, cfg alerting.Config) *alerting.Engine {
	tb.Helper()
	if cfg.Store == nil {
		cfg.Store = memory.New()
	}
	cfg.Sources, cfg.Sinks = map[string]source.Source{"in": newBroker().consumer()}, sinks{"out": new(sinktest.Recorder)}
	engine, err := alerting.New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return engine
}

func called(name string, r alerting.Rule) alerting.Rule {
	r.Name = name
	return r
}

func messageOf(data string) source.Message { return source.Message{Data: []byte(data)} }

func wantText(tb testing.TB, x alerting.Explanation, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(x.String(), part) {
			tb.Fatalf("want %q in:\n%s", part, x)
		}
	}
}

func (b *bench) explain(e *alerting.Engine, data string) alerting.Explanation {
	b.Helper()
	x, err := e.Explain(b.Context(), messageOf(data))
	if err != nil {
		b.Fatal(err)
	}
	return x
}

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func drawJob(t *rapid.T) alerting.Config {
	maybe := func(what string) bool { return rapid.IntRange(0, 2).Draw(t, what) == 0 }
	matcher := func() condition.Matcher {
		return condition.MustCompile(rapid.SampledFrom([]string{"", "n > 1", "host == 'a' OR n == 0", "NOT (n == 2 AND id)", "host =~ pattern"}).Draw(t, "condition"))
	}
	key := func() template.Templater {
		return template.MustKey(rapid.SampledFrom([]string{"host", "id"}).Draw(t, "key"))
	}
	steps := []alerting.Step{
		{Filter: matcher()}, {Dedupe: &expiry.Dedupe{Key: key(), For: time.Minute}},
		{Map: template.Must(template.Text(`{"host":"b","n":{{n}}}`))},
	}
	cfg := alerting.Config{Streams: []alerting.Stream{
		{Name: "some", From: "in", Steps: rapid.SliceOfN(rapid.SampledFrom(steps), 0, 3).Draw(t, "steps")},
		{Name: "fewer", From: "some", Steps: rapid.SliceOfN(rapid.SampledFrom(steps), 0, 2).Draw(t, "steps")},
	}}
	for i := range rapid.IntRange(1, 6).Draw(t, "rules") {
		r := says("{{host}} {{@alert.count}}", called(fmt.Sprint("r", i), to("out")))
		r.From, r.When = rapid.SampledFrom([]string{"in", "some", "fewer"}).Draw(t, "from"), matcher()
		if maybe("expires") {
			r.Expire, _ = expiry.New(expiry.Config{At: "at", After: time.Minute})
		}
		if maybe("dedupes") {
			r.Dedupe = &expiry.Dedupe{Key: key(), For: time.Minute}
		}
		group := key()
		if maybe("throttles") {
			r.Throttle = &expiry.Throttle{Key: group, Per: time.Minute}
		} else if maybe("digests") {
			r.Digest = &expiry.Digest{Key: group, For: time.Minute, Max: 3}
		}
		if maybe("resolves") {
			r.Resolve = &expiry.Resolve{When: condition.MustCompile("n == 3"), Key: group}
		}
		if cfg.Rules = append(cfg.Rules, r); maybe("silenced") {
			cfg.Silences = append(cfg.Silences, expiry.Silence{Rule: r.Name, When: matcher(), Until: noon.Add(time.Minute)})
		}
	}
	return cfg
}

func verdictsOfTrials(trials []alerting.Trial) (verdicts []string) {
	for _, t := range trials {
		switch {
		case t.Err != nil:
			verdicts = append(verdicts, t.Rule+" dead")
		case t.Withheld != "":
			verdicts = append(verdicts, t.Rule+" "+t.Withheld)
		default:
			verdicts = append(verdicts, t.Rule+" sends "+string(t.Notification.Body))
		}
	}
	return slices.Sorted(slices.Values(verdicts))
}

func verdictsOf(t *rapid.T, x alerting.Explanation) (verdicts []string) {
	for _, s := range x.Streams {
		if !s.Reached {
			if last := s.Steps[len(s.Steps)-1]; strings.HasPrefix(last.Detail, "fails") {
				verdicts = append(verdicts, s.Name+" dead")
			} else if last.Kind == "dedupe" {
				verdicts = append(verdicts, " duplicate")
			}
		}
		for _, r := range s.Rules {
			holds := func(c *condition.Clause) bool { return c != nil && (c.Result || c.Error != "") }
			if matches := r.When == nil || holds(r.When) || holds(r.ResolveWhen); matches == (r.Outcome == alerting.Unmatched) {
				t.Fatalf("the clauses of %s do not give its outcome:\n%s", r.Name, x)
			}
			for _, request := range r.Requests {
				verdicts = append(verdicts, r.Name+" sends "+request.Body)
			}
			stopped := slices.IndexFunc(r.Checks, func(c alerting.Check) bool { return !c.Passed })
			by, withheld := map[alerting.Outcome]string{
				alerting.Expired: "expiry", alerting.Silenced: "silence", alerting.Duplicate: "dedupe",
				alerting.Throttled: "throttle", alerting.Digested: "digest", alerting.Unchanged: "resolve",
			}[r.Outcome]
			if withheld != (stopped >= 0) || withheld && r.Checks[stopped].Kind != by {
				t.Fatalf("the checks of %s do not give its outcome:\n%s", r.Name, x)
			}
			if withheld && r.Outcome != alerting.Unchanged || r.Outcome == alerting.Dead {
				verdicts = append(verdicts, r.Name+" "+string(r.Outcome))
			} else if slices.ContainsFunc(r.Checks, func(c alerting.Check) bool { return strings.Contains(c.Detail, "is full") }) {
				verdicts = append(verdicts, r.Name+" digested")
			}
		}
	}
	return slices.Sorted(slices.Values(verdicts))
}

func TestExplainAgreesWithTry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		engine := unstarted(t, drawJob(t))
		tried, explained := engine.RehearseAt(noon), engine.RehearseAt(noon)
		agree := func(trials []alerting.Trial, x alerting.Explanation) {
			if got, want := verdictsOf(t, x), verdictsOfTrials(trials); !slices.Equal(got, want) {
				t.Fatalf("Try gives %q, and Explain %q:\n%s", want, got, x)
			}
		}
		pick := func(members ...string) string { return rapid.SampledFrom(members).Draw(t, "member") }
		for range 20 {
			m := messageOf(`{` + pick(`"n":0,`, `"n":1,`, `"n":2,`, `"n":3,`, ``) + pick(`"host":"a",`, `"host":"b",`, ``) + pick(`"id":1,`, `"id":2,`, ``) +
				pick(`"at":"2030-01-01T12:00:00Z",`, ``) + pick(`"pattern":"a"`, `"pattern":"("`) + `}`)
			agree(tried.Try(m), explained.Explain(m, alerting.AllRules()))
			wait := time.Duration(rapid.IntRange(0, 30).Draw(t, "seconds")) * time.Second
			agree(tried.Wait(wait), explained.ExplainWait(wait, alerting.AllRules()))
		}
	})
}

func fleetOfRules(n int) (rules []alerting.Rule) {
	for i := range n {
		rules = append(rules, when(fmt.Sprintf("device == 'd%d' AND heat > 30 OR all", i), called(fmt.Sprint("r", i), to("out"))))
	}
	return rules
}

func TestExplainStaysShortWithManyRules(t *testing.T) {
	r := unstarted(t, alerting.Config{Rules: fleetOfRules(1000)}).Rehearse()
	cool := messageOf(`{"device":"d777","heat":20}`)
	x := r.Explain(cool)
	want(t, "summary", x.Summary, "no rule matches, and the nearest is r777")
	want(t, "shown", len(x.Streams[0].Rules), 5)
	want(t, "counted", x.Streams[0].MoreUnmatched, 995)

	x = r.Explain(messageOf(`{"all":true}`))
	want(t, "summary", x.Summary, "would notify (r0, r1, r2 and 997 more)")
	want(t, "counted", x.Streams[0].MoreMatched, 980)

	want(t, "all", len(r.Explain(cool, alerting.AllRules()).Streams[0].Rules), 1000)
	x = r.Explain(cool, alerting.OnlyRules("r5", "rule5"))
	want(t, "only", len(x.Streams[0].Rules), 1)
	wantText(t, x, "no match (r5)", `There is no rule named "rule5"`)
}

func BenchmarkExplainAmong100000Rules(b *testing.B) {
	engine := unstarted(b, alerting.Config{Rules: fleetOfRules(100_000)})
	for b.Loop() {
		x, err := engine.Explain(b.Context(), messageOf(`{"device":"d777","heat":20}`))
		if err != nil || x.Streams[0].Rules[0].Name != "r777" {
			b.Fatal(x, err)
		}
	}
}

func TestExplainSaysWhenAKeyIsForgottenOrLacking(t *testing.T) {
	r := unstarted(t, alerting.Config{Rules: []alerting.Rule{deduped(to("out"))}}).RehearseAt(noon)
	r.Try(messageOf(`{"id":1}`))
	r.Wait(time.Minute)
	wantText(t, r.Explain(messageOf(`{"id":1}`)), "the key 1 has been seen, and is forgotten at 2030-01-01T13:00:00Z, in 59m0s")
	wantText(t, r.Explain(messageOf(`{"ID":1}`)), "lacks the key, so it is not deduplicated", "the event has ID")
}

func TestExplainAsksAHostsMatcherOnceAndHidesItsSinksSecrets(t *testing.T) {
	calls := 0
	rule := with(to("out"), func(a *alerting.Action) {
		a.URL = template.Must(template.URL("https://crm.test/hook?token=hunter2"))
		a.Headers = map[string]template.Templater{"Authorization": template.Must(template.Field("Bearer hunter2"))}
		a.Body = template.Must(template.Text("{{text}}"))
	})
	rule.When = condition.Func(func(*event.Event) (bool, error) { calls++; return true, nil })
	x := unstarted(t, alerting.Config{Rules: []alerting.Rule{rule}}).Rehearse().Explain(messageOf(`{"text":"\u001b[2J\nrule forged"}`))
	want(t, "calls", calls, 1)
	wantText(t, x, "yes  when (a Go function)", "?token=REDACTED", "Authorization: Bearer REDACTED", "| \uFFFD[2J\n", "| rule forged")
}

func TestExplainHidesOneRulesVariableFromTheOthers(t *testing.T) {
	guarded := called("guarded", to("out"))
	guarded.When = condition.MustCompile("token == 'hunter2'")
	other := when("token", to("out"))
	other.Dedupe = &expiry.Dedupe{Key: template.MustKey("token"), For: time.Hour}
	x := unstarted(t, alerting.Config{Rules: []alerting.Rule{guarded, other}, Variables: map[string]string{"TOKEN": "hunter2"}}).Rehearse().Explain(messageOf(`{"token":"hunter2"}`))
	wantText(t, x, "token == '${TOKEN}'", `| {"token":"${TOKEN}"}`, "the key ${TOKEN} is new")
	if encoded, err := json.Marshal(x); err != nil || strings.Contains(string(encoded), "hunter2") {
		t.Fatal(string(encoded), err)
	}
}

func TestEngineExplainsByItsDedupeKeysAndClaimsNone(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		r := b.start(sinks{"out": &out}, deduped(to("out")))
		pass(moment)
		for range 2 {
			x := b.explain(r.Engine, `{"id":1}`)
			wantText(b, x, "would notify (out)", "the key 1 is new")
			wantAll(b, "caveats", x.Caveats)
		}
		want(b, "matches counted", r.Status().Rules[0].Matched, 0)

		resume := out.Stall()
		b.each(`{"id":1}`)
		wantText(b, b.explain(r.Engine, `{"id":1}`), "a duplicate (out)", "is being delivered")
		resume()
		pass(time.Second)
		wantText(b, b.explain(r.Engine, `{"id":1}`), "a duplicate (out)", "has been seen, and is still remembered")
		wantAll(b, "delivered", out.Bodies(), `{"id":1}`)
		want(b, "duplicates counted", r.Stats().Duplicates, 0)

		want(b, "error", r.stop(), nil)
		wantText(b, b.explain(r.Engine, `{"id":1}`), "a duplicate (out)", "not at work")
	})
}

func TestEngineExplainsByItsRulesMemoryAndLeavesItAlone(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		r := b.start(sinks{"out": &out}, called("slow", resolving(throttled(1))), called("twin", deduped(resolving(to("out")))))
		pass(moment)
		wantText(b, b.explain(r.Engine, up), "nothing to resolve (slow, twin)")
		const downOnce = `{"host":"a","down":true,"id":1}`
		b.each(downOnce)
		for range 2 {
			wantText(b, b.explain(r.Engine, downOnce), "a duplicate (twin); throttled (slow)", "(1 so far)")
			wantText(b, b.explain(r.Engine, up), "would resolve (slow, twin)", "| a resolved")
		}
		wantText(b, b.explain(r.Engine, `{"host":"b","down":true}`), "would notify (slow, twin)")
		pass(2 * time.Minute)
		b.each(up)
		wantAll(b, "delivered", out.Bodies(), "a firing", "a firing", "a resolved", "a resolved")
		want(b, "throttled", r.Stats().Throttled, 0)
	})
}

func TestEngineExplainsWhileEventsFlow(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		r := b.start(sinks{"out": &out}, deduped(digested()))
		var askers sync.WaitGroup
		for range 4 {
			askers.Go(func() {
				for i := range 50 {
					if x, err := r.Explain(b.Context(), messageOf(fmt.Sprintf(`{"host":"a","id":%d}`, i))); err != nil || len(x.Streams) != 1 {
						b.Error(x, err)
					}
				}
			})
		}
		for i := range 50 {
			b.publish(`{"host":"a","id":%d}`, i)
		}
		askers.Wait()
		pass(time.Second)
		wantText(b, b.explain(r.Engine, `{"host":"a","id":50}`), "now holds 51 events")
	})
}

// An unreachable store answers no question.
type unreachable struct{ store.Store }

func (unreachable) Claim(context.Context, []store.Claim) ([]store.Answer, error) { return nil, errDisk }

func (unreachable) Scan(ctx context.Context, _ string, _ store.ID, _ int) ([]store.Record, error) {
	return nil, errors.Join(errDisk, ctx.Err())
}

func TestEngineSaysWhatItCannotKnow(t *testing.T) {
	inBubble(t, func(b *bench) {
		engine := unstarted(b, alerting.Config{Store: unreachable{b.disk}, Rules: []alerting.Rule{deduped(throttled(1))}})
		wantText(b, b.explain(engine, `{"id":1,"host":"a"}`), "would notify", "not at work", "silences are those last known", "each dedupe key is taken as new", "only to a running engine that leads")

		ended, cancel := context.WithCancel(b.Context())
		cancel()
		_, err := engine.Explain(ended, messageOf(`{}`))
		want(b, "error", err, context.Canceled)

		r := b.watching(new(sinktest.Recorder), to("out"), counting)
		wantText(b, b.explain(r.Engine, `{"host":"a"}`), "taken in by the statements", "empty windows")
	})
}

func TestEngineNamesTheStoredSilence(t *testing.T) {
	inBubble(t, func(b *bench) {
		id, err := silence.Add(b.Context(), b.disk, silence.Silence{When: "host == 'a'", Until: time.Now().Add(time.Hour), Comment: "moving racks"})
		want(b, "error", err, nil)
		engine := unstarted(b, alerting.Config{Store: b.disk, Rules: []alerting.Rule{to("out")}})
		wantText(b, b.explain(engine, down), "silenced (out)", id.String()+` ("moving racks") applies`, "in 1h0m0s", `yes  host == 'a'`)
		wantText(b, b.explain(engine, `{"host":"b"}`), "would notify")
	})
}
