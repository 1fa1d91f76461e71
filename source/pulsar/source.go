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
)

var errNotOpen = errors.New("the source is not open")

// A Source reads one subscription.
type Source struct {
	cfg      Config
	endpoint *pulsarconn.Endpoint
	shadow   bool

	mu      sync.Mutex
	link    *pulsarconn.Link[pulsar.Consumer] // nil until Open
	reading context.Context                   // that of the latest Open
	unwatch func() bool
	leave   *time.Timer
	// consumer is the one that the messages in flight came from, by their handles.
	consumer pulsar.Consumer
	flight   map[uint64]pulsar.MessageID
	handles  uint64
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

// Open subscribes afresh, so that the broker delivers again whatever was not settled.
// Once ctx has ended and the last outcome is in, the source leaves the subscription:
// a replica that stands by must not be handed a share of the messages.
func (s *Source) Open(ctx context.Context, state source.State) error {
	_ = s.Close()
	options := s.options(state)
	link := pulsarconn.NewLink(s.endpoint, state.Log, func(c pulsar.Client) (pulsar.Consumer, error) {
		o := options
		o.MessageChannel = make(chan pulsar.ConsumerMessage, s.cfg.Prefetch) // the default of 10 would make each Read short
		return c.Subscribe(o)
	})
	s.mu.Lock()
	s.link, s.reading = link, ctx
	s.unwatch = context.AfterFunc(ctx, func() { s.stopReading(link) })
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
		ReceiverQueueSize:           s.cfg.Prefetch,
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

func (s *Source) stopReading(link *pulsarconn.Link[pulsar.Consumer]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link == link {
		s.leave = time.AfterFunc(drainLimit, link.Drop)
		s.leaveIfDrained()
	}
}

func (s *Source) leaveIfDrained() {
	if s.link != nil && len(s.flight) == 0 && s.reading.Err() != nil {
		s.link.Drop()
	}
}

// Read implements [source.Source]. If the client has given up on the subscription,
// it says so, and the next call subscribes again.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	s.mu.Lock()
	link := s.link
	s.mu.Unlock()
	if link == nil {
		return 0, s.endpoint.Describe(errNotOpen)
	}
	if err := ctx.Err(); err != nil || len(dst) == 0 {
		return 0, err
	}
	consumer, err := link.Get(ctx)
	if err != nil {
		return 0, s.endpoint.Describe(err)
	}
	m, err := consumer.Receive(ctx)
	if err != nil {
		if ctx.Err() == nil {
			link.Drop()
		}
		return 0, s.endpoint.Describe(err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.consumer != consumer {
		s.consumer, s.flight = consumer, map[uint64]pulsar.MessageID{}
	}
	for n := 1; ; n++ {
		s.handles++
		s.flight[s.handles], dst[n-1] = m.ID(), convert(m, s.handles)
		if n == len(dst) || len(consumer.Chan()) == 0 {
			return n, nil
		}
		m = (<-consumer.Chan()).Message
	}
}

// Ack returns once the broker has confirmed the settled messages. Outcomes of messages
// from an earlier consumer are dropped, as the broker has taken those messages back.
func (s *Source) Ack(ctx context.Context, done []source.Result) error {
	settled, unsettled := make([]pulsar.MessageID, 0, len(done)), []pulsar.MessageID(nil)
	s.mu.Lock()
	consumer := s.consumer
	for _, r := range done {
		switch id, ok := s.flight[r.Handle]; {
		case !ok:
		case r.Err == nil:
			settled = append(settled, id)
		default:
			unsettled = append(unsettled, id)
		}
	}
	s.mu.Unlock()
	if len(settled)+len(unsettled) == 0 {
		return nil
	}

	// The client's calls take no context, and wait for as long as it is reconnecting.
	ctx, cancel := context.WithTimeout(ctx, s.endpoint.Timeout)
	defer cancel()
	confirmed := make(chan error, 1)
	go func() { confirmed <- report(consumer, settled, unsettled) }()
	select {
	case err := <-confirmed:
		if err != nil && !strings.Contains(err.Error(), "consumer state is closed") {
			return s.endpoint.Describe(err)
		}
	case <-ctx.Done():
		return s.endpoint.Describe(fmt.Errorf("acknowledging: %w", ctx.Err()))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range done {
		delete(s.flight, r.Handle)
	}
	s.leaveIfDrained()
	return nil
}

func report(consumer pulsar.Consumer, settled, unsettled []pulsar.MessageID) error {
	if len(settled) > 0 {
		err := consumer.AckIDList(settled)
		if failures, ok := errors.AsType[pulsar.AckError](err); ok {
			for _, cause := range failures {
				return cause // its own text lists every message
			}
		} else if err != nil {
			return err
		}
	}
	for _, id := range unsettled {
		consumer.NackID(id)
	}
	return nil
}

// Close leaves the subscription, which takes back what was not settled.
// It returns within two seconds.
func (s *Source) Close() error {
	s.mu.Lock()
	link := s.link
	if link != nil {
		s.unwatch()
	}
	if s.leave != nil {
		s.leave.Stop()
	}
	s.link, s.consumer, s.flight = nil, nil, nil
	s.mu.Unlock()
	if link != nil {
		link.Close()
	}
	return nil
}
