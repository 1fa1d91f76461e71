// Package ngsi updates entities in a FIWARE context broker, in NGSI v1, v2 or NGSI-LD.
//
// A notification's body is a row: a flat JSON object of an id, each attribute by
// its name, and each metadata as attribute_metadata. A failure that the broker
// reports inside a successful reply is a failure all the same.
package ngsi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/batch"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

const contentType = "application/json"

// A Sink sends one type of entity to one broker.
// It is a [sink.Sink], a [sink.Describer], a [sink.Orderer], a [sink.Previewer] and an [io.Closer].
type Sink struct {
	http     *httpsink.Sink
	origin   string
	mapping  *mapping
	envelope envelope
	traits   sink.Traits

	maxBytes, sharedBytes int
	batcher               *batch.Batcher[update] // nil if each entity goes alone
}

// New checks cfg. It opens no connection.
func New(cfg Config) (*Sink, error) {
	d := dialectOf(cfg.Version, cfg.Entity)
	s := &Sink{origin: redact.Origin(cfg.URL), envelope: d.envelope(), maxBytes: cmp.Or(cfg.MaxBytes, defaultMaxBytes)}
	transport := httpsink.Config{
		Judge: d.judge, Timeout: cfg.Timeout, TLS: cfg.TLS, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
	}
	endpointErr := ngsi.CheckEndpoint(cfg.Endpoint)
	if endpointErr == nil && cfg.URL != "" { // or its mistakes would be reported twice
		transport.URL, transport.Headers = ngsi.URLOf(cfg.Endpoint, s.envelope.operation), ngsi.HeadersOf(cfg.Endpoint)
	}
	if cfg.Version == V2 {
		endpointErr = errors.Join(endpointErr, checkTenantV2(cfg.Endpoint))
	}
	out, err := httpsink.New(transport)
	if err = errors.Join(check.Struct(cfg), endpointErr, check.Under("entity", checkEntity(cfg.Entity, d)), err); err != nil {
		if out != nil {
			_ = out.Close() // it has joined its pool
		}
		return nil, err
	}

	s.http, s.mapping = out, newMapping(cfg.Entity, d)
	s.traits = sink.Traits{Concurrency: out.Traits().Concurrency, ContentType: contentType, HTTP: true}
	if most := cmp.Or(cfg.Batch, s.envelope.batch); most > 1 {
		s.batcher = batch.New(most, s.flush)
		s.sharedBytes = min(s.maxBytes, cmp.Or(s.envelope.sharedBytes, s.maxBytes))
		s.traits.Concurrency = 2 * most // the next request gathers while one is out
	}
	return s, nil
}

// Send creates or updates n's entity, and sends nothing if all its attributes
// are null. A row that cannot be an entity is [sink.Permanent].
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	u, err := s.prepare(n)
	switch {
	case err != nil || u.json == nil:
		return err
	case s.batcher == nil:
		return s.http.Send(ctx, s.request(u))
	default:
		u.id, u.headers = strings.Clone(u.id), slices.Clone(u.headers) // a flush may outlast this call
		return s.batcher.Do(ctx, u)
	}
}

// Preview returns the request that n would be by itself, with the token hidden.
// If nothing would be sent, it has no method, URL or body.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	u, err := s.prepare(n)
	if err != nil {
		return sink.Notification{}, err
	}
	n.Method, n.Headers, n.Body, n.ContentType = "", nil, nil, ""
	if u.json == nil {
		return n, nil
	}
	request := s.request(u)
	n.Headers, n.Body, n.ContentType = request.Headers, request.Body, request.ContentType
	return s.http.Preview(n)
}

// OrderKey returns the id of n's entity, as the broker knows it.
func (s *Sink) OrderKey(n sink.Notification) string { return s.mapping.identify(n.Body) }

// Traits implements [sink.Describer].
func (s *Sink) Traits() sink.Traits { return s.traits }

// Close closes the connections that no other sink shares.
func (s *Sink) Close() error { return s.http.Close() }

var errRerouted = errors.New("an NGSI sink posts only to its broker; the action can have no url, method, args or Host header")

func (s *Sink) prepare(n sink.Notification) (update, error) {
	_, otherHost := n.Headers.Get("Host")
	if otherHost || n.URL != "" || len(n.Args) > 0 || !strings.EqualFold(cmp.Or(n.Method, http.MethodPost), http.MethodPost) {
		return update{}, sink.Permanent(errRerouted)
	}
	u, err := s.mapping.update(n.Body)
	if size := s.sizeAlone(u); err == nil && size > s.maxBytes {
		err = fmt.Errorf("entity %.80q needs a request of %d bytes, and max_bytes is %d", u.id, size, s.maxBytes)
	}
	u.key, u.headers = n.IdempotencyKey, n.Headers
	return u, sink.Permanent(err)
}

func (s *Sink) sizeAlone(u update) int {
	return len(s.envelope.open) + len(u.json) + len(s.envelope.close)
}

// request has an idempotency key only for a lone update, since a retry may be in other company.
func (s *Sink) request(updates ...update) sink.Notification {
	n := sink.Notification{Headers: updates[0].headers, ContentType: contentType}
	if len(updates) == 1 {
		n.IdempotencyKey = updates[0].key
	}
	n.Body = append(make([]byte, 0, min(len(updates)*s.sizeAlone(updates[0]), s.maxBytes)), s.envelope.open...)
	for i, u := range updates {
		n.Body = append(append(n.Body, separator(i)...), u.json...)
	}
	n.Body = append(n.Body, s.envelope.close...)
	return n
}
