package receive

import (
	"net/http"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi/protocol"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
)

// Parts are what a listener needs of each source that stands behind it.
type Parts struct {
	Server        *httpserve.Server
	Subscriptions *subscribe.Manager
}

// A Hatch leads to a source's Parts. The source embeds it under an unexported
// name, so that [PartsOf] can reach them and a host cannot.
type Hatch struct{ parts Parts }

// NewHatch returns the Hatch that leads to parts.
func NewHatch(parts Parts) Hatch { return Hatch{parts} }

func (h *Hatch) open() *Parts { return &h.parts }

// PartsOf returns the Parts of a source that embeds a [Hatch].
func PartsOf(source interface{ open() *Parts }) *Parts { return source.open() }

// Unconfigured answers for a listener that has no source to pass a request to.
func Unconfigured(r *httpserve.Request) httpserve.Reply {
	return (&Receiver{Schema: new(protocol.Schema)}).Handle(r)
}

// SubscriptionID returns the subscription that a notification names, and nothing
// for any other request. The request can still be served, unless there is a refusal.
func SubscriptionID(r *httpserve.Request) (id string, refusal *httpserve.Reply) {
	route, ok := protocol.RouteOf(r.Path)
	if !ok || !route.Notifies() || r.Method != http.MethodPost {
		return "", nil
	}
	body, refusal := readBody(r, route)
	if refusal != nil {
		return "", refusal
	}
	return body.SubscriptionID(), nil
}
