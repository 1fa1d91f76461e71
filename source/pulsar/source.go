// Package pulsar reads events from a subscription to an Apache Pulsar topic.
//
// A message is acknowledged once it is settled. One that is not comes again, under
// the same ID.
package pulsar

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/pulsarconn"
	"github.com/tocsin/tocsin/source"
)

const (
	defaultPrefetch = 1000
	// drainLimit is how long a source that has stopped reading keeps its place in the
	// subscription for the sake of outcomes that have yet to come.
	drainLimit = 30 * time.Second
	// resumeLimit is how long it then waits to be opened again, in a reload.
	resumeLimit = 5 * time.Second
)

var errNotOpen = errors.New("the source is not open")

// A Source reads one subscription.
type Source struct {
	cfg      Config
	endpoint *pulsarconn.Endpoint
	shadow   bool

	acking sync.Mutex // keeps a consumer from being resized under an Ack

	mu      sync.Mutex
	link    *pulsarconn.Link[*subscription] // nil until Open
	kind    pulsar.SubscriptionType         // that of link
	reading context.Context                 // that of the latest Open
	unwatch func() bool
	leave   *time.Timer
	refused bool // a message has come back unsettled since reading ended
	window  int  // of the next consumer, if not the widest
	// latest is the newest consumer, and current the one that was last read.
	latest, current *subscription
	flights         flights
}

// New checks cfg. It does not connect.
func New(cfg Config) (*Source, error) {
	endpoint, err := pulsarconn.New(pulsarconn.Config{URL: cfg.URL, Topic: cfg.Topic, Token: cfg.Token, TLS: cfg.TLS, Timeout: cfg.Timeout})
	if err = errors.Join(err, check.Struct(cfg)); err != nil {
		return nil, fmt.Errorf("pulsar source: %w", err)
	}
	cfg.RedeliverAfter = cmp.Or(cfg.RedeliverAfter, time.Second)
	cfg.Prefetch = cmp.Or(cfg.Prefetch, defaultPrefetch)
	return &Source{cfg: cfg, endpoint: endpoint}, nil
}

// Traits implements [source.Describer].
func (s *Source) Traits() source.Traits {
	return source.Traits{Sole: s.cfg.Type == Exclusive && !s.shadow}
}

// Shadow implements [source.Shadower]. The shadow sees what is published after it
// opens, through a subscription of its own that the broker does not keep.
func (s *Source) Shadow() source.Source {
	cfg := s.cfg
	cfg.Subscription += "-tocsin-shadow-" + rand.Text()
	cfg.Type, cfg.Start = Exclusive, startLatest
	return &Source{cfg: cfg, endpoint: s.endpoint, shadow: true}
}

// Open subscribes afresh, so that the broker delivers again whatever was not settled,
// unless a reload has left nothing unsettled. Once ctx has ended and the last outcome is
// in, the source leaves the subscription: a replica that stands by must not be handed a
// share of the messages.
func (s *Source) Open(ctx context.Context, state source.State) error {
	options := s.options(state)
	s.mu.Lock()
	link := s.link
	resumes := link != nil && source.Resuming(s.reading)
	keeps := resumes && s.kind == options.Type && len(s.flights.byHandle) == 0 && !s.refused
	s.stopWatching()
	s.mu.Unlock()
	if !keeps {
		_ = s.Close()
		link = pulsarconn.NewLink(s.endpoint, state.Log, func(c pulsar.Client) (*subscription, error) { return s.subscribe(c, options) })
	}
	s.mu.Lock()
	if !resumes && s.reading != ctx { // the same context is another try
		s.flights.reset()
	}
	s.link, s.kind, s.reading, s.refused = link, options.Type, ctx, false
	s.stopWatching() // the last context may have been noticed only now
	s.unwatch = context.AfterFunc(ctx, func() { s.stopReading(ctx) })
	s.mu.Unlock()
	_, err := link.Get(ctx)
	if err != nil && options.Type == pulsar.Exclusive && strings.Contains(err.Error(), "ConsumerBusy") {
		err = fmt.Errorf("subscription %q needs a single reader and has another; replicas take turns if they share a store (--store): %w", s.cfg.Subscription, err)
	}
	return s.endpoint.Describe(err)
}

func (s *Source) options(state source.State) pulsar.ConsumerOptions {
	o := pulsar.ConsumerOptions{
		Topic:                       s.cfg.Topic,
		SubscriptionName:            s.cfg.Subscription,
		Name:                        state.Instance,
		Type:                        s.cfg.subscriptionType(state),
		SubscriptionInitialPosition: pulsar.SubscriptionPositionEarliest,
		NackRedeliveryDelay:         s.cfg.RedeliverAfter,
		AckWithResponse:             true,
		BackOffPolicyFunc:           pulsarconn.Backoff,
	}
	if s.cfg.Start == startLatest {
		o.SubscriptionInitialPosition = pulsar.SubscriptionPositionLatest
	}
	if s.shadow {
		o.SubscriptionMode = pulsar.NonDurable
	}
	return o
}

func (s *Source) subscribe(c pulsar.Client, o pulsar.ConsumerOptions) (*subscription, error) {
	partitions, err := c.TopicPartitions(o.Topic)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	sub := &subscription{ready: make(chan struct{}), window: cmp.Or(s.window, s.cfg.Prefetch), widest: s.cfg.Prefetch, queues: len(partitions) + 1}
	s.mu.Unlock()
	defer close(sub.ready)
	if !s.shadow && isPersistent(o.Topic) { // otherwise the broker would not keep what is given back
		sub.resize = s.resize
	}
	o.ReceiverQueueSize, o.Interceptors = sub.window, pulsar.ConsumerInterceptors{sub}
	o.MessageChannel = make(chan pulsar.ConsumerMessage, sub.window) // the default of 10 would make each Read short
	consumer, err := c.Subscribe(o)
	if err == nil {
		s.mu.Lock()
		sub.Consumer, s.latest = consumer, sub
		s.mu.Unlock()
	}
	return sub, err
}

// resize replaces sub by a consumer with another window. The messages in flight stay so.
func (s *Source) resize(sub *subscription, window int) {
	if <-sub.ready; sub.Consumer == nil {
		return
	}
	s.mu.Lock()
	link := s.link
	if link == nil || s.latest != sub {
		s.mu.Unlock()
		return
	}
	s.window, sub.replaced = window, make(chan struct{})
	s.mu.Unlock()
	go sub.discard()

	s.acking.Lock()
	s.mu.Lock()
	if s.current == sub {
		s.current = nil
		s.flights.expectAgain()
	}
	link.Drop()
	reading := s.reading
	s.mu.Unlock()
	s.acking.Unlock()
	close(sub.replaced)
	if reading.Err() == nil {
		_, _ = link.Get(reading) // to keep its place; Read reports a failure
	}
}

func (s *Source) stopReading(reading context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && s.reading == reading {
		s.leave = time.AfterFunc(drainLimit, s.link.Drop)
		s.leaveIfDrained()
	}
}

func (s *Source) leaveIfDrained() {
	switch {
	case s.leave == nil || len(s.flights.byHandle) > 0:
	case source.Resuming(s.reading):
		s.leave.Reset(resumeLimit)
	default:
		s.link.Drop()
	}
}

func (s *Source) stopWatching() {
	if s.unwatch != nil {
		s.unwatch()
	}
	if s.leave != nil {
		s.leave.Stop()
	}
	s.unwatch, s.leave = nil, nil
}

// Close leaves the subscription, which takes back what was not settled.
// It returns within two seconds.
func (s *Source) Close() error {
	s.mu.Lock()
	link := s.link
	s.stopWatching()
	s.flights.abandon()
	s.forgetCurrent()
	s.link, s.latest = nil, nil
	s.mu.Unlock()
	if link != nil {
		link.Close()
	}
	return nil
}
