package alerting_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

func TestHealthyDeliveriesWriteNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		var odd, all sinktest.Recorder
		e := b.start(sinks{"odd": &odd, "all": &all}, when("n % 2 == 1", to("odd")), when("n < 4000", to("all")))
		b.publishN(5000, "")
		pass(moment)
		want(b, "odd", len(odd.Delivered()), 2500)
		want(b, "all", len(all.Delivered()), 4000)
		b.wantAcked(5000)
		want(b, "stop", e.stop(), nil)
		want(b, "commits", b.disk.commits.Load(), 0)
		want(b, "stats", e.Stats(), alerting.Stats{Read: 5000, Unmatched: 500, Delivered: 6500, Settled: 5000, SettleTime: 5000 * time.Millisecond})
	})
}

func TestActionIsRendered(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		field := func(src string) template.Templater { return template.Must(template.Field(src)) }
		b.start(sinks{"out": &out}, with(to("out"), func(a *alerting.Action) {
			a.Method, a.URL = "put", template.Must(template.URL("https://crm.example/{{id}}"))
			a.Args = map[string]template.Templater{"b": field("{{id}}"), "a": field("x"), "gone": field("{{nothing}}")}
			a.Headers = map[string]template.Templater{"X-Id": field("__stream__:id"), "X-Gone": field("__stream__:nothing")}
			a.Body = template.Must(template.JSON(`{"ts":"__stream__:ts"}`))
		}))
		b.publish(`{"id":"a b","ts":1755792791.0146933}`)
		pass(moment)
		n := out.Delivered()[0]
		want(b, "request", fmt.Sprintf("%s %s %v %v %s %s", n.Method, n.URL, n.Args, n.Headers, n.ContentType, n.Body),
			`PUT https://crm.example/a%20b [{a x} {b a b}] [{X-Id a b}] application/json {"ts":1755792791.0146933}`)
		want(b, "trusted", n.TrustedHost, true)
		// Receivers keep these keys, so the hash must not change between releases.
		want(b, "idempotency key", n.IdempotencyKey, "a17ccc7a512e4ec86ad562956cd10421")
	})
}

func TestHostChosenByEventIsNotTrusted(t *testing.T) {
	for name, url := range map[string]template.Templater{
		"template": template.Must(template.URL("__stream__:url")),
		"function": template.Func(func(dst []byte, _ *event.Event) ([]byte, error) { return append(dst, "http://a.example"...), nil }),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out sinktest.Recorder
				e := b.start(sinks{"out": &out}, with(to("out"), func(a *alerting.Action) { a.URL = url }))
				b.publish(`{"url":"http://a.example"}`)
				pass(moment)
				want(b, "trusted", out.Delivered()[0].TrustedHost, false)
				want(b, "route", e.Routes()[0].EventChoosesHost, true)
			})
		})
	}
}

func TestNamedStreams(t *testing.T) {
	inBubble(t, func(b *bench) {
		var own, other sinktest.Recorder
		second := to("other")
		second.From = "audit"
		b.startWith(alerting.Config{
			Streams: []alerting.Stream{{Name: "audit"}}, Sinks: sinks{"own": &own, "other": &other}, Rules: []alerting.Rule{to("own"), second},
		})
		b.publish(`1`)
		b.add(source.Message{Stream: "audit", Data: []byte(`2`)})
		b.add(source.Message{Stream: "audi", Data: []byte(`3`)})
		pass(moment)
		wantAll(b, "own", own.Bodies(), "1")
		wantAll(b, "other", other.Bodies(), "2")
		want(b, "error", b.onlyDeadLetter(store.Unreadable).Error, `there is no stream named "audi"`)
		b.wantAcked(3)
	})
}

func TestUnreadableInputIsKept(t *testing.T) {
	for cause, m := range map[string]source.Message{
		"invalid JSON at byte 7": {Data: []byte(`{"a": }`)},
		"invalid JSON at byte 1": {},
		"levels deep":            {Data: []byte(strings.Repeat("[", 100_000))},
		"line 3 is torn":         {Data: []byte(`{}`), Err: errors.New("line 3 is torn")},
	} {
		inBubble(t, func(b *bench) {
			var out sinktest.Recorder
			b.start(sinks{"out": &out}, to("out"))
			b.add(m)
			b.publish(`{}`)
			pass(moment)
			d := b.onlyDeadLetter(store.Unreadable)
			want(b, "data", string(d.Data), string(m.Data))
			want(b, d.Error, strings.Contains(d.Error, cause), true)
			wantAll(b, "delivered", out.Bodies(), "{}")
			b.wantAcked(2)
		})
	}
}

func TestFailureInHostCodeFailsOnlyThatDelivery(t *testing.T) {
	isBad := func(e *event.Event) bool { return e.Get(event.MustPath("n")).Text() == "1" }
	for name, c := range map[string]struct {
		edit   func(*alerting.Rule, sinks)
		reason store.Reason
		text   string
	}{
		"matcher panics": {func(r *alerting.Rule, _ sinks) {
			r.When = condition.Func(func(e *event.Event) (bool, error) {
				if isBad(e) {
					panic("boom")
				}
				return true, nil
			})
		}, store.RuleFailed, "boom"},
		"template panics": {func(r *alerting.Rule, _ sinks) {
			r.Send[0].Body = template.Func(func(dst []byte, e *event.Event) ([]byte, error) {
				if isBad(e) {
					panic("boom")
				}
				return dst, nil
			})
		}, store.RuleFailed, "boom"},
		"URL lacks a value": {func(r *alerting.Rule, _ sinks) {
			r.Send[0].URL = template.Must(template.URL("https://a.example/__stream__:device.id"))
		}, store.RuleFailed, "device.id"},
		"sink panics": {func(_ *alerting.Rule, s sinks) {
			inner := s["flawed"]
			s["flawed"] = sink.Func(func(ctx context.Context, n sink.Notification) error {
				if string(n.Body) == `{"n":1}` {
					panic("boom")
				}
				return inner.Send(ctx, n)
			})
		}, store.Refused, "boom"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var flawed, sound sinktest.Recorder
				s, r := sinks{"flawed": &flawed, "sound": &sound}, to("flawed")
				c.edit(&r, s)
				b.start(s, r, to("sound"))
				b.publish(`{"n":0,"device":{"id":1}}`)
				b.publish(`{"n":1}`)
				b.publish(`{"n":2,"device":{"id":1}}`)
				pass(moment)
				d := b.onlyDeadLetter(c.reason)
				want(b, d.Error, strings.Contains(d.Error, c.text), true)
				want(b, "rule", d.Rule, "flawed")
				want(b, "flawed", len(flawed.Delivered()), 2)
				want(b, "sound", len(sound.Delivered()), 3)
				b.wantAcked(3)
			})
		})
	}
}

func expiring(b *bench, after time.Duration, r alerting.Rule) alerting.Rule {
	var err error
	if r.Expire, err = expiry.New(expiry.Config{At: "ts", After: after}); err != nil {
		b.Fatal(err)
	}
	return r
}

func TestExpiryOnArrival(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		e := b.start(sinks{"out": &out}, expiring(b, time.Hour, to("out")))
		b.publish(`{"ts":%d}`, time.Now().Add(-61*time.Minute).Unix())
		b.publish(`{"ts":%q}`, time.Now().Add(-59*time.Minute).Format(time.RFC3339))
		b.publish(`{"ts":"yesterday"}`)
		pass(moment)
		want(b, "stats", e.Stats(), alerting.Stats{Read: 3, Expired: 1, Untimed: 1, Delivered: 2, Settled: 3, SettleTime: 3 * time.Millisecond})
		b.wantAcked(3)
	})
}

func TestBackPressureBoundsWhatIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		fields   string
		capacity alerting.Capacity
		most     int
	}{
		"by count": {most: 1600},
		"by bytes": {fields: `,"pad":"` + strings.Repeat("x", 10_000) + `"`, capacity: alerting.Capacity{MemoryBytes: 1 << 20}, most: 120},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out sinktest.Recorder
				b.publishN(6000, c.fields)
				b.startWith(alerting.Config{Sinks: sinks{"out": slow(300*time.Millisecond, &out)}, Rules: []alerting.Rule{to("out")}, Capacity: c.capacity})
				for range 600 {
					pass(100 * time.Millisecond)
					if inFlight, _ := b.counts(); inFlight > c.most {
						b.Fatalf("%d messages in memory, want at most %d", inFlight, c.most)
					}
				}
				b.wantAcked(6000)
				want(b, "commits", b.disk.commits.Load(), 0)
			})
		})
	}
}

func TestSourceErrorsAreRetriedAndLoggedSparingly(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		in, back := b.consumer(), time.Now().Add(10*time.Minute)
		in.fault = func() error {
			if time.Now().Before(back) || time.Now().UnixMilli()%3 == 0 {
				return errors.New("connection refused")
			}
			return nil
		}
		b.publishN(100, "")
		b.startWith(alerting.Config{Sources: map[string]source.Source{"in": in}, Sinks: sinks{"out": &out}, Rules: []alerting.Rule{to("out")}})
		pass(11 * time.Minute)
		want(b, "delivered", len(out.Delivered()), 100)
		b.wantAcked(100)
		if lines := strings.Count(b.log.String(), "connection refused"); lines < 10 || lines > 80 {
			b.Fatalf("logged %d times in ten minutes", lines)
		}
	})
}

func TestFatalSourceErrorEndsRun(t *testing.T) {
	inBubble(t, func(b *bench) {
		in, cause := b.consumer(), errors.New("position purged")
		in.fault = func() error { return source.Fatal(cause) }
		err := b.startWith(alerting.Config{Sources: map[string]source.Source{"in": in}}).wait()
		want(b, "error", fmt.Sprint(err), "source in: position purged")
		want(b, "closed", in.closed.Load(), true)
	})
}

func TestPushWaitsUntilSettledButNotForLong(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		in := source.NewPush()
		b.startWith(alerting.Config{Sources: map[string]source.Source{"in": in}, Sinks: sinks{"out": &out}, Rules: []alerting.Rule{to("out")}})
		submit := func(data string) time.Duration {
			start := time.Now()
			want(b, "submit", in.Submit(b.Context(), []byte(data)), nil)
			return time.Since(start)
		}
		want(b, "healthy", submit(`1`), 0)
		wantAll(b, "delivered", out.Bodies(), "1")

		resume := out.Stall()
		want(b, "first to hang", submit(`2`), time.Second)
		want(b, "next", submit(`3`), 0)
		want(b, "stored", b.waiting(), 2)
		resume()
		pass(moment)
		wantAll(b, "delivered", slices.Sorted(slices.Values(out.Bodies())), "1", "2", "3")
		want(b, "stored", b.waiting(), 0)

		commits := b.disk.commits.Load()
		submit(`4`)
		want(b, "commits once healthy again", b.disk.commits.Load(), commits)
		if keys := out.Delivered(); keys[0].IdempotencyKey == keys[3].IdempotencyKey {
			b.Fatal("events with no ID share an idempotency key")
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	opaque := alerting.Rule{From: "in", Send: []alerting.Action{{To: "out"}},
		When: condition.Func(func(*event.Event) (bool, error) { return true, nil })}
	_, err := alerting.New(alerting.Config{
		Sources: map[string]source.Source{"in": source.NewPush(), "nil": nil},
		Sinks:   sinks{"out": new(sinktest.Recorder)},
		Limits:  map[string]alerting.Limits{"uot": {Rate: -1}},
		Rules: []alerting.Rule{
			{Name: "a", From: "inn", Send: []alerting.Action{{To: "ou", Retry: alerting.Retry{Attempts: -1}}}},
			{Name: "a"}, opaque, opaque,
		},
	})
	want(t, "error", fmt.Sprint(err), `rules[0].send[0].retry.attempts: must be at least 0
rules[1].from: is required
rules[1].send: must be at least 1 item(s) long
limits[uot].rate: must be at least 0
store: is required
sources.nil: is nil
limits.uot: there is no sink named "uot"; did you mean "out"?
rules[0].from: there is no source or stream named "inn"; did you mean "in"?
rules[0].send[0].to: there is no sink named "ou"; did you mean "out"?
rules[1].name: another rule is named "a"
rules[3].send[0]: cannot be told from an earlier action, as stored deliveries need; give it or its rule a name`)
}

type httpLike struct{ sinktest.Recorder }

func (*httpLike) Traits() sink.Traits { return sink.Traits{HTTP: true} }

func TestNewChecksTheMethodAndHeadersOfHTTP(t *testing.T) {
	value := template.Must(template.Field("x"))
	headers := map[string]template.Templater{"A B": value, "X-Id": value, "x-id": value}
	_, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"in": source.NewPush()},
		Sinks:   sinks{"web": new(httpLike), "other": new(sinktest.Recorder)},
		Rules: []alerting.Rule{{From: "in", Send: []alerting.Action{
			{To: "web", Method: "POST.", Headers: headers},
			{To: "web", Method: "connect"},
			{To: "web", Method: " put "},
			{To: "other", Method: "a b", Headers: headers},
		}}},
	})
	want(t, "error", fmt.Sprint(err), `rules[0].send[0].method: must be one word, such as POST
rules[0].send[0].headers.A B: is not a valid header name
rules[0].send[0].headers.x-id: is given twice, in different letter case
rules[0].send[1].method: must be an HTTP method such as POST, PUT or GET`)
}

func TestTrySendsNothing(t *testing.T) {
	var out sinktest.Recorder
	b := &bench{T: t}
	e, err := alerting.New(alerting.Config{
		Store: memory.New(), Sources: map[string]source.Source{"in": source.NewPush()},
		Sinks: sinks{"a": &out, "b": &out, "c": &out, "d": &out},
		Rules: []alerting.Rule{
			to("a"), expiring(b, time.Hour, to("b")), when("ts > 5", to("c")),
			with(to("d"), func(a *alerting.Action) { a.URL = template.Must(template.URL("__stream__:url")) }),
		},
	})
	want(t, "New", err, nil)
	var got []string
	for _, trial := range e.Rehearse().Try(source.Message{Data: []byte(`{"ts":1}`)}) {
		got = append(got, fmt.Sprintf("%s %s %v %v", trial.Rule, trial.Notification.Body, trial.Withheld, trial.Err != nil))
	}
	wantAll(t, "trials", got, `a {"ts":1}  false`, "b  expired false", "d   true")
	want(t, "unreadable", fmt.Sprint(e.Rehearse().Try(source.Message{Data: []byte(`{`)})[0].Err),
		"invalid JSON at byte 2: found the end, want a key in double quotes")
	want(t, "attempts", len(out.Attempts()), 0)
}

func TestOnlyReadCanEndASource(t *testing.T) {
	inBubble(t, func(b *bench) {
		in, calls := b.consumer(), new(atomic.Int32)
		in.fault = func() error { // Open, Open, Read, Read, Ack, Ack
			if n := calls.Add(1); n == 1 || n == 5 {
				return io.EOF
			}
			return nil
		}
		b.publishN(1, "")
		b.end()
		want(b, "run", b.startWith(alerting.Config{Sources: map[string]source.Source{"in": in}}).wait(), nil)
		b.wantAcked(1)
	})
}

func TestWhatAFailedConstructorLeftIsAMistake(t *testing.T) {
	rule := to("out")
	rule.When, _ = condition.Compile("a ==")
	_, err := alerting.New(alerting.Config{
		Store: (*memory.Store)(nil), Sources: sources{"in": (*source.Push)(nil)},
		Sinks: sinks{"out": new(sinktest.Recorder)}, Rules: []alerting.Rule{rule},
	})
	const hint = "; did its constructor return an error?"
	wantAll(t, "mistakes", strings.Split(fmt.Sprint(err), "\n"),
		"store: is a nil *memory.Store"+hint, "sources.in: is a nil *source.Push"+hint, "rules[0].when: is a nil *condition.Condition"+hint)
}
