package alerting_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

var errRefused = sink.Permanent(errors.New("400 Bad Request"))

func (b *bench) replay(opts dead.Options) dead.Tally {
	b.Helper()
	tally, err := dead.Replay(b.Context(), b.disk, dead.Filter{}, opts)
	want(b, "replay", err, nil)
	pass(time.Second + moment)
	return tally
}

func TestReplayWorksMoreThanOnceAndPassesExpiry(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errRefused, errRefused, errDown)
		b.start(sinks{"out": out}, attempts(2, expiring(b, time.Minute, to("out"))))
		b.publish(`{"ts":%d}`, time.Now().Unix())
		pass(time.Hour)
		for range 2 {
			b.onlyDeadLetter(store.Refused)
			want(b, "tally", b.replay(dead.Options{}), dead.Tally{Queued: 1})
		}
		pass(time.Second)
		want(b, "dead letters", len(deadLetters(b, b.disk)), 0)
		want(b, "idempotency key", out.Delivered()[0].IdempotencyKey, out.Attempts()[0].IdempotencyKey)
	})
}

func TestReplayWaitsForAnEngineAndCanRedirect(t *testing.T) {
	inBubble(t, func(b *bench) {
		e := b.start(sinks{"old": sinktest.FailOnce(errRefused)}, to("old"))
		b.publish(`1`)
		pass(moment)
		want(b, "stop", e.stop(), nil)
		b.replay(dead.Options{})

		var first, second sinktest.Recorder
		both := alerting.Rule{Name: "both", From: "in", Send: []alerting.Action{{To: "first"}, {To: "second"}}}
		b.start(sinks{"first": &first, "second": &second}, when("false", both))
		pass(moment)
		b.onlyDeadLetter(store.Orphaned)
		b.replay(dead.Options{To: "bothe"})
		b.onlyDeadLetter(store.Orphaned)
		b.replay(dead.Options{To: "both"})
		wantAll(b, "first", first.Bodies(), "1")
		wantAll(b, "second", second.Bodies(), "1")
	})
}

func TestReplayResumesAtTheStepThatFailed(t *testing.T) {
	inBubble(t, func(b *bench) {
		var picky, other, late sinktest.Recorder
		s, broken := sinks{"picky": &picky, "other": &other, "late": &late}, to("picky")
		broken.When = condition.Func(func(*event.Event) (bool, error) { return false, errors.New("lookup failed") })
		e := b.start(s, broken, to("other"))
		b.publish(`{"n":1}`)
		b.publish(`{"n":2}`)
		b.publish(`torn`)
		b.add(source.Message{Stream: "new", Data: []byte(`3`)})
		pass(moment)
		want(b, "stop", e.stop(), nil)

		added := to("late")
		added.From = "new"
		b.startWith(alerting.Config{Sinks: s, Streams: []alerting.Stream{{Name: "new"}}, Rules: []alerting.Rule{when("n == 2", to("picky")), to("other"), added}})
		want(b, "tally", b.replay(dead.Options{}), dead.Tally{Queued: 4})
		wantAll(b, "the mended rule", picky.Bodies(), `{"n":2}`)
		want(b, "the rule that had worked", len(other.Bodies()), 2)
		wantAll(b, "the new stream", late.Bodies(), `3`)
		want(b, "still unreadable", string(b.onlyDeadLetter(store.Unreadable).Data), "torn")
	})
}

func TestReplaySkipsWhatIsSupersededUnlessForced(t *testing.T) {
	for name, restart := range map[string]bool{"in one run": false, "after a restart": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(b *bench) {
				out := sinktest.Script(errRefused, errRefused)
				e := b.start(sinks{"out": out}, ordered(to("out")))
				b.publish(`{"key":1,"n":1}`)
				b.publish(`{"key":2,"n":1}`)
				if pass(moment); restart {
					want(b, "stop", e.stop(), nil)
					b.start(sinks{"out": out}, ordered(to("out")))
				}
				b.publish(`{"key":1,"n":2}`)
				pass(moment)
				want(b, "tally", b.replay(dead.Options{}), dead.Tally{Queued: 1, Superseded: 1})
				want(b, "forced", b.replay(dead.Options{Force: true}), dead.Tally{Queued: 1})
				wantAll(b, "delivered", out.Bodies(), `{"key":1,"n":2}`, `{"key":2,"n":1}`, `{"key":1,"n":1}`)
			})
		})
	}
}

func TestReplayDoesNotFollowALaterDeliveryThatWasWaiting(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.Script(errRefused, sink.RetryAfter(errDown, time.Minute))
		b.start(sinks{"out": out}, ordered(to("out")))
		b.publish(`{"key":1,"n":1}`)
		b.publish(`{"key":1,"n":2}`)
		pass(moment)
		want(b, "tally", b.replay(dead.Options{}), dead.Tally{Queued: 1})
		pass(time.Hour)
		wantAll(b, "delivered", out.Bodies(), `{"key":1,"n":2}`)
		b.onlyDeadLetter(store.Superseded)
	})
}

func TestLettersOfFailedRulesAreSupersededToo(t *testing.T) {
	failsOnFirst := func(e *event.Event) error {
		if e.ID == "0" {
			return errors.New("failed")
		}
		return nil
	}
	badTemplate, badCondition := ordered(to("out")), ordered(to("out"))
	badTemplate.Send[0].Body = template.Func(func(dst []byte, e *event.Event) ([]byte, error) { return dst, failsOnFirst(e) })
	badCondition.When = condition.Func(func(e *event.Event) (bool, error) { return true, failsOnFirst(e) })
	for _, rule := range []alerting.Rule{badTemplate, badCondition} {
		inBubble(t, func(b *bench) {
			b.start(sinks{"out": new(sinktest.Recorder)}, rule)
			b.publishN(2, `,"key":1`)
			pass(moment)
			want(b, "tally", b.replay(dead.Options{}), dead.Tally{Superseded: 1})
		})
	}
}

func TestMistypedRedirectChangesNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		out := sinktest.FailOnce(errRefused)
		b.start(sinks{"out": out}, to("out"))
		b.publish(`1`)
		pass(moment)
		b.replay(dead.Options{To: "typo"})
		b.replay(dead.Options{})
		wantAll(b, "delivered", out.Bodies(), "1")
	})
}
