package mysql

import (
	"context"
	"sync"

	"github.com/tocsin/tocsin/source"
)

const (
	// A feed runs ahead of Read by no more than this.
	maxReady      = 1024
	maxReadyBytes = 4 << 20
	// maxUnsettled bounds the messages that may follow one that has not settled.
	maxUnsettled = 1 << 18
)

// An outbox carries messages from a feed to Read, and works out from their results
// which position is safe to save. Handles count up by one.
type outbox struct {
	filled, drained, advanced signal

	mu         sync.Mutex
	ready      []source.Message
	readyBytes int
	oldest     uint64 // the handle of settled[0]
	settled    []bool // from the oldest unsettled message on
	marks      []mark // those that wait for a message
	latest     position
	safe       position
	refused    bool // a message came back unsettled
}

// A mark is a position that is safe once every handle below end has settled.
type mark struct {
	end uint64
	at  position
}

// A signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newOutbox(from position, firstHandle uint64) *outbox {
	return &outbox{
		filled: make(signal, 1), drained: make(signal, 1), advanced: make(signal, 1),
		oldest: firstHandle, latest: from, safe: from,
	}
}

// add hands out m, waiting for room. It sets the Handle.
func (o *outbox) add(ctx context.Context, m source.Message) error {
	o.mu.Lock()
	for len(o.ready) >= maxReady || o.readyBytes >= maxReadyBytes || len(o.settled) >= maxUnsettled {
		o.mu.Unlock()
		select {
		case <-o.drained:
		case <-ctx.Done():
			return ctx.Err()
		}
		o.mu.Lock()
	}
	m.Handle = o.end()
	o.ready, o.readyBytes, o.settled = append(o.ready, m), o.readyBytes+len(m.Data), append(o.settled, false)
	o.mu.Unlock()
	o.filled.raise()
	return nil
}

// mark says that at is where to resume once all that was added so far has settled.
func (o *outbox) mark(at position) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.latest = at
	if last := len(o.marks) - 1; last >= 0 && o.marks[last].end == o.end() {
		o.marks[last].at = at
		return
	}
	o.marks = append(o.marks, mark{o.end(), at})
	o.advance()
}

// marked returns the last mark, or else the position at which the outbox began.
func (o *outbox) marked() position {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.latest
}

// take fills dst with what is ready, without waiting.
func (o *outbox) take(dst []source.Message) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := copy(dst, o.ready)
	for _, m := range dst[:n] {
		o.readyBytes -= len(m.Data)
	}
	left := copy(o.ready, o.ready[n:])
	clear(o.ready[left:])
	o.ready = o.ready[:left]
	o.drained.raise()
	return n
}

// settle records results. It ignores those that it has seen, and an earlier outbox's.
func (o *outbox) settle(done []source.Result) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range done {
		switch r := &done[i]; {
		case r.Handle < o.oldest || r.Handle >= o.end():
		case r.Err == nil:
			o.settled[r.Handle-o.oldest] = true
		default:
			o.refused = true
			o.filled.raise()
		}
	}
	for len(o.settled) > 0 && o.settled[0] {
		o.settled, o.oldest = o.settled[1:], o.oldest+1
	}
	o.advance()
	o.drained.raise()
}

// progress returns the position before which everything has settled, and whether
// something after it must be handed out again.
func (o *outbox) progress() (safe position, refused bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.safe, o.refused
}

// nextHandle is where a successor's handles begin.
func (o *outbox) nextHandle() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.end()
}

func (o *outbox) end() uint64 { return o.oldest + uint64(len(o.settled)) }

func (o *outbox) advance() {
	passed := 0
	for passed < len(o.marks) && o.marks[passed].end <= o.oldest {
		passed++
	}
	if passed > 0 {
		o.safe, o.marks = o.marks[passed-1].at, o.marks[passed:]
		o.advanced.raise()
	}
}
