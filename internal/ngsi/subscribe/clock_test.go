package subscribe

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/source"
)

func TestAFailureIsRetriedWithinSeconds(t *testing.T) {
	simulate(t, quirks{down: true}, func(w *world) {
		w.start(simulated())
		w.pass(10 * time.Minute)
		w.set(quirks{})
		w.pass(5 * time.Second)
		w.wantLive("s1")
		if len(w.requests) > 250 {
			w.Errorf("made %d requests in ten minutes", len(w.requests))
		}
	})
}

func TestRenewalKeepsWithinTheDurationGranted(t *testing.T) {
	simulate(t, quirks{grant: 10 * time.Second}, func(w *world) {
		m := w.start(simulated())
		for range 300 {
			w.pass(time.Second)
			w.wantOneEvent(m, 21)
		}
		w.wantLive("s1")
	})
}

func TestNotificationsDuringRenewalAreNeitherRejectedNorDoubled(t *testing.T) {
	slow := func() { time.Sleep(2 * time.Second) }
	simulate(t, quirks{grant: time.Minute, cannotRenew: true, beforeReply: slow}, func(w *world) {
		m := w.start(simulated())
		overlaps := 0
		for i := range uint64(1200) {
			w.pass(250*time.Millisecond + time.Microsecond)
			overlaps += len(w.live()) - 1
			w.wantOneEvent(m, i/3) // readings that really repeat must all count
		}
		if overlaps == 0 {
			w.Error("two subscriptions were never alive at once")
		}
		w.wantLive("s7")
	})
}

func TestALateNotificationOfAReplacedSubscriptionCounts(t *testing.T) {
	simulate(t, quirks{grant: time.Minute, cannotRenew: true}, func(w *world) {
		m := w.start(simulated())
		w.pass(46 * time.Second)
		w.wantLive("s2")
		for _, want := range []Verdict{Accept, Unknown} {
			if got := m.Admit("s1", "", func() uint64 { return 1 }); got != want {
				w.Errorf("verdict %d, want %d", got, want)
			}
			w.pass(settling)
		}
	})
}

func TestANotificationBeforeTheSubscribeReplyIsAccepted(t *testing.T) {
	simulate(t, quirks{beforeReply: func() { time.Sleep(time.Second) }}, func(w *world) {
		m := w.start(simulated())
		w.wantOneEvent(m, 1)
		if m.Owns("other", "") || m.Admit("other", "", nil) != Unknown {
			w.Error("took a notification that has neither the key nor a known id")
		}
		w.pass(time.Minute)
		w.wantLive("s1")
		if !m.Owns("s1", "") {
			w.Error("does not know its own id")
		}
	})
}

func TestAForgottenSubscriptionIsMadeAgain(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		m := w.start(simulated())
		w.forget()
		w.pass(checkEvery)
		w.wantLive("s2")
		w.wantOneEvent(m, 1)
	})
}

func TestAProviderThatUsesItsIDsAgainLeavesNoWantOut(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		floors := simulated()
		floors.Entity.Type = "Floor"
		abandon(w.start(simulated()))
		w.forget()
		w.made = 0
		m := New(Config{Wants: []Want{floors, simulated()}, Transport: w})
		if err := m.Load(w.Context(), w.state); err != nil {
			w.Fatal(err)
		}
		for _, s := range m.slots { // the floors get the id that the rooms had
			m.keepAlive(w.Context(), s)
		}
		w.wantLive("s1", "s2")
	})
}

func TestAfterACrashNoOldSubscriptionNotifiesBesideANewOne(t *testing.T) {
	for want, q := range map[string]quirks{"s1": {}, "s2": {cannotRenew: true}} {
		simulate(t, q, func(w *world) {
			abandon(w.start(simulated()))
			m := w.start(simulated())
			w.wantLive(want)
			w.wantOneEvent(m, 1)
		})
	}
}

func TestACrashBeforeTheReplyLeavesAStrayThatEndsWhenItNotifies(t *testing.T) {
	for _, quiet := range []time.Duration{0, 10 * time.Minute} {
		simulate(t, quirks{loseReplies: true}, func(w *world) {
			abandon(w.start(simulated()))
			w.set(quirks{})
			m := w.start(simulated())
			w.pass(quiet)
			w.wantLive("s1", "s2")
			w.wantOneEvent(m, 1)
			w.wantLive("s2")
		})
	}
}

func TestASubscriptionMadeTooLateToBeSavedIsNotHandedOn(t *testing.T) {
	simulate(t, quirks{beforeReply: func() { time.Sleep(lastWord / 2) }}, func(w *world) {
		m := w.start(simulated())
		w.wantLive("s1")
		m.Keep()
		m.Close()
		w.wantLive()
	})
}

func TestASubscriptionWhoseReplyWasLostIsAdopted(t *testing.T) {
	simulate(t, quirks{loseReplies: true}, func(w *world) {
		m := w.start(simulated())
		w.set(quirks{})
		w.wantOneEvent(m, 1)
		w.pass(2 * time.Hour)
		w.wantLive("s1")
	})
}

func TestAStrayOfAnEarlierConfigurationIsEndedAndThenForgotten(t *testing.T) {
	simulate(t, quirks{loseReplies: true}, func(w *world) {
		abandon(w.start(simulated()))
		w.set(quirks{})
		if w.publish(w.start(), 1) != 0 {
			w.Error("it made an event")
		}
		w.wantLive()
		w.pass(time.Hour + checkEvery)
		if got := saved(w.T, w.state); got != `{"version":1}` {
			w.Errorf("still keeps %s", got)
		}
	})
}

func TestAnUnknownNotificationCausesNoRequest(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		m := w.start(simulated())
		key := w.live()["s1"].reference
		for _, n := range [][2]string{{"s9", ""}, {"s1", "tocsin=wrong"}, {"", ""}, {"", key}, {"..", key}} {
			if m.Admit(n[0], n[1], nil) != Unknown {
				w.Errorf("took %q", n)
			}
		}
		w.pass(time.Second)
		if len(w.requests) != 1 {
			w.Errorf("requests: %q", w.requests)
		}
	})
}

func TestTheStartAfterACleanShutdownSubscribesAtOnce(t *testing.T) {
	for _, q := range []quirks{{}, {cannotRenew: true}} {
		simulate(t, q, func(w *world) {
			w.start(simulated()).Close()
			w.wantLive()
			w.start(simulated())
			w.wantLive("s2")
		})
	}
}

func TestShutdownAwaitsAReplyThatIsOnItsWay(t *testing.T) {
	simulate(t, quirks{beforeReply: func() { time.Sleep(lastWord / 2) }}, func(w *world) {
		w.start(simulated()).Close()
		w.wantLive()
	})
}

func TestAProviderThatHangsHoldsShutdownOnlyBriefly(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		m := w.start(simulated())
		w.set(quirks{hangs: true})
		began := time.Now()
		m.Close()
		if took := time.Since(began); took != closeTimeout {
			w.Errorf("took %v", took)
		}
	})
}

func TestDeletingTheConfigurationEndsSubscriptionsAndRenewal(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		w.state.Leased = true
		m := w.start(simulated())
		m.Close()
		if err := m.Unsubscribe(w.Context()); err != nil {
			w.Fatal(err)
		}
		w.pass(2 * time.Hour)
		if want := []string{"provider.test subscribeContext", "provider.test unsubscribeContext"}; !slices.Equal(w.requests, want) {
			w.Errorf("requests: %q", w.requests)
		}
	})
}

func TestSubscriptionsPassWithTheLease(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		w.state.Leased = true
		first := w.start(simulated())
		first.halt()
		second := w.start(simulated())
		first.Close()
		w.wantLive("s1")
		w.wantOneEvent(second, 1)
	})
}

func TestUnsubscribingIsRetriedUntilTheProviderReturns(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		abandon(w.start(simulated()))
		w.set(quirks{down: true})
		abandon(w.start())
		w.start()
		w.pass(time.Minute)
		w.set(quirks{})
		w.pass(5 * time.Second)
		w.wantLive()
	})
}

func TestAProviderNamedTwiceGetsOneSubscription(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		again := simulated()
		again.Provider.URL += "/"
		w.start(simulated(), again)
		w.wantLive("s1")
	})
}

type readOnly struct{ source.Position }

func (readOnly) Save(context.Context, []byte) error { return errors.New("the lease is lost") }

func TestNothingIsAskedForUntilItsKeyIsSaved(t *testing.T) {
	simulate(t, quirks{}, func(w *world) {
		w.state.Position = readOnly{w.state.Position}
		w.start(simulated())
		w.pass(time.Minute)
		w.wantLive()
	})
}

func TestFormatOneIsStillRead(t *testing.T) {
	fixture, err := os.ReadFile("testdata/position-1.json")
	if err != nil {
		t.Fatal(err)
	}
	simulate(t, quirks{}, func(w *world) {
		for _, id := range []string{"kept", "doubled", "retired"} {
			w.held[id] = held{"?tocsin=AAAAAAAAAAAAAAAAAAAAAAAAAA", time.Now().Add(time.Hour)}
		}
		if err := w.state.Position.Save(w.Context(), fixture); err != nil {
			w.Fatal(err)
		}
		m := w.start(simulated())
		w.wantLive("kept")
		w.wantOneEvent(m, 1)
		if !slices.Contains(w.requests, "former.test unsubscribeContext") {
			w.Errorf("requests: %q", w.requests)
		}
	})
}

func TestAPositionThatCannotBeReadStopsTheEngine(t *testing.T) {
	for text, want := range map[string]string{`{"version":2,"subscriptions":7}`: "format 2", `{"vers`: "unreadable"} {
		simulate(t, quirks{}, func(w *world) {
			_ = w.state.Position.Save(w.Context(), []byte(text))
			if err := New(Config{}).Load(w.Context(), w.state); !source.IsFatal(err) || !strings.Contains(err.Error(), want) {
				w.Errorf("%s: %v", text, err)
			}
		})
	}
}

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"PT1H": time.Hour, "P1M": 28 * day, "PT1M": time.Minute, "P1DT1.5S": day + 1500*time.Millisecond,
		"P2W": 14 * day, "P99999999999999999999Y": 365 * day, "PT0.001S": time.Second,
		"": 0, "P": 0, "PT0S": 0, "1h": 0, "PT-1H": 0,
	} {
		if got := parseDuration(text); got != want {
			t.Errorf("%q is %v, want %v", text, got, want)
		}
	}
}

func BenchmarkAdmit(b *testing.B) {
	const key = "AAAAAAAAAAAAAAAAAAAAAAAAAA"
	m := &Manager{slots: []*slot{{record: record{Key: key, Want: "rooms", ID: "s1"}}}}
	b.ReportAllocs()
	for b.Loop() {
		if m.Admit("s1", keyParameter+key, nil) != Accept {
			b.Fatal("refused")
		}
	}
}
