// Package http delivers notifications as HTTP requests.
//
// A 2xx reply is a delivery. Redirects are not followed, a host that an event
// chose may not lead to a private address or be sent credentials, and an error
// names no more of a URL than its scheme and host.
//
// A sink for a particular service is this one with [Config.Judge] to read the
// service's replies, and perhaps [Config.Authorize].
package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/httpname"
	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/internal/signature"
	"github.com/tocsin/tocsin/sink"
)

// A Sink sends each notification as one request.
type Sink struct {
	url, method string
	headers     event.Fields
	timeout     time.Duration
	retried     statuses
	secrets     []string
	authorize   func(context.Context, sink.Notification) (event.Fields, error)
	judge       func(*Reply) error

	credentials string          // see nameCredentials
	keys        *signature.Keys // nil unless requests are signed
	issuer      *issuer         // nil without OAuth2

	origins   origins
	transport transport
	attempts  sync.Pool
	closed    atomic.Bool
}

// A transport carries a finished request, and decides nothing.
type transport interface {
	// roundTrip fills in reply. Once the status has arrived it does not fail,
	// whatever becomes of the body.
	roundTrip(ctx context.Context, req *request, reply *Reply) error
	close()
}

// An attempt is the memory that one Send works in.
type attempt struct {
	req   request
	reply Reply
}

var errClosed = errors.New("the HTTP sink is closed")

// New checks cfg and reads the certificates that it names. It opens no connection.
func New(cfg Config) (*Sink, error) {
	method, methodErr := httpname.Method(cfg.Method)
	headers, headersErr := parseHeaders(cfg.Headers)
	retried, retriedErr := parseRetryStatuses(cfg.RetryStatuses)
	guard, guardErr := netguard.New("allow_hosts", cfg.AllowHosts)
	proxy, proxyErr := chooseProxy(cfg.Proxy)
	tlsConfig, tlsErr := cfg.TLS.Load()
	keys, keysErr := cfg.Sign.keys()
	errs := []error{
		check.Struct(cfg), fieldError("method", methodErr), headersErr, retriedErr, guardErr,
		fieldError("proxy", proxyErr), check.Under("tls", tlsErr), keysErr,
	}
	var home *origin
	if cfg.URL != "" {
		var err error
		home, err = originOf(cfg.URL)
		errs = append(errs, fieldError("url", err))
	}
	headers, authErr := addAuth(headers, &cfg, home)
	errs = append(errs, authErr)
	if cfg.Client != nil && cfg.TLS != (TLS{}) {
		errs = append(errs, check.Fieldf("tls", "cannot be set together with Client, which brings its own"))
	}
	if cfg.Client != nil && cfg.Proxy != "" {
		errs = append(errs, check.Fieldf("proxy", "cannot be set together with Client, which brings its own"))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	s := &Sink{
		url:         cfg.URL,
		method:      cmp.Or(method, http.MethodPost),
		headers:     headers,
		timeout:     cmp.Or(cfg.Timeout, defaultTimeout),
		retried:     retried,
		secrets:     slices.Clone(cfg.Secrets),
		authorize:   cfg.Authorize,
		judge:       cfg.Judge,
		credentials: nameCredentials(&cfg, headers),
		keys:        keys,
		origins:     origins{guard: guard, tls: cfg.TLS, home: home},
		attempts:    sync.Pool{New: func() any { return new(attempt) }},
	}
	if cfg.Auth != nil && cfg.Auth.OAuth2 != nil {
		var err error
		if s.issuer, err = newIssuer(&cfg, home); err != nil {
			return nil, err
		}
	}
	if cfg.Client != nil {
		s.transport = newClientTransport(cfg.Client, guard)
	} else {
		s.origins.proxy = proxy
		s.transport = newWireTransport(cmp.Or(cfg.Pool, new(Pool)), tlsConfig)
	}
	return s, nil
}

// Send makes one attempt. If a kept connection turns out to have been closed by
// the server, the request goes again on a new one, as part of the same attempt.
// So it does with a fresh OAuth2 token, if the receiver answers 401.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	if s.closed.Load() {
		return errClosed
	}
	a := s.attempts.Get().(*attempt)
	err := s.send(ctx, &n, &a.req, &a.reply)
	a.req.reset()
	s.attempts.Put(a)
	return err
}

func (s *Sink) send(ctx context.Context, n *sink.Notification, req *request, reply *Reply) error {
	if err := s.build(req, n); err != nil {
		return err
	}
	var err error
	if s.issuer != nil && !hasHeader(n.Headers, "Authorization") {
		err = s.exchangeWithToken(ctx, n, req, reply)
	} else {
		err = s.exchange(ctx, n, req, reply)
	}
	if err != nil {
		return err
	}
	if s.judge == nil {
		if err := reply.Err(); err != nil {
			return req.origin.wrap(err)
		}
		return nil
	}
	if err := s.judge(reply); err != nil {
		return s.explain(req, err)
	}
	return nil
}

// exchange adds the headers that must be fresh, sends req and fills in reply.
func (s *Sink) exchange(ctx context.Context, n *sink.Notification, req *request, reply *Reply) error {
	if s.authorize != nil {
		if err := s.addAuthorization(ctx, req, *n); err != nil {
			return s.explain(req, fmt.Errorf("authorize: %w", err))
		}
	}
	if err := s.sign(req, n.IdempotencyKey); err != nil {
		return s.explain(req, err)
	}
	reply.reset(s, req)
	if err := s.transport.roundTrip(ctx, req, reply); err != nil {
		return s.explain(req, s.cause(ctx, err))
	}
	return nil
}

func (s *Sink) addAuthorization(ctx context.Context, req *request, n sink.Notification) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	n.Method, n.URL, n.Body = req.method, cmp.Or(n.URL, s.url), req.body
	headers, err := s.authorize(ctx, n)
	if err != nil {
		return err
	}
	return req.authorizeWith(headers)
}

// Traits reports the configured Content-Type, so that bodies are rendered to match.
func (s *Sink) Traits() sink.Traits {
	contentType, _ := s.headers.Get("Content-Type")
	return sink.Traits{Concurrency: 64, ContentType: contentType, HTTP: true}
}

// Close closes the sink's connections, unless another open sink shares its [Pool].
// A Send in progress is left to finish.
func (s *Sink) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	s.transport.close()
	if s.issuer != nil {
		return s.issuer.endpoint.Close()
	}
	return nil
}
