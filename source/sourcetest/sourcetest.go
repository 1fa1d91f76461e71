// Package sourcetest checks a driver against the contract of [source.Source].
package sourcetest

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/conformance"
	"github.com/tocsin/tocsin/source"
)

// A Fixture is one empty stream, and the ways to read and to fill it.
type Fixture struct {
	// Open returns a new source on the stream, as after a restart. The suite calls
	// its Open and Close methods where it has them.
	Open func() (source.Source, error)
	// Publish adds an event, which is a JSON object of strings. For a source whose
	// traits say Interactive, it waits for the outcome and is called concurrently.
	Publish func(ctx context.Context, data []byte) error

	// Redelivers says that after a restart the source hands out what was not
	// settled again, under the same IDs.
	Redelivers bool
	// Rewinds says that it may hand out settled messages again too, as one does
	// that keeps a single position, or none.
	Rewinds bool
	// Finite says that the source ends with [io.EOF] rather than wait, so that
	// the suite must publish before it opens one.
	Finite bool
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
		{"ReadsEachMessageOnce", readsEachMessageOnce},
		{"AcksOutOfOrder", acksOutOfOrder},
		{"AcksWhileReading", acksWhileReading},
		{"DoesNotLoseUnsettledMessages", doesNotLoseUnsettledMessages},
		{"StopsABlockedRead", stopsABlockedRead},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &session{t: t, state: NewState(t)}
			s.ctx = conformance.Start(t, &s.Background)
			s.Fixture = newFixture(t)
			defer s.close()
			c.test(s)
		})
	}
}

// quiet is how long a source is given to hand out what it should not.
const quiet = 100 * time.Millisecond

var errUnsettled = errors.New("sourcetest: not settled")

func readsEachMessageOnce(s *session) {
	s.start(25)
	messages := s.read(25)
	s.expect(messages, 0, 25)
	s.ack(messages, nil)
	s.expectOutcomes(messages, true)
	s.expectNothing()
	// Reading and acknowledging must have left the earlier messages' bytes alone.
	s.expect(messages, 0, 25)
}

func acksOutOfOrder(s *session) {
	s.start(6)
	m := s.read(6)
	s.ack([]source.Message{m[5], m[2]}, nil)
	s.ack([]source.Message{m[4], m[0], m[3]}, nil)
	s.ack(m[1:2], nil)
	s.ack(m[1:2], nil) // as after a call that failed once its work was done
	s.expectOutcomes(m, true)
	if s.Redelivers && !s.Rewinds {
		s.restart()
		s.expectNothing()
	}
}

func acksWhileReading(s *session) {
	s.start(3)
	messages := s.read(3)
	stop := s.readInBackground()
	defer stop()
	time.Sleep(quiet)
	start := time.Now()
	s.ack(messages, nil)
	if took := time.Since(start); took > conformance.Promptly {
		s.t.Errorf("Ack took %v while Read was waiting", took)
	}
	s.expectOutcomes(messages, true)
}

func doesNotLoseUnsettledMessages(s *session) {
	s.start(5)
	if !s.Redelivers && !s.interactive() {
		s.t.Skip("the source neither redelivers nor tells a sender")
	}
	m := s.read(5)
	settled := []source.Message{m[4], m[0], m[2]}
	s.ack(settled, nil)
	s.ack(m[1:2], errUnsettled)
	s.expectOutcomes(settled, true)
	s.expectOutcomes(m[1:2], false)
	if !s.Redelivers {
		s.close()
		s.expectOutcomes(m[3:4], false)
		return
	}
	s.restart()
	for due := []source.Message{m[1], m[3]}; len(due) > 0; {
		again := s.read(1)[0]
		i := slices.IndexFunc(due, func(m source.Message) bool { return s.number(m) == s.number(again) })
		switch {
		case i < 0 && !s.Rewinds:
			s.t.Fatalf("got %s again, though it was settled", again.Data)
		case i < 0:
		case again.ID == "" || again.ID != due[i].ID:
			s.t.Fatalf("%s had the ID %q, and came again as %q", again.Data, due[i].ID, again.ID)
		default:
			due = slices.Delete(due, i, i+1)
		}
		s.ack([]source.Message{again}, nil)
	}
}

func stopsABlockedRead(s *session) {
	s.start(1)
	first := s.read(1)
	stop := s.readInBackground()
	time.Sleep(quiet)
	stop()
	s.ack(first, nil)
	s.expectOutcomes(first, true)
	if !s.Finite {
		s.publish(1)
		s.expect(s.read(1), 1, 2)
	}
}

// readInBackground starts a Read that has nothing to return. Stop cancels it and checks how it ends.
func (s *session) readInBackground() (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	type outcome struct {
		message source.Message
		n       int
		err     error
	}
	ended, src := make(chan outcome, 1), s.source
	go func() {
		dst := make([]source.Message, 1)
		n, err := src.Read(ctx, dst)
		ended <- outcome{dst[0], n, err}
	}()
	return func() {
		s.t.Helper()
		cancel()
		select {
		case o := <-ended:
			switch {
			case o.n > 0:
				s.t.Errorf("Read returned %s, want nothing more", o.message.Data)
			case o.err == nil || source.IsFatal(o.err):
				s.t.Errorf("a cancelled Read returned %v, want the context's error", o.err)
			case errors.Is(o.err, io.EOF) != s.Finite:
				s.t.Errorf("with nothing to read, Read returned %v, but Finite is %v", o.err, s.Finite)
			}
		case <-time.After(conformance.Promptly):
			s.t.Fatalf("Read was still waiting %v after its context ended", conformance.Promptly)
		}
	}
}

func (s *session) expectNothing() {
	s.t.Helper()
	stop := s.readInBackground()
	time.Sleep(quiet)
	stop()
}
