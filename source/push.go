package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/tocsin/tocsin/event"
)

// ErrClosed is what a submission to a closed [Push] returns.
var ErrClosed = errors.New("the source is closed")

// A Push is a source that the host feeds from its own code.
//
// It has no log to deliver a message from again, so the caller waits for the
// outcome and submits again after an error. It is safe for concurrent use.
type Push struct {
	arrived chan struct{} // holds a token if the queue may have grown
	closed  chan struct{}
	closing sync.Once

	mu         sync.Mutex
	queue      []Message
	unsettled  map[uint64]*submission // by Handle
	nextHandle uint64
}

// A submission is one call, whose messages have the handles from first up to end.
type submission struct {
	first, end uint64
	left       int
	err        error
	done       chan struct{}
}

// NewPush returns an open Push.
func NewPush() *Push {
	return &Push{arrived: make(chan struct{}, 1), closed: make(chan struct{}), unsettled: map[uint64]*submission{}}
}

// Submit hands a copy of a JSON event to the engine and returns nil once it is
// settled: all that it causes is delivered, stored or dropped by a rule.
//
// Data that is not JSON is refused with the cause. Any other error is that of
// the [Result], that of ctx or [ErrClosed], and the event may still be delivered.
func (p *Push) Submit(ctx context.Context, data []byte) error {
	return p.SubmitMessage(ctx, Message{Data: data})
}

// SubmitMessage is [Push.Submit] for an event with a stream, headers or an ID.
// Submitting it again under the same ID repeats its idempotency keys.
func (p *Push) SubmitMessage(ctx context.Context, m Message) error {
	return p.SubmitBatch(ctx, []Message{m})
}

// SubmitBatch submits messages in order and waits once, for them all. If any is
// not JSON, none is submitted. After another error any may be unsettled.
func (p *Push) SubmitBatch(ctx context.Context, messages []Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	copies := slices.Clone(messages)
	for i := range copies {
		m := &copies[i]
		m.Data, m.Headers = slices.Clone(m.Data), slices.Clone(m.Headers)
		_, err := event.OfJSON(unsafe.String(unsafe.SliceData(m.Data), len(m.Data))) //nolint:gosec // the copy never changes
		if err != nil && len(copies) > 1 {
			return fmt.Errorf("message %d of %d: %w", i+1, len(copies), err)
		} else if err != nil {
			return err
		}
	}
	if p.isClosed() {
		return ErrClosed
	}
	if len(copies) == 0 {
		return nil
	}
	s := p.enqueue(copies)
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return p.withdraw(s, ctx.Err())
	case <-p.closed:
		return p.withdraw(s, ErrClosed)
	}
}

func (p *Push) enqueue(messages []Message) *submission {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &submission{first: p.nextHandle, left: len(messages), done: make(chan struct{})}
	for _, m := range messages {
		m.Handle = p.nextHandle
		p.nextHandle++
		p.queue, p.unsettled[m.Handle] = append(p.queue, m), s
	}
	s.end = p.nextHandle
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	return s
}

// withdraw forgets a submission whose caller is leaving, so that only waiting
// callers hold memory. An outcome that came first wins over cause.
func (p *Push) withdraw(s *submission, cause error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.left == 0 {
		return s.err
	}
	for handle := s.first; handle < s.end; handle++ {
		delete(p.unsettled, handle)
	}
	p.queue = slices.DeleteFunc(p.queue, func(m Message) bool { return s.first <= m.Handle && m.Handle < s.end })
	return cause
}

// Read implements [Source]. It takes together all that callers have submitted.
func (p *Push) Read(ctx context.Context, dst []Message) (int, error) {
	for !p.isClosed() {
		if n := p.take(dst); n > 0 || len(dst) == 0 {
			return n, nil
		}
		select {
		case <-p.arrived:
		case <-p.closed:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return 0, io.EOF
}

func (p *Push) take(dst []Message) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := copy(dst, p.queue)
	clear(p.queue[:n])
	if n == len(p.queue) {
		p.queue = p.queue[:0]
	} else {
		p.queue = p.queue[n:]
	}
	return n
}

// Ack implements [Source]. It releases each caller whose messages all have an outcome.
func (p *Push) Ack(_ context.Context, done []Result) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range done {
		s, ok := p.unsettled[done[i].Handle]
		if !ok {
			continue
		}
		delete(p.unsettled, done[i].Handle)
		if s.err == nil {
			s.err = done[i].Err
		}
		if s.left--; s.left == 0 {
			close(s.done)
		}
	}
	return nil
}

// Traits implements [Describer].
func (*Push) Traits() Traits { return Traits{Interactive: true} }

// Close makes waiting and later submissions fail with [ErrClosed], and Read return [io.EOF].
func (p *Push) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *Push) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}
