// Package sinktest checks a driver against the contract of [sink.Sink], and
// offers a [Recorder] to stand in for one.
package sinktest

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/conformance"
	"github.com/tocsin/tocsin/sink"
)

// A Fixture is one empty destination, and the ways to send to it and look into it.
type Fixture struct {
	// Open returns a sink that sends to the destination. The suite closes it if it can.
	Open func() (sink.Sink, error)
	// Received returns the bodies that the destination has accepted, in any order.
	// Each that the suite sends is a JSON object with one string, "text".
	Received func() ([][]byte, error)

	// Break, if not nil, makes the destination fail in a way that may pass, until mend is called.
	Break func() (mend func())
	// Stall, if not nil, makes the destination stop answering until resume is called.
	Stall func() (resume func())
	// Background names functions, as a stack trace does, whose goroutines a client
	// library leaves running after it is closed.
	Background []string
}

// Run runs the suite, with a new fixture for each subtest. It looks for leaked
// goroutines, so no other test may run in parallel with it.
func Run(t *testing.T, newFixture func(t *testing.T) Fixture) {
	t.Helper()
	for _, c := range []struct {
		name string
		test func(*session)
	}{
		{"DeliversBeforeItReturns", deliversBeforeItReturns},
		{"TakesConcurrentCalls", takesConcurrentCalls},
		{"OutlivesAnEndedContext", outlivesAnEndedContext},
		{"StopsABlockedSend", stopsABlockedSend},
		{"RecoversFromAFailure", recoversFromAFailure},
		{"PreviewsWithoutSending", previewsWithoutSending},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &session{t: t}
			s.ctx = conformance.Start(t, &s.Background)
			s.Fixture = newFixture(t)
			var err error
			if s.sink, err = s.Open(); err != nil {
				t.Fatalf("Fixture.Open: %v", err)
			}
			defer conformance.Close(t, s.sink)
			c.test(s)
		})
	}
}

const pause = 50 * time.Millisecond

func deliversBeforeItReturns(s *session) {
	for number := range 3 {
		s.deliver(number)
		s.expect(number + 1)
	}
}

func takesConcurrentCalls(s *session) {
	const senders, each = 16, 8
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for i := range each {
				s.deliver(sender*each + i)
			}
		})
	}
	wg.Wait()
	s.expect(senders * each)
}

func outlivesAnEndedContext(s *session) {
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	if err := s.send(ctx, 0); err == nil {
		s.expect(1)
	} else {
		s.expectRetryable(err)
	}
	s.deliver(1)
	s.expectAmong(1)
}

func stopsABlockedSend(s *session) {
	if s.Stall == nil {
		s.t.Skip("the fixture has no Stall")
	}
	defer s.Stall()()
	ctx, cancel := context.WithCancel(s.ctx)
	ended := make(chan error, 1)
	go func() { ended <- s.send(ctx, 0) }()
	time.Sleep(pause)
	cancel()
	select {
	case err := <-ended:
		s.expectRetryable(err)
	case <-time.After(conformance.Promptly):
		s.t.Errorf("Send was still waiting %v after its context ended", conformance.Promptly)
	}
}

func recoversFromAFailure(s *session) {
	if s.Break == nil {
		s.t.Skip("the fixture has no Break")
	}
	mend := s.Break()
	s.expectRetryable(s.send(s.ctx, 0))
	mend()
	for err := s.send(s.ctx, 0); err != nil; err = s.send(s.ctx, 0) {
		if sink.IsPermanent(err) || s.ctx.Err() != nil {
			s.t.Fatalf("Send, after the destination was mended: %v", err)
		}
		time.Sleep(pause)
	}
	s.expectAmong(0)
}

func previewsWithoutSending(s *session) {
	previewer, ok := s.sink.(sink.Previewer)
	if !ok {
		s.t.Skip("the sink is not a Previewer")
	}
	n := notification(0)
	if _, err := previewer.Preview(n); err != nil {
		s.t.Errorf("Preview: %v", err)
	}
	s.expectUnchanged(n, 0)
	s.expect(0)
}

// A session drives one fixture as the engine would.
type session struct {
	Fixture
	t    *testing.T
	ctx  context.Context
	sink sink.Sink
}

func notification(number int) sink.Notification {
	return sink.Notification{
		IdempotencyKey: fmt.Sprintf("%032x", number),
		Rule:           "sinktest",
		Headers:        event.Fields{{Name: "X-Suite", Value: "sinktest"}},
		Body:           conformance.Payload(number),
		ContentType:    "application/json",
	}
}

func (s *session) send(ctx context.Context, number int) error {
	n := notification(number)
	err := s.sink.Send(ctx, n)
	s.expectUnchanged(n, number)
	return err
}

func (s *session) deliver(number int) {
	s.t.Helper()
	if err := s.send(s.ctx, number); err != nil {
		s.t.Errorf("Send: %v", err)
	}
}

func (s *session) expectUnchanged(n sink.Notification, number int) {
	if want := notification(number); !reflect.DeepEqual(n, want) {
		s.t.Errorf("the sink changed its notification to %+v, from %+v", n, want)
	}
}

func (s *session) expectRetryable(err error) {
	s.t.Helper()
	if err == nil || sink.IsPermanent(err) {
		s.t.Errorf("Send returned %v, want an error that is not permanent", err)
	}
}

// received returns the destination's texts, sorted.
func (s *session) received() []string {
	s.t.Helper()
	bodies, err := s.Received()
	if err != nil {
		s.t.Fatalf("Fixture.Received: %v", err)
	}
	var texts []string
	for _, body := range bodies {
		texts = append(texts, conformance.TextOf(s.t, body))
	}
	slices.Sort(texts)
	return texts
}

// expect checks that the destination has the first n notifications, once each.
func (s *session) expect(n int) {
	s.t.Helper()
	var want []string
	for number := range n {
		want = append(want, conformance.Text(number))
	}
	if got := s.received(); !slices.Equal(got, want) {
		s.t.Errorf("the destination has %q, want %q", got, want)
	}
}

func (s *session) expectAmong(number int) {
	s.t.Helper()
	if got := s.received(); !slices.Contains(got, conformance.Text(number)) {
		s.t.Errorf("the destination has %q, want %q among them", got, conformance.Text(number))
	}
}
