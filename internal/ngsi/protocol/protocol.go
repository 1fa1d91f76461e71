// Package protocol is the receiving side of NGSI v1, v2 and NGSI-LD: it makes an
// event of each entity in a request, and answers as Cepheus or Orion would.
//
// It links no HTTP server or client. Each run of a fuzzer costs time for all the
// code that is linked, and those would be most of it.
package protocol

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// A Request is a POST to one of the routes.
type Request struct {
	Route Route
	// Query is as it was sent, without the question mark.
	Query  string
	Body   Body
	Server Server
}

// A Server is where one request came in. A method that returns an *Answer
// refuses the request with it, or returns nil.
type Server interface {
	// Header returns the first value of one of the request's headers.
	Header(name string) string
	// Hold counts memory against the server's limit.
	Hold(size int) *Answer
	// Admit says whether a notification's subscription is known, and whether the
	// notification repeats what another subscription has just reported.
	Admit(subscription string, digest func() uint64) (known, repeats bool)
	// Offer hands over the request's events, and waits for their outcome.
	Offer([]source.Message) *Answer
}

// An Answer is an HTTP reply. It is plain text if it has no ContentType.
type Answer struct {
	Status      int
	ContentType string
	Headers     event.Fields
	Body        string
}

// The statuses of an Answer.
const (
	httpOK            = 200
	httpNoContent     = 204
	httpBadRequest    = 400
	httpNotFound      = 404
	httpTooLarge      = 413
	httpUnprocessable = 422
)

// Answer hands the events of r to its server. It is safe for concurrent use.
func (s *Schema) Answer(r Request) Answer {
	b, ok := s.spare.Get().(*batch)
	if !ok {
		b = new(batch)
	}
	x := exchange{schema: s, batch: b, Route: r.Route, query: r.Query, body: r.Body, server: r.Server}
	answer := x.serve()
	if b.reset() {
		s.spare.Put(b)
	}
	return answer
}
