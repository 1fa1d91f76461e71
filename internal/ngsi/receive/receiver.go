// Package receive is the receiving side of NGSI v1, v2 and NGSI-LD: it makes an
// event of each entity in a request, and answers as Cepheus or Orion would.
package receive

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
	"github.com/tocsin/tocsin/source"
)

// Config is what a Receiver is told.
type Config struct {
	Entities []ngsi.Entity
	// Everything takes every type and attribute, in place of Entities.
	Everything bool
	// Subscriptions says which notifications are taken, unless AnySubscription does.
	Subscriptions   *subscribe.Manager
	AnySubscription bool
	// Offer hands over a request's events, and waits for their outcome.
	Offer func(reading context.Context, messages []source.Message) error
}

// A Receiver answers requests. The zero value knows no type and no subscription.
type Receiver struct {
	cfg    Config
	schema schema
	spare  sync.Pool // of *batch
}

// New reports its mistakes as those of the field "entities". It returns a Receiver even then.
func New(cfg Config) (*Receiver, error) {
	schema, err := newSchema(cfg.Entities, cfg.Everything)
	return &Receiver{cfg: cfg, schema: schema}, err
}

// Types returns the declared types, in order.
func (rc *Receiver) Types() []string { return slices.Sorted(maps.Keys(rc.schema.types)) }

// Handle is an [httpserve.Handler].
func (rc *Receiver) Handle(r *httpserve.Request) httpserve.Reply {
	to, ok := routeOf(r.Path)
	switch {
	case !ok:
		return httpserve.Text(http.StatusNotFound, "no NGSI operation is served at this path")
	case r.Method != http.MethodPost:
		return httpserve.Text(http.StatusMethodNotAllowed, "NGSI requests are sent with POST").With("Allow", http.MethodPost)
	}
	content, refusal := readBody(r, to.version == ngsi.V1)
	if refusal != nil {
		return *refusal
	}
	b, ok := rc.spare.Get().(*batch)
	if !ok {
		b = new(batch)
	}
	x := exchange{Receiver: rc, batch: b, route: to, request: r, body: content}
	reply := x.serve()
	if b.reset() {
		rc.spare.Put(b)
	}
	return reply
}
