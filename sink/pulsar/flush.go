package pulsar

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/pulsarconn"
	"github.com/tocsin/tocsin/sink"
)

// flush outlasts its callers' contexts: nothing more is sent until every message has
// its receipt or the producer is given up, which is what keeps each key in order.
func (s *Sink) flush(_ context.Context, messages []*pulsar.ProducerMessage, errs []error) error {
	timeout := s.endpoint.Timeout
	ctx, cancel := context.WithTimeoutCause(s.alive, timeout, fmt.Errorf("no answer from the broker in %v", timeout))
	defer cancel()
	producer, err := s.link.Get(ctx)
	if err != nil {
		return err
	}
	publish(ctx, producer, messages, errs)
	broken := false
	for i := range errs {
		if isTooLarge(errs[i]) && len(messages) > 1 {
			publish(ctx, producer, messages[i:i+1], errs[i:i+1]) // it may have been its batch that was
		}
		if isTooLarge(errs[i]) {
			errs[i] = sink.Permanent(fmt.Errorf("a body of %d bytes, with its headers, is more than the broker takes", len(messages[i].Payload)))
		} else if errs[i] != nil {
			broken = true
		}
	}
	if broken {
		s.link.Drop()
	}
	return nil
}

// isTooLarge goes by the text, since one of the client's two errors for it is internal.
func isTooLarge(err error) bool {
	return err != nil && strings.Contains(err.Error(), "exceeds MaxMessageSize")
}

type receipt struct {
	index int
	err   error
}

var errNoReceipt = errors.New("no receipt")

// publish sets each of errs, to nil only on a receipt.
func publish(ctx context.Context, producer pulsar.Producer, messages []*pulsar.ProducerMessage, errs []error) {
	for i := range errs {
		errs[i] = errNoReceipt
	}
	receipts := make(chan receipt, len(messages))
	err := pulsarconn.Guard(func() error {
		for i, m := range messages {
			producer.SendAsync(ctx, m, func(_ pulsar.MessageID, _ *pulsar.ProducerMessage, err error) {
				receipts <- receipt{i, err}
			})
		}
		// This only spares the wait for the client's timer. The receipts tell the outcome.
		_ = producer.FlushWithCtx(ctx)
		return nil
	})
	for waiting := len(messages); waiting > 0 && err == nil; waiting-- {
		select {
		case r := <-receipts:
			errs[r.index] = r.err
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	for len(receipts) > 0 {
		r := <-receipts
		errs[r.index] = r.err
	}
	for i := range errs {
		if errors.Is(errs[i], errNoReceipt) {
			errs[i] = fmt.Errorf("%w: %w", errNoReceipt, err)
		}
	}
}
