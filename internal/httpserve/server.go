// Package httpserve is what every source that receives HTTP needs: a listener,
// TLS, limits on time, size and memory, gzip, readiness and a graceful close.
//
// A source writes one [Handler]. It runs on fasthttp behind the package's own
// listener, and on net/http behind a host's mux.
package httpserve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/source"
)

// A Handler answers a request. It is called concurrently, only while the engine
// is reading, and keeps nothing of the request but its body.
type Handler func(*Request) Reply

// A Server puts a Handler on the network.
type Server struct {
	cfg     Config
	tls     *tls.Config
	handler Handler
	site    *site // nil with no listener

	reading atomic.Pointer[context.Context]
	closed  atomic.Bool
	held    atomic.Int64 // bytes, by the requests under way

	mu       sync.Mutex
	listener *listener
}

// New checks cfg and reads its certificates. It does not listen yet.
func New(cfg Config, handler Handler) (*Server, error) {
	secure, err := cfg.TLS.load()
	if err := errors.Join(cfg.complete(), err); err != nil {
		return nil, err
	}
	cfg.Pool = cmp.Or(cfg.Pool, new(Pool))
	s := &Server{cfg: cfg, tls: secure, handler: handler}
	if cfg.Address != "" {
		s.site = cfg.Pool.expect(s)
	}
	return s, nil
}

// Open lets requests reach the handler until reading ends, after which they get
// 503 until the next Open. The first call listens. Its errors are [source.Fatal].
func (s *Server) Open(reading context.Context, log *slog.Logger) error {
	s.reading.Store(&reading)
	err := s.bind(reading, log)
	if err != nil {
		s.reading.Store(nil)
	}
	return err
}

// Listen binds the address, if that is not done yet. Requests get 503 until Open.
func (s *Server) Listen(ctx context.Context, log *slog.Logger) error {
	if reading := s.reading.Load(); reading != nil && (*reading).Err() != nil {
		s.reading.CompareAndSwap(reading, nil) // a reload's Open is not coming soon
	}
	return s.bind(ctx, log)
}

func (s *Server) bind(ctx context.Context, log *slog.Logger) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Load() {
		return source.Fatal(source.ErrClosed)
	}
	if s.site == nil || s.listener != nil {
		return nil
	}
	l, err := s.cfg.Pool.join(ctx, s, log)
	if err != nil {
		return source.Fatal(err)
	}
	s.listener = l
	// The path is left out, since some senders can keep a secret nowhere else.
	address := l.socket.Addr().String()
	log.InfoContext(ctx, "listening", "address", address, "tls", s.tls != nil)
	if !l.isLoopback() && !s.cfg.Authenticates && s.cfg.TLS.ClientCAFile == "" {
		log.WarnContext(ctx, "listening beyond loopback with no authentication; anyone who can reach the address can send events", "address", address)
	}
	return nil
}

// Addr returns the address that s listens on, or nil if it does not.
func (s *Server) Addr() net.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener == nil {
		return nil
	}
	return s.listener.socket.Addr()
}

// Ready reports whether requests reach the handler.
func (s *Server) Ready() bool {
	return isRead(s.reading.Load())
}

// isRead holds through a reload, in which requests wait.
func isRead(reading *context.Context) bool {
	return reading != nil && ((*reading).Err() == nil || source.Resuming(*reading))
}

// Timeout returns [Config.Timeout], or its default.
func (s *Server) Timeout() time.Duration { return s.cfg.Timeout }

// Close stops listening, once the replies under way are written.
// The caller first releases any handler that is waiting.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed.Store(true)
	s.reading.Store(nil)
	if s.listener == nil {
		return nil
	}
	s.listener = nil
	return s.cfg.Pool.leave(s)
}

// Serve answers a request that another server's handler passes on, which lets
// one listener outlast the sources behind it. That handler may have read the body.
func (s *Server) Serve(r *Request) Reply {
	front, reading, held := r.server, r.Reading, r.held
	defer func() { r.server, r.Reading, r.held = front, reading, held }()
	r.held = 0
	return s.serve(r)
}

func (s *Server) serve(r *Request) Reply {
	reading := s.reading.Load()
	switch {
	case !s.cfg.Authenticates && fromAnotherOrigin(r):
		return Text(http.StatusForbidden, "requests from web pages of other origins are refused")
	case !isRead(reading):
		return NotReady()
	}
	r.server, r.Reading = s, *reading
	defer r.release()
	return s.handler(r)
}

// fromAnotherOrigin does not compare Origin with Host, as net/http's check does:
// the two agree for a page whose name has been rebound to a loopback address.
func fromAnotherOrigin(r *Request) bool {
	return r.Header("Origin") != "" && r.Header("Sec-Fetch-Site") != "same-origin"
}
