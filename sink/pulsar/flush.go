package pulsar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/pulsarconn"
	"github.com/tocsin/tocsin/sink"
)

// flush outlasts its callers' contexts: nothing more is sent until every message has
// its receipt or the producer is given up, which is what keeps each key in order.
func (s *Sink) flush(_ context.Context, messages []*pulsar.ProducerMessage, errs []error) error {
	s.attempt(messages, errs)
	var outage error
	for i := range errs {
		// It may have been its batch that was too large, or another's.
		if len(messages) > 1 && (isTooLarge(errs[i]) || errors.Is(errs[i], errStranded)) {
			if errs[i] = outage; outage == nil {
				s.attempt(messages[i:i+1], errs[i:i+1])
			}
			if isFailure(errs[i]) {
				outage = errs[i]
			}
		}
		if isTooLarge(errs[i]) {
			errs[i] = sink.Permanent(fmt.Errorf("a body of %d bytes, with its headers, is more than the broker takes", len(messages[i].Payload)))
		}
	}
	return nil
}

// attempt sets each of errs, and gives up a producer that has failed.
func (s *Sink) attempt(messages []*pulsar.ProducerMessage, errs []error) {
	timeout := s.endpoint.Timeout
	ctx, cancel := context.WithTimeoutCause(s.alive, timeout, fmt.Errorf("no answer from the broker in %v", timeout))
	defer cancel()
	producer, err := s.link.Get(ctx)
	if err != nil {
		for i := range errs {
			errs[i] = err
		}
		return
	}
	if publish(ctx, producer, messages, errs); slices.ContainsFunc(errs, isFailure) {
		s.link.Drop()
	}
}

func isFailure(err error) bool { return err != nil && !isTooLarge(err) }

// isTooLarge goes by the text, since one of the client's two errors for it is internal.
func isTooLarge(err error) bool {
	return err != nil && strings.Contains(err.Error(), "exceeds MaxMessageSize")
}

type receipt struct {
	index int
	err   error
}

var (
	errNoReceipt = errors.New("no receipt")
	// After a batch that is too large, the client discards those of other keys, and tells nobody.
	errStranded = errors.New("the client discarded the message")
)

// publish sets each of errs, to nil only on a receipt.
func publish(ctx context.Context, producer pulsar.Producer, messages []*pulsar.ProducerMessage, errs []error) {
	for i := range errs {
		errs[i] = errNoReceipt
	}
	receipts := make(chan receipt, len(messages))
	flushed := false
	err := pulsarconn.Guard(func() error {
		for i, m := range messages {
			producer.SendAsync(ctx, m, func(_ pulsar.MessageID, _ *pulsar.ProducerMessage, err error) {
				receipts <- receipt{i, err}
			})
		}
		// Once this succeeds, all that was sent has been answered. The receipts tell how.
		flushed = producer.FlushWithCtx(ctx) == nil
		return nil
	})
	for waiting := len(messages); waiting > 0 && err == nil; waiting-- {
		select {
		case r := <-receipts:
			if errs[r.index] = r.err; flushed && isTooLarge(r.err) {
				err = errStranded
			}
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
