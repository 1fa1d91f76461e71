// Package sink defines where notifications go.
//
// A driver makes one attempt and says how it went. The engine queues, limits,
// retries and stores. Package sinktest checks a driver against this contract.
package sink

import (
	"context"

	"github.com/tocsin/tocsin/event"
)

// A Sink delivers notifications.
// It may also be a [Describer], an [Orderer], a [Splitter], a [Previewer] or an [io.Closer].
type Sink interface {
	// Send makes one attempt and returns nil once the other side has accepted n.
	// It is called concurrently, returns promptly once ctx is done, and does not
	// change n's slices. It should limit its own time: ctx allows some five minutes.
	//
	// An error is retried unless it is [Permanent]; see also [RetryAfter]. Its text
	// is logged and stored, so it must hold no secret.
	Send(ctx context.Context, n Notification) error
}

// Func lets a plain function be a [Sink].
type Func func(ctx context.Context, n Notification) error

// Send calls f.
func (f Func) Send(ctx context.Context, n Notification) error { return f(ctx, n) }

// A Notification is an action's templates, rendered for one event.
type Notification struct {
	// IdempotencyKey is the same for every attempt at this notification, across
	// restarts and replicas, so that a receiver can drop repeats.
	IdempotencyKey string
	// Rule names the rule that matched.
	Rule string
	// OrderKey is shared by the notifications that must arrive in order, if any.
	OrderKey string
	// Incident is shared by the notifications of one key of a rule that resolves,
	// and Resolved marks the one that ends it. Other rules leave both unset.
	Incident string
	Resolved bool

	// Recipient is the one to deliver to, if the sink is a [Splitter].
	Recipient string

	// Method and URL override the sink's own where they are not empty.
	Method, URL string
	// TrustedHost says that the host of URL was written in the configuration.
	// Otherwise the event chose it, and a sink must guard against where it points.
	TrustedHost bool
	// HasCredentials says, of a notification whose host the event chose, that its
	// action put a secret in it. A sink must not give that to a host it does not know.
	HasCredentials bool
	// Args are named values beside the body: for HTTP, the query. They are not escaped.
	Args event.Fields
	// Headers are added to the sink's own, replacing any of the same name.
	Headers event.Fields

	// Body is the payload, and ContentType its media type.
	Body        []byte
	ContentType string
}

// A Describer is a sink that tells the engine how to treat it.
type Describer interface {
	Traits() Traits
}

// Traits are a sink's defaults. A zero field leaves the choice to the engine.
type Traits struct {
	// Concurrency is how many calls to Send one destination takes at once.
	Concurrency int
	// Rate is how many it takes in a second, after a first Burst.
	Rate  float64
	Burst int
	// ContentType is the media type that the sink is configured to send.
	ContentType string
	// ListArg names an argument that is a list, such as of recipients. A notification
	// has one of that name for each item, so the sink never splits an event's text.
	ListArg string
	// HTTP says that a method and the names of headers must be as HTTP has them,
	// so that the engine refuses an action whose every delivery would fail.
	HTTP bool
}

// An Orderer is a sink whose notifications have an order of their own, as the
// updates of one entity do.
type Orderer interface {
	// OrderKey returns n's key, for an action that names none. It does no I/O.
	OrderKey(n Notification) string
}

// A Splitter is a sink whose notifications have recipients. The engine makes a
// delivery for each, so that one who cannot be reached costs the others nothing.
type Splitter interface {
	// Recipients returns at least one, and does no I/O. An error makes a dead letter.
	Recipients(n Notification) ([]string, error)
}

// A Previewer is a sink that can show what it would send.
type Previewer interface {
	// Preview returns n as it would go out: with the sink's own settings applied,
	// Args folded into the URL where there is one, and secrets hidden. It does no
	// I/O, and fails where Send would refuse n before sending it.
	Preview(n Notification) (Notification, error)
}
