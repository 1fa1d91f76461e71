// Package receive puts the NGSI protocol on an HTTP server, between a source's
// subscriptions and its engine.
package receive

import (
	"context"
	"net/http"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi/protocol"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/source"
)

// A Receiver answers requests.
type Receiver struct {
	Schema *protocol.Schema
	// Subscriptions says which notifications are taken, unless AnySubscription does. Nil knows none.
	Subscriptions   *subscribe.Manager
	AnySubscription bool
	// Offer hands over a request's events, and waits for their outcome.
	Offer func(reading context.Context, messages []source.Message) error
}

// Handle is an [httpserve.Handler].
func (rc *Receiver) Handle(r *httpserve.Request) httpserve.Reply {
	route, ok := protocol.RouteOf(r.Path)
	switch {
	case !ok:
		return httpserve.Text(http.StatusNotFound, "no NGSI operation is served at this path")
	case r.Method != http.MethodPost:
		return httpserve.Text(http.StatusMethodNotAllowed, "NGSI requests are sent with POST").With("Allow", http.MethodPost)
	}
	body, refusal := readBody(r, route)
	if refusal != nil {
		return *refusal
	}
	return httpserve.Reply(rc.Schema.Answer(protocol.Request{Route: route, Query: r.Query, Body: body, Server: server{rc, r}}))
}

func readBody(r *httpserve.Request, route protocol.Route) (body protocol.Body, refusal *httpserve.Reply) {
	body, ok := route.Expect(r.Header("Content-Type"))
	if !ok {
		return body, new(httpserve.Text(http.StatusUnsupportedMediaType, "the Content-Type must be application/json or, in NGSI v1, application/xml"))
	}
	if body.Data, refusal = r.Body(); refusal != nil {
		return body, refusal
	}
	return body, r.Hold(body.Cost())
}

// A server is the [protocol.Server] of one request.
type server struct {
	to      *Receiver
	request *httpserve.Request
}

func (s server) Header(name string) string { return s.request.Header(name) }

func (s server) Hold(size int) *protocol.Answer { return (*protocol.Answer)(s.request.Hold(size)) }

func (s server) Admit(subscription string, digest func() uint64) (known, repeats bool) {
	switch {
	case s.to.Subscriptions == nil:
		return false, false
	case s.to.AnySubscription && !s.to.Subscriptions.Owns(subscription, s.request.Query):
		return true, false
	}
	verdict := s.to.Subscriptions.Admit(subscription, s.request.Query, digest)
	return verdict != subscribe.Unknown, verdict == subscribe.Twin
}

func (s server) Offer(messages []source.Message) *protocol.Answer {
	if headers := traceheader.Read(s.request.Header); headers != nil {
		for i := range messages {
			messages[i].Headers = headers
		}
	}
	if err := s.to.Offer(s.request.Reading, messages); err != nil {
		return new(protocol.Answer(httpserve.Unsettled(err)))
	}
	return nil
}
