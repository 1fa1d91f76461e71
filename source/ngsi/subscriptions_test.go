package ngsi_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	ngsireceive "github.com/tocsin/tocsin/internal/ngsi/receive"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/ngsi"
)

// A subscriber runs one engine after another on the same store and listener.
type subscriber struct {
	*testing.T
	provider *ngsitest.Server
	cfg      ngsi.Config
	store    store.Store
	current  atomic.Pointer[ngsi.Source]
	stop     func()
	engine   *alerting.Engine
	events   chan string
}

func subscribeInEachVersion(t *testing.T, test func(*subscriber)) {
	for _, version := range []ngsi.Version{ngsi.V1, ngsi.V2, ngsi.LD} {
		t.Run(string(version), func(t *testing.T) { test(newSubscriber(t, version)) })
	}
}

func newSubscriber(t *testing.T, version ngsi.Version) *subscriber {
	s := &subscriber{T: t, provider: ngsitest.New(t), store: memory.New(), events: make(chan string, 16)}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.current.Load().ServeHTTP(w, r) }))
	t.Cleanup(listener.Close)
	s.cfg = ngsi.Config{NoListener: true, Host: listener.URL + "/ignored", Entities: []ngsi.Entity{{
		Type: "Room", ID: "urn:room:.*", Pattern: true,
		Attributes: []ngsi.Attribute{{Name: "temperature", Type: "int"}},
		Providers:  []ngsi.Provider{s.provider.Endpoint(version)},
	}}}
	return s
}

func (s *subscriber) newSource() *ngsi.Source {
	src, err := ngsi.New(s.cfg)
	if err != nil {
		s.Fatal(err)
	}
	s.current.Store(src)
	return src
}

func (s *subscriber) job(src *ngsi.Source) alerting.Config {
	return alerting.Config{
		Store: s.store, Logger: slog.New(slog.NewTextHandler(s.Output(), nil)),
		Sources: map[string]source.Source{"in": src},
		Sinks: map[string]sink.Sink{"out": sink.Func(func(_ context.Context, n sink.Notification) error {
			s.events <- string(n.Body)
			return nil
		})},
		Rules: []alerting.Rule{{From: "Room", Send: []alerting.Action{{To: "out"}}}},
	}
}

func (s *subscriber) run() *ngsi.Source {
	src := s.newSource()
	engine, err := alerting.New(s.job(src))
	if err != nil {
		s.Fatal(err)
	}
	s.engine = engine
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := engine.Run(ctx); err != nil {
			s.Error(err)
		}
	})
	s.stop = func() { cancel(); running.Wait() }
	s.Cleanup(s.stop)
	s.provider.Await("the source to open", src.Ready)
	return src
}

func owns(src *ngsi.Source, id string) bool {
	return ngsireceive.PartsOf(src).Subscriptions.Owns(id, "")
}

func (s *subscriber) subscription() ngsitest.Subscription {
	s.provider.Await("one subscription", func() bool {
		subs := s.provider.Subscriptions()
		return len(subs) == 1 && owns(s.current.Load(), subs[0].ID)
	})
	return s.provider.Subscriptions()[0]
}

func (s *subscriber) reading(id string) ngsitest.Entity {
	return ngsitest.Entity{
		ID: id, Type: "Room", Service: s.cfg.Entities[0].Providers[0].Service,
		Attributes: ngsitest.Attributes{"temperature": {Value: "21"}},
	}
}

func (s *subscriber) wantEventsOf(ids ...string) {
	s.Helper()
	var got, want []string
	for _, id := range ids {
		want = append(want, `{"id":"`+id+`","temperature":21}`)
	}
	s.provider.Await("the events", func() bool { return len(s.events) >= len(want) })
	for range len(s.events) {
		got = append(got, <-s.events)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.Errorf("events %q, want %q", got, want)
	}
}

func TestASubscriptionByPatternYieldsEveryEntityOfANotification(t *testing.T) {
	subscribeInEachVersion(t, func(s *subscriber) {
		s.run()
		s.subscription()
		s.provider.Publish(s.reading("urn:room:1"), s.reading("urn:room:2"))
		s.wantEventsOf("urn:room:1", "urn:room:2")
	})
}

func TestAProviderOfAnotherServiceIsKnownByItsSubscription(t *testing.T) {
	subscribeInEachVersion(t, func(s *subscriber) {
		s.cfg.Entities[0].Providers[0].Service = "elsewhere"
		src := s.run()
		foreign := s.subscription()
		foreign.ID, foreign.URL = "foreign", strings.Split(foreign.URL, "?")[0]
		if owns(src, foreign.ID) {
			s.Error("owns a subscription that it did not make")
		}
		s.provider.Notify(foreign, s.reading("urn:room:9"))
		s.provider.Publish(s.reading("urn:room:1"))
		s.wantEventsOf("urn:room:1")
	})
}

func TestSubscriptionsOutliveAReloadButNotAShutdown(t *testing.T) {
	subscribeInEachVersion(t, func(s *subscriber) {
		s.run().KeepSubscriptions()
		first := s.subscription()
		s.stop()
		s.run()
		s.provider.Publish(s.reading("urn:room:1"))
		s.wantEventsOf("urn:room:1")
		s.subscription()
		s.stop()
		if left := s.provider.Subscriptions(); len(left) > 0 {
			s.Errorf("left %+v", left)
		}
		s.run()
		if s.subscription().ID == first.ID {
			s.Error("did not subscribe again")
		}
	})
}

func TestASubscriptionOutlivesAPauseAndItsSource(t *testing.T) {
	subscribeInEachVersion(t, func(s *subscriber) {
		src := s.run()
		first := s.subscription()
		for _, change := range []string{"a pause", "a new source"} {
			if change == "a new source" {
				src = s.newSource()
			}
			job := s.job(src)
			job.DrainTimeout = time.Minute
			if err := s.engine.Reload(s.Context(), job); err != nil {
				s.Fatal(err)
			}
			s.provider.Await("the source to open", src.Ready)
			if id := s.subscription().ID; id != first.ID {
				s.Fatalf("after %s the subscription is %s, want %s still", change, id, first.ID)
			}
			s.provider.Publish(s.reading("urn:room:1"))
			s.wantEventsOf("urn:room:1")
		}
		s.stop()
		if left := s.provider.Subscriptions(); len(left) > 0 {
			s.Errorf("left %+v", left)
		}
	})
}

func TestAReloadWithoutProvidersUnsubscribes(t *testing.T) {
	subscribeInEachVersion(t, func(s *subscriber) {
		s.run().KeepSubscriptions()
		sub := s.subscription()
		s.stop()
		s.cfg.Entities[0].Providers = nil
		s.run()
		s.provider.Notify(sub, ngsitest.Entity{ID: "urn:room:1", Type: "Room", Attributes: ngsitest.Attributes{"temperature": {Value: "21"}}})
		s.provider.Await("no subscription", func() bool { return len(s.provider.Subscriptions()) == 0 })
		s.wantEventsOf()
	})
}

func TestAStraySubscriptionDoublesNoEventAndIsEnded(t *testing.T) {
	s := newSubscriber(t, ngsi.V1)
	mend := s.provider.LoseReplies()
	s.run()
	s.provider.Await("a lost reply", func() bool { return len(s.provider.Subscriptions()) > 0 })
	mend()
	s.provider.Await("a second subscription", func() bool { return len(s.provider.Subscriptions()) > 1 })
	s.provider.Publish(s.reading("urn:room:1"))
	s.subscription()
	s.wantEventsOf("urn:room:1")
}

func TestProvidersNeedAHostAndOneReader(t *testing.T) {
	cfg := newSubscriber(t, ngsi.V1).cfg
	if src, err := ngsi.New(cfg); err != nil || !src.Traits().Sole {
		t.Errorf("not Sole, or %v", err)
	}
	for _, cfg.Host = range []string{"", "localhost:8080"} {
		if _, err := ngsi.New(cfg); err == nil || !strings.Contains(err.Error(), "host") {
			t.Errorf("host %q: %v", cfg.Host, err)
		}
	}
	cfg.Entities[0].Providers = nil
	if src, err := ngsi.New(cfg); err != nil || src.Traits().Sole {
		t.Errorf("without providers: Sole, or %v", err)
	}
}
