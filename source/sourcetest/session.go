package sourcetest

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/internal/conformance"
	"github.com/tocsin/tocsin/source"
)

// A session drives one fixture as the engine would.
type session struct {
	Fixture
	t      *testing.T
	ctx    context.Context
	state  source.State
	source source.Source
	// outcomes has what Publish returned, by the message's number.
	outcomes []chan error
}

// start opens a source with n messages waiting.
func (s *session) start(n int) {
	s.t.Helper()
	if s.Finite {
		s.publish(n)
		s.open()
	} else {
		s.open()
		s.publish(n)
	}
}

func (s *session) open() {
	s.t.Helper()
	src, err := s.Open()
	if err != nil {
		s.t.Fatalf("Fixture.Open: %v", err)
	}
	s.source = src
	if opener, ok := src.(source.Opener); ok {
		if err := opener.Open(s.ctx, s.state); err != nil {
			s.t.Fatalf("Open: %v", err)
		}
	}
}

func (s *session) close() {
	s.t.Helper()
	conformance.Close(s.t, s.source)
	s.source = nil
}

func (s *session) restart() {
	s.t.Helper()
	s.close()
	s.open()
}

func (s *session) interactive() bool {
	describer, ok := s.source.(source.Describer)
	return ok && describer.Traits().Interactive
}

func (s *session) publish(n int) {
	s.t.Helper()
	for range n {
		data := conformance.Payload(len(s.outcomes))
		outcome := make(chan error, 1)
		s.outcomes = append(s.outcomes, outcome)
		if s.interactive() {
			go func() { outcome <- s.Publish(s.ctx, data) }()
		} else if err := s.Publish(s.ctx, data); err != nil {
			s.t.Fatalf("Fixture.Publish: %v", err)
		}
	}
}

// read returns the next n messages, asking for only a few at a time.
func (s *session) read(n int) []source.Message {
	s.t.Helper()
	var messages []source.Message
	room := make([]source.Message, 4)
	for len(messages) < n {
		dst := room[:min(len(room), n-len(messages))]
		got, err := s.source.Read(s.ctx, dst)
		if got > len(dst) || got == 0 && err == nil {
			s.t.Fatalf("Read returned %d and no error, given room for %d", got, len(dst))
		}
		messages = append(messages, dst[:got]...)
		if err != nil && (!errors.Is(err, io.EOF) || len(messages) < n) {
			s.t.Fatalf("Read, after %d of %d messages: %v", len(messages), n, err)
		}
	}
	return messages
}

func (s *session) ack(messages []source.Message, outcome error) {
	s.t.Helper()
	done := make([]source.Result, len(messages))
	for i, m := range messages {
		done[i] = source.Result{Message: m, Err: outcome}
	}
	if err := s.source.Ack(s.ctx, done); err != nil {
		s.t.Fatalf("Ack: %v", err)
	}
	clear(done) // the driver must not have kept it
}

// number says which of the published events m holds.
func (s *session) number(m source.Message) int {
	s.t.Helper()
	if m.Err != nil {
		s.t.Fatalf("message %q is unreadable: %v", m.Data, m.Err)
	}
	text := conformance.TextOf(s.t, m.Data)
	for number := range s.outcomes {
		if text == conformance.Text(number) {
			return number
		}
	}
	s.t.Fatalf("got %s, which was not published", m.Data)
	return 0
}

// expect checks that messages are the events from first up to end, in any order, under distinct IDs.
func (s *session) expect(messages []source.Message, first, end int) {
	s.t.Helper()
	var got, want []int
	ids := map[string]bool{}
	for _, m := range messages {
		if m.ID != "" && ids[m.ID] {
			s.t.Errorf("two messages have the ID %q", m.ID)
		}
		got, ids[m.ID] = append(got, s.number(m)), true
	}
	for number := first; number < end; number++ {
		want = append(want, number)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("read the events %v, want %v", got, want)
	}
}

// expectOutcomes checks what the senders to an interactive source were told.
func (s *session) expectOutcomes(messages []source.Message, settled bool) {
	s.t.Helper()
	if s.source != nil && !s.interactive() {
		return
	}
	for _, m := range messages {
		select {
		case err := <-s.outcomes[s.number(m)]:
			if (err == nil) != settled || s.ctx.Err() != nil {
				s.t.Errorf("the sender of %s got %v, but settled is %v", m.Data, err, settled)
			}
		case <-s.ctx.Done():
			s.t.Fatalf("the sender of %s was never answered", m.Data)
		}
	}
}
