package pulsarconn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"github.com/tocsin/tocsin/internal/logs"
)

// closeTimeout bounds the wait for a goodbye, which a silent broker never answers.
const closeTimeout = 1500 * time.Millisecond

// ErrClosed is what a [Link] returns after Close.
var ErrClosed = errors.New("the driver is closed")

// A Link holds one producer or consumer, on a client of its own, and builds another
// after that is dropped. The client's calls take no context, so they run on a
// goroutine that callers may stop waiting for.
type Link[T any] struct {
	endpoint *Endpoint
	log      *slog.Logger
	attach   func(pulsar.Client) (T, error)

	mu      sync.Mutex
	current *session[T] // nil once dropped
	latest  *session[T]
	closed  bool
}

// A session is the life of one client.
type session[T any] struct {
	value T
	err   error
	// ready is closed once value or err is set, and ended once the client is closed.
	ready, ended chan struct{}
	drop         context.CancelFunc
	trouble      atomic.Pointer[string]
	quiet        atomic.Bool
}

// NewLink returns a Link that calls attach on each new client. It does not connect.
func NewLink[T any](e *Endpoint, log *slog.Logger, attach func(pulsar.Client) (T, error)) *Link[T] {
	return &Link[T]{endpoint: e, log: logs.Throttle(log.With("topic", e.Topic)), attach: attach}
}

// Get returns the producer or consumer, building it if there is none.
func (l *Link[T]) Get(ctx context.Context) (value T, err error) {
	l.mu.Lock()
	if l.current == nil && !l.closed {
		life, drop := context.WithCancel(context.WithoutCancel(ctx)) //nolint:gosec // the session keeps it
		l.current = &session[T]{ready: make(chan struct{}), ended: make(chan struct{}), drop: drop}
		go l.run(life, l.current, l.latest)
		l.latest = l.current
	}
	s := l.current
	l.mu.Unlock()
	if s == nil {
		return value, ErrClosed
	}
	select {
	case <-s.ready:
		return s.value, s.explain(s.err)
	case <-ctx.Done():
		return value, s.explain(context.Cause(ctx))
	}
}

// explain adds the client's latest warning, since its errors often say no more than
// "connection error".
func (s *session[T]) explain(err error) error {
	if trouble := s.trouble.Load(); err != nil && trouble != nil {
		return fmt.Errorf("%w (%s)", err, *trouble)
	}
	return err
}

func (l *Link[T]) run(life context.Context, s, previous *session[T]) {
	defer close(s.ended)
	if previous != nil {
		// Until then it might send what it holds, or keep its place in a subscription.
		<-previous.ended
	}
	if life.Err() != nil {
		s.err = ErrClosed
		close(s.ready)
		return
	}
	client, err := l.endpoint.connect(life, logger{out: l.log, secrets: &l.endpoint.secrets, trouble: &s.trouble, quiet: &s.quiet})
	if err == nil {
		defer client.Close()
		s.value, err = l.attach(client)
	}
	if s.err = err; err != nil {
		l.drop(s) // even if nobody waits: the next Get must not be told of an old failure
	}
	close(s.ready)
	<-life.Done()
}

// Drop closes the client in the background. The next Get builds another.
func (l *Link[T]) Drop() {
	l.mu.Lock()
	s := l.current
	l.mu.Unlock()
	l.drop(s)
}

func (l *Link[T]) drop(s *session[T]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s != nil && l.current == s {
		l.current = nil
		s.quiet.Store(true)
		s.drop()
	}
}

// Close drops the client and waits a moment for it. Against a silent broker it
// returns first, and the client ends when its own requests time out.
func (l *Link[T]) Close() {
	l.mu.Lock()
	l.closed = true
	s := l.latest
	l.mu.Unlock()
	if s == nil {
		return
	}
	l.drop(s)
	select {
	case <-s.ended:
	case <-time.After(closeTimeout):
	}
}
