package pulsar

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/source"
)

// Ack returns once the broker has confirmed the settled messages. Outcomes of messages
// from a consumer that was lost are dropped, as the broker has taken those messages back.
func (s *Source) Ack(ctx context.Context, done []source.Result) error {
	s.acking.Lock()
	defer s.acking.Unlock()
	s.mu.Lock()
	sub := s.current
	settled, unsettled := s.flights.sort(done)
	s.mu.Unlock()
	if sub != nil && len(settled)+len(unsettled) > 0 {
		if err := s.confirm(ctx, sub, settled, unsettled); err != nil {
			return s.endpoint.Describe(err)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.flights.land(done)
	s.refused = s.refused || len(unsettled) > 0 && s.reading.Err() != nil
	s.leaveIfDrained()
	return nil
}

func (s *Source) confirm(ctx context.Context, consumer pulsar.Consumer, settled, unsettled []pulsar.MessageID) error {
	// The client's calls take no context, and wait for as long as it is reconnecting.
	ctx, cancel := context.WithTimeout(ctx, s.endpoint.Timeout)
	defer cancel()
	confirmed := make(chan error, 1)
	go func() { confirmed <- report(consumer, settled, unsettled) }()
	select {
	case err := <-confirmed:
		if err != nil && !strings.Contains(err.Error(), "consumer state is closed") {
			return err
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("acknowledging: %w", ctx.Err())
	}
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
