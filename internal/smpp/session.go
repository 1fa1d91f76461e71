package smpp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// unbindWait bounds the goodbye, which is only a courtesy.
const unbindWait = time.Second

// ErrBind is in every error of [Bind].
var ErrBind = errors.New("bind")

var (
	errClosed  = errors.New("the session was closed")
	errUnbound = errors.New("the server ended the session")
)

// Options say how a session binds and how it watches its link.
type Options struct {
	Account
	// Timeout is how long a request waits for its reply.
	Timeout time.Duration
	// EnquireLink is the time between checks of the link.
	EnquireLink time.Duration
}

// A Session is one bound connection. It is safe for concurrent use.
type Session struct {
	conn    net.Conn
	timeout time.Duration
	out     chan pdu
	heard   atomic.Uint64 // packets read
	workers sync.WaitGroup

	ending sync.Once
	ended  chan struct{}
	cause  error // set before ended is closed

	mu       sync.Mutex
	sequence uint32
	waiting  map[uint32]chan<- Status
}

// Bind starts a transmitter's session on conn, which it closes if it fails.
func Bind(ctx context.Context, conn net.Conn, opts Options) (*Session, error) {
	s := &Session{
		conn: conn, timeout: opts.Timeout,
		out: make(chan pdu), ended: make(chan struct{}), waiting: map[uint32]chan<- Status{},
	}
	s.workers.Go(func() { s.end(s.read()) })
	s.workers.Go(func() { s.end(s.write()) })
	if err := s.call(ctx, bindTransmitter, opts.bindBody()); err != nil {
		s.end(err)
		s.workers.Wait()
		return nil, fmt.Errorf("%w: %w", ErrBind, err)
	}
	s.workers.Go(func() { s.keepAlive(opts.EnquireLink) })
	return s, nil
}

// Submit returns nil once the server has accepted the given part of text,
// counted from 0. A refusal is a [Status].
func (s *Session) Submit(ctx context.Context, from, to Address, text Text, part int, reference byte) error {
	err := s.call(ctx, submitSM, submitBody(from, to, text, part, reference))
	if errors.Is(err, notBound) {
		s.end(errUnbound)
	}
	return err
}

// Ended reports whether the session is of no more use.
func (s *Session) Ended() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// Close unbinds, hangs up and waits for the session's goroutines.
func (s *Session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), unbindWait)
	defer cancel()
	_ = s.call(ctx, unbind, nil)
	s.end(errClosed)
	s.workers.Wait()
}

func (s *Session) end(cause error) {
	s.ending.Do(func() {
		s.cause = cause
		close(s.ended)
		// Closing TLS would first try to write to a peer that may not be reading.
		if secure, ok := s.conn.(interface{ NetConn() net.Conn }); ok {
			_ = secure.NetConn().Close()
		}
		_ = s.conn.Close()
	})
}

// call sends a request and waits for its reply. A link that stays wholly silent meanwhile is given up.
func (s *Session) call(ctx context.Context, cmd command, body []byte) error {
	reply := make(chan Status, 1)
	request := pdu{command: cmd, sequence: s.expect(reply), body: body}
	defer s.claim(request.sequence)
	timer := time.NewTimer(s.timeout)
	defer timer.Stop()

	for out, heard := s.out, s.heard.Load(); ; {
		select {
		case out <- request:
			out = nil
		case status := <-reply:
			return status.err()
		case <-s.ended:
			if len(reply) > 0 { // the server answered and then hung up
				return (<-reply).err()
			}
			return s.cause
		case <-ctx.Done():
			return ctx.Err()
		case <-timer.C:
			err := fmt.Errorf("no reply within %v", s.timeout)
			if s.heard.Load() == heard {
				s.end(err)
			}
			return err
		}
	}
}

func (s Status) err() error {
	if s == 0 {
		return nil
	}
	return s
}

// expect returns a new sequence number, whose reply will go to reply.
func (s *Session) expect(reply chan<- Status) uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sequence = s.sequence%maxSequence + 1
	s.waiting[s.sequence] = reply
	return s.sequence
}

// claim undoes expect. It returns nil if nobody waits any more.
func (s *Session) claim(sequence uint32) chan<- Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := s.waiting[sequence]
	delete(s.waiting, sequence)
	return reply
}

func (s *Session) read() error {
	in := bufio.NewReader(s.conn)
	for {
		p, err := readPDU(in)
		if err != nil {
			return fmt.Errorf("the connection was lost: %w", err)
		}
		s.heard.Add(1)
		if p.command&response == 0 {
			s.answer(p)
			continue
		}
		if p.command == genericNack && p.status == 0 {
			p.status = unknownError // a refusal, whatever it says
		}
		if reply := s.claim(p.sequence); reply != nil {
			reply <- p.status
		}
	}
}

func (s *Session) answer(request pdu) {
	reply := pdu{command: request.command | response, sequence: request.sequence}
	switch request.command {
	case enquireLink, unbind:
	case alertNotification: // it has no reply
		return
	default:
		reply.command, reply.status = genericNack, invalidCommand
	}
	select {
	case s.out <- reply:
	case <-s.ended:
	}
}

// write alone writes, so that a caller who gives up never leaves half a packet behind.
func (s *Session) write() error {
	var buf []byte
	for {
		select {
		case <-s.ended:
			return nil
		case p := <-s.out:
			buf = p.appendTo(buf[:0])
			_ = s.conn.SetWriteDeadline(time.Now().Add(s.timeout)) // if it fails, so does Write
			if _, err := s.conn.Write(buf); err != nil {
				return fmt.Errorf("the connection was lost: %w", err)
			}
			if p.command == unbind|response {
				return errUnbound
			}
		}
	}
}

func (s *Session) keepAlive(every time.Duration) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-s.ended:
			return
		case <-ticker.C:
			// Even a refusal shows life, and call ends a silent session.
			_ = s.call(context.Background(), enquireLink, nil)
		}
	}
}
