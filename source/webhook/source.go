// Package webhook receives events over HTTP, on a listener of its own or in a host's mux.
//
// A body is one JSON object, an array of them, or JSON lines. The answer is 200
// only once all that its events cause is delivered, stored or dropped by a rule.
// After 429 or 503 the sender must post again.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"

	"golang.org/x/sync/singleflight"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/source"
)

// A Source takes the events that are posted to it. It is also an [http.Handler].
type Source struct {
	server  *httpserve.Server
	push    *source.Push
	guard   guard
	methods []string
	headers []string
	route   func([]source.Message) error // nil unless this is a Router's
	repeats singleflight.Group           // requests under way, by requestID
}

// New returns a Source. It does not listen until the engine runs.
func New(cfg Config) (*Source, error) {
	s := &Source{push: source.NewPush(), methods: cfg.methods(), headers: slices.Clone(cfg.Headers)}
	var serverErr, guardErr error
	s.server, serverErr = httpserve.New(cfg.server(), s.handle)
	s.guard, guardErr = newGuard(&cfg)
	if err := errors.Join(cfg.check(), serverErr, guardErr); err != nil {
		return nil, err
	}
	return s, nil
}

// Listen implements [source.Listener]. Requests get 503 until Open.
func (s *Source) Listen(ctx context.Context, log *slog.Logger) error {
	return s.server.Listen(ctx, log)
}

// Open implements [source.Opener]. It starts listening, and an address that is
// in use is [source.Fatal]. Once ctx ends, requests get 503 until the next Open.
func (s *Source) Open(ctx context.Context, state source.State) error {
	return cmp.Or(s.push.Open(ctx, state), s.server.Open(ctx, cmp.Or(state.Log, slog.Default())))
}

// Addr returns the address that s listens on, with the port that the system
// chose for port 0. It is nil before it listens, after Close and with no listener.
func (s *Source) Addr() net.Addr { return s.server.Addr() }

// Ready reports whether the engine is reading s. While it is not, requests get 503.
func (s *Source) Ready() bool { return s.server.Ready() }

// ServeHTTP takes events through a host's own server, with the listener's checks and answers.
func (s *Source) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.server.ServeHTTP(w, r) }

// Read implements [source.Source].
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	return s.push.Read(ctx, dst)
}

// Ack implements [source.Source]. It answers each request whose events all have an outcome.
func (s *Source) Ack(ctx context.Context, done []source.Result) error { return s.push.Ack(ctx, done) }

// Traits implements [source.Describer].
func (s *Source) Traits() source.Traits { return s.push.Traits() }

// Close answers the requests that are still waiting with 503, and stops listening.
func (s *Source) Close() error { return errors.Join(s.push.Close(), s.server.Close()) }
