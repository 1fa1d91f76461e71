package alerting_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/template"
)

func TestFailedDeliveryIsStoredThenRetriedWithBackoff(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errDown, errDown, errDown, errDown)
		b.start(sinks{"out": out}, to("out"))
		b.publish(`{}`)
		pass(moment)
		b.wantAcked(1)
		want(b, "stored", b.waiting(), 1)

		pass(time.Minute)
		tries := out.Attempts()
		want(b, "attempts", len(tries), 5)
		for i, longest := 1, 500*time.Millisecond; i < len(tries); i, longest = i+1, 2*longest {
			if wait := tries[i].At.Sub(tries[i-1].At); wait < longest/2 || wait > longest {
				b.Errorf("wait %d is %v, want %v to %v", i, wait, longest/2, longest)
			}
			want(b, "idempotency key", tries[i].IdempotencyKey, tries[0].IdempotencyKey)
		}
		want(b, "stored", b.waiting(), 0)
	})
}

func TestAttemptsAreCountedAcrossRestarts(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		out.Break(errDown)
		b.publish(`{}`)
		for range 20 {
			e := b.start(sinks{"out": &out}, attempts(4, to("out")))
			pass(400 * time.Millisecond)
			want(b, "stop", e.stop(), nil)
		}
		want(b, "attempts", len(out.Attempts()), 4)
		d := b.onlyDeadLetter(store.Exhausted)
		want(b, "recorded attempts", d.Attempts, 4)
		want(b, "error", d.Error, errDown.Error())
		want(b, "stored", b.waiting(), 0)
	})
}

func TestRefusalIsNotRetriedAndKeepsNoSecret(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(sink.Permanent(errors.New("400 Bad Request")))
		b.start(sinks{"out": out}, with(to("out"), func(a *alerting.Action) {
			a.URL = template.Must(template.URL("https://me:hunter2@crm.example/hunter2?key=hunter2"))
			a.Headers = map[string]template.Templater{"Authorization": template.Must(template.Field("hunter2"))}
		}))
		b.publish(`{}`)
		pass(time.Hour)
		want(b, "attempts", len(out.Attempts()), 1)
		want(b, "destination", b.onlyDeadLetter(store.Refused).Destination, "out crm.example")
		kept := string(records(b, b.disk, layout.DeadTable)[0].Data) + b.log.String()
		want(b, "secret kept", strings.Contains(kept, "hunter2"), false)
		b.wantAcked(1)
	})
}

func TestWaitingEnds(t *testing.T) {
	for name, c := range map[string]struct {
		events int
		expiry time.Duration
		after  time.Duration
	}{
		"at the expiry":                     {1, 10 * time.Minute, 10 * time.Minute},
		"at the expiry, behind the breaker": {500, 10 * time.Minute, 10 * time.Minute},
		"after a day":                       {1, 1000 * time.Hour, 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				var out sinktest.Recorder
				out.Break(errDown)
				b.start(sinks{"out": &out}, expiring(b, c.expiry, to("out")))
				for range c.events {
					b.publish(`{"ts":%d}`, time.Now().Unix())
				}
				pass(c.after - time.Second)
				want(b, "stored", b.waiting(), c.events)
				pass(3 * time.Second)
				want(b, "stored", b.waiting(), 0)
				letters := deadLetters(b, b.disk)
				want(b, "dead letters", len(letters), c.events)
				for _, letter := range letters {
					want(b, "reason", letter.Reason, store.Expired)
					want(b, "error", letter.Delivery.Error, errDown.Error())
				}
			})
		})
	}
}

func TestStoredDeliveryFollowsItsActionThroughEdits(t *testing.T) {
	url := func(text string, r alerting.Rule) alerting.Rule {
		return with(r, func(a *alerting.Action) { a.URL = template.Must(template.URL(text)) })
	}
	unnamed := func(r alerting.Rule) alerting.Rule { r.Name = ""; return r }
	for name, c := range map[string]struct {
		before alerting.Rule
		after  []alerting.Rule
		url    string // empty if it is orphaned
	}{
		"URL and condition of a named rule": {
			url("http://old.example", to("out")),
			[]alerting.Rule{when("n > 5", url("http://new.example", to("out")))}, "http://new.example",
		},
		"a rule put before it": {
			unnamed(url("http://a.example", to("out"))),
			[]alerting.Rule{unnamed(url("http://b.example", to("out"))), unnamed(url("http://a.example", to("out")))}, "http://a.example",
		},
		"a name added": {
			unnamed(url("http://a.example", to("out"))), []alerting.Rule{url("http://a.example", to("out"))}, "http://a.example",
		},
		"URL of an unnamed rule": {
			unnamed(url("http://old.example", to("out"))), []alerting.Rule{unnamed(url("http://new.example", to("out")))}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				out := sinktest.FailOnce(errDown)
				e := b.start(sinks{"out": out}, c.before)
				b.publish(`{"n":1}`)
				pass(moment)
				want(b, "stop", e.stop(), nil)

				for _, r := range c.after {
					r.Send[0].Body = template.Must(template.Text("corrected {{n}}"))
				}
				b.start(sinks{"out": out}, c.after...)
				pass(time.Second)
				want(b, "stored", b.waiting(), 0)
				if c.url == "" {
					want(b, "kept", string(b.onlyDeadLetter(store.Orphaned).Data), `{"n":1}`)
					return
				}
				wantAll(b, "delivered", out.Bodies(), "corrected 1")
				want(b, "URL", out.Delivered()[0].URL, c.url)
				want(b, "idempotency key", out.Delivered()[0].IdempotencyKey, out.Attempts()[0].IdempotencyKey)
			})
		})
	}
}

func TestActionsThatDifferOnlyInBodyAreDistinct(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errDown, errDown, errDown)
		body := func(text string) alerting.Action {
			return alerting.Action{To: "out", Body: template.Must(template.Text(text))}
		}
		b.start(sinks{"out": out}, alerting.Rule{From: "in", Send: []alerting.Action{body("a"), body("b"), body("b")}})
		b.publish(`{}`)
		pass(time.Second)
		keys := map[string]bool{}
		for _, n := range out.Delivered() {
			keys[n.IdempotencyKey] = true
		}
		want(b, "distinct keys", len(keys), 3)
		want(b, "a", strings.Count(strings.Join(out.Bodies(), ""), "a"), 1)
	})
}
