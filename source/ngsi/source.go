// Package ngsi receives FIWARE context data: NGSI v1 updates and notifications, in
// JSON and XML, and those of NGSI v2 and NGSI-LD.
//
// Each entity becomes one flat event. A request is answered only once all that its
// events cause is delivered, stored or dropped by a rule. After 429 or 503 the
// sender must post again.
package ngsi

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi/protocol"
	"github.com/tocsin/tocsin/internal/ngsi/receive"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/internal/chosen"
)

// A Source takes the entities that are posted to it. It is also an [http.Handler].
type Source struct {
	hatch
	server        *httpserve.Server
	push          *source.Push
	schema        *protocol.Schema
	subscriptions *subscribe.Manager
	hasProviders  bool
}

// hatch is for package fiware, which puts one listener before many sources.
type hatch = receive.Hatch

// New returns a Source. It does not listen until the engine runs.
func New(cfg Config) (*Source, error) {
	wanted, hostErr := cfg.subscriptions()
	s := &Source{push: source.NewPush(), subscriptions: subscribe.New(wanted), hasProviders: len(wanted.Wants) > 0}
	var schemaErr, serverErr error
	s.schema, schemaErr = protocol.NewSchema(cfg.declarations(), cfg.takesEverything())
	receiver := &receive.Receiver{
		Schema: s.schema, Offer: s.offer,
		Subscriptions: s.subscriptions, AnySubscription: cfg.AnySubscription || cfg.takesEverything(),
	}
	s.server, serverErr = httpserve.New(cfg.server(), receiver.Handle)
	if err := errors.Join(cfg.check(), serverErr, schemaErr, hostErr); err != nil {
		return nil, err
	}
	s.hatch = receive.NewHatch(receive.Parts{Server: s.server, Subscriptions: s.subscriptions})
	return s, nil
}

func (s *Source) offer(reading context.Context, messages []source.Message) error {
	return s.push.Offer(reading, messages, s.server.Timeout())
}

// Listen implements [source.Listener]. Requests get 503 until Open.
func (s *Source) Listen(ctx context.Context, log *slog.Logger) error {
	return s.server.Listen(ctx, log)
}

// Open implements [source.Opener]. It starts listening, and an address that is
// in use is [source.Fatal]. Once ctx ends, requests get 503 until the next Open.
// Subscriptions are made in the background, so no provider holds it up.
func (s *Source) Open(ctx context.Context, state source.State) error {
	if err := s.subscriptions.Load(ctx, state); err != nil {
		return err
	}
	if err := cmp.Or(s.push.Open(ctx, state), s.server.Open(ctx, cmp.Or(state.Log, slog.Default()))); err != nil {
		return err
	}
	s.subscriptions.Start(ctx)
	return nil
}

// Streams implements [source.Router]. They are the declared types.
func (s *Source) Streams() []string { return s.schema.Types() }

// Choose implements [source.Chooser], by the field type.
func (s *Source) Choose(data []byte) (string, error) { return chosen.By("type", data, s.Streams()) }

// Addr returns the address that s listens on, with the port that the system
// chose for port 0. It is nil before it listens, after Close and with no listener.
func (s *Source) Addr() net.Addr { return s.server.Addr() }

// Ready reports whether the engine is reading s. While it is not, requests get 503.
func (s *Source) Ready() bool { return s.server.Ready() }

// ServeHTTP takes requests through a host's own server, with the listener's checks and answers.
func (s *Source) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.server.ServeHTTP(w, r) }

// Read implements [source.Source].
func (s *Source) Read(ctx context.Context, dst []source.Message) (int, error) {
	return s.push.Read(ctx, dst)
}

// Ack implements [source.Source]. It answers each request whose events all have an outcome.
func (s *Source) Ack(ctx context.Context, done []source.Result) error { return s.push.Ack(ctx, done) }

// Traits implements [source.Describer]. A source with providers is Sole.
func (s *Source) Traits() source.Traits {
	traits := s.push.Traits()
	traits.Sole = s.hasProviders
	return traits
}

// Close answers the requests that are still waiting with 503, stops listening and
// unsubscribes: see [Source.Unsubscribe].
func (s *Source) Close() error {
	defer s.subscriptions.Close()
	return errors.Join(s.push.Close(), s.server.Close())
}
