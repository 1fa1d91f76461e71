package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tocsin/tocsin/event"
)

var (
	// ErrClosed is what a submission to a closed [Push] returns.
	ErrClosed = errors.New("the source is closed")
	// ErrUnread is what [Push.Offer] returns for messages that the engine did not take.
	ErrUnread = errors.New("the engine is not reading")
)

// A Push is a source that the host feeds from its own code.
//
// It has no log to deliver a message from again, so the caller waits for the
// outcome and submits again after an error. It is safe for concurrent use.
type Push struct {
	arrived chan struct{} // holds a token if the queue may have grown
	closed  chan struct{}
	spare   sync.Pool // of *submission
	direct  atomic.Pointer[func(Message, func(error)) bool]
	queued  atomic.Bool // the queue may not be empty

	mu         sync.Mutex
	queue      []Message
	unsettled  map[uint64]*submission // by Handle
	nextHandle uint64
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
	if s := p.goDirect(copies); s != nil {
		select {
		case <-s.done:
			return p.finish(s)
		case <-ctx.Done():
			return ctx.Err()
		case <-p.closed:
			return p.outcomeOrClosed(s)
		}
	}
	s := p.enqueue(copies)
	select {
	case <-s.done:
	case <-ctx.Done():
		p.withdraw(s, ctx.Err())
		<-s.done
	}
	return p.finish(s)
}

// Offer is [Push.SubmitBatch] for a driver that is built on a Push. It neither
// checks the messages nor copies what they point to, which the caller gives away.
//
// A message that the engine has read is always waited for. The others fail with
// [ErrUnread] when reading ends, which is the context of [Opener.Open], or if the
// engine has not begun on them within patience.
func (p *Push) Offer(reading context.Context, messages []Message, patience time.Duration) error {
	if reading.Err() != nil && !Resuming(reading) {
		return ErrUnread
	}
	if s := p.goDirect(messages); s != nil {
		<-s.done
		return p.finish(s)
	}
	s := p.enqueue(messages)
	if s.timer == nil {
		s.timer = time.NewTimer(patience)
	} else {
		s.timer.Reset(patience)
	}
	for stopped := reading.Done(); ; {
		select {
		case <-s.done:
			s.timer.Stop()
			return p.finish(s)
		case <-stopped:
			if stopped = nil; !Resuming(reading) {
				p.recall(s, 1)
			}
		case <-s.timer.C:
			p.recall(s, len(messages))
		}
	}
}

// Open implements [Opener].
func (p *Push) Open(_ context.Context, state State) error {
	p.direct.Store(&state.Direct)
	return nil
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
		p.queued.Store(false)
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
		p.settle(done[i].Handle, done[i].Err)
	}
	return nil
}

// Traits implements [Describer].
func (*Push) Traits() Traits { return Traits{Interactive: true} }

// Close makes waiting and later submissions fail with [ErrClosed], and Read return [io.EOF].
func (p *Push) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isClosed() {
		close(p.closed)
	}
	for handle := range p.unsettled {
		p.settle(handle, ErrClosed)
	}
	p.queue = nil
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
