package pulsar

import (
	"context"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/pulsarconn"
	"github.com/tocsin/tocsin/source"
)

// Read implements [source.Source]. If the client has given up on the subscription,
// it says so, and the next call subscribes again.
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	s.mu.Lock()
	link := s.link
	s.mu.Unlock()
	if link == nil {
		return 0, s.endpoint.Describe(errNotOpen)
	}
	for ctx.Err() == nil && len(dst) > 0 {
		if n, err := s.read(ctx, link, dst); n > 0 || err != nil {
			return n, s.endpoint.Describe(err)
		}
	}
	return 0, ctx.Err()
}

// read returns nothing if all that came was handed out before, or the consumer was resized.
func (s *Source) read(ctx context.Context, link *pulsarconn.Link[*subscription], dst []source.Message) (int, error) {
	sub, err := link.Get(ctx)
	if err != nil {
		return 0, err
	}
	m, err := sub.Receive(ctx)
	s.mu.Lock()
	if replaced := sub.replaced; replaced != nil {
		s.mu.Unlock()
		select {
		case <-replaced:
		case <-ctx.Done():
		}
		return 0, nil
	}
	if err != nil {
		s.mu.Unlock()
		if ctx.Err() == nil {
			link.Drop()
		}
		return 0, err
	}
	n, repeats := s.take(sub, m, dst)
	s.mu.Unlock()
	if len(repeats) > 0 {
		err = s.confirm(ctx, sub, repeats, nil)
	}
	return n, err
}

// take puts m and those that wait behind it in dst, but for the repeats of settled messages.
func (s *Source) take(sub *subscription, m pulsar.Message, dst []source.Message) (n int, repeats []pulsar.MessageID) {
	if s.current != sub {
		s.forgetCurrent()
		s.current = sub
	}
	var taken load
	for {
		taken.add(1, len(m.Payload()))
		if handle, settled := s.flights.arrive(m.ID()); handle != 0 {
			dst[n] = convert(m, handle)
			n++
		} else if settled {
			repeats = append(repeats, m.ID())
		}
		if taken.count == len(dst) || len(sub.Chan()) == 0 {
			sub.release(taken)
			return n, repeats
		}
		m = (<-sub.Chan()).Message
	}
}

// forgetCurrent is for a consumer that is lost or closed: what it left unsettled is due again.
func (s *Source) forgetCurrent() {
	if s.current != nil {
		s.current = nil
		s.flights.abandon()
		if isPersistent(s.cfg.Topic) {
			s.flights.expectAgain()
		}
	}
}
