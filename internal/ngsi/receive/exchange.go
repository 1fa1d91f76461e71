package receive

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/source"
)

// What things cost in memory while a request waits, beyond their text.
const (
	elementOverhead = 480
	fieldOverhead   = 80
)

// An exchange is one request on its way to an answer.
type exchange struct {
	*Receiver
	*batch
	route
	request *httpserve.Request
	body    body
}

func (x *exchange) serve() httpserve.Reply {
	switch {
	case x.version != ngsi.V1 && x.notify:
		return x.notification()
	case x.version != ngsi.V1:
		return x.updateV2()
	case x.notify:
		return x.notifyV1()
	case x.v1.name == "updateContext":
		return x.updateV1()
	default:
		return x.unsupportedV1()
	}
}

// submit hands over an event for each good element, and waits for their outcome.
// A bad element is left with its error. In a notification it is handed over too,
// as a dead letter, since a provider does not read its answer.
func (x *exchange) submit() (refusal *httpserve.Reply) {
	if refusal := x.request.Hold(len(x.elements)*elementOverhead + x.fieldCount*fieldOverhead); refusal != nil {
		return refusal
	}
	for i := range x.elements {
		e := &x.elements[i]
		var m source.Message
		if e.err == nil {
			m, e.err = x.schema.flatten(x.batch, e, x.version == ngsi.V1)
		}
		if e.err != nil && !x.notify {
			continue
		} else if e.err != nil {
			m = source.Message{Data: e.raw.AppendJSON(nil), Err: fmt.Errorf("NGSI notification, entity %d: %w", i+1, e.err)}
		}
		if refusal := x.request.Hold(len(m.Data)); refusal != nil {
			return refusal
		}
		x.messages = append(x.messages, m)
	}
	return x.offer()
}

// reject disposes of a request that cannot be taken at all. A notification becomes a dead letter.
func (x *exchange) reject(cause error) (refusal *httpserve.Reply) {
	if x.notify {
		x.messages = append(x.messages, source.Message{Data: x.body.data, Err: fmt.Errorf("NGSI notification: %w", cause)})
	}
	if refusal = x.offer(); refusal == nil && errors.Is(cause, errTooMany) {
		refusal = new(httpserve.Text(http.StatusRequestEntityTooLarge, cause.Error()))
	}
	return refusal
}

func (x *exchange) offer() (refusal *httpserve.Reply) {
	if len(x.messages) == 0 || x.cfg.Offer == nil {
		return nil
	}
	if headers := traceheader.Read(x.request.Header); headers != nil {
		for i := range x.messages {
			x.messages[i].Headers = headers
		}
	}
	if err := x.cfg.Offer(x.request.Reading, x.messages); err != nil {
		return new(httpserve.Unsettled(err))
	}
	return nil
}

// admit reports whether to take the notification. It empties one that repeats
// what another subscription has just reported.
func (x *exchange) admit() bool {
	if x.cfg.Subscriptions == nil {
		return false
	}
	if x.cfg.AnySubscription && !x.cfg.Subscriptions.Owns(x.subscription, x.request.Query) {
		return true
	}
	verdict := x.cfg.Subscriptions.Admit(x.subscription, x.request.Query, x.digest)
	if verdict == subscribe.Twin {
		clear(x.elements)
		x.elements = x.elements[:0]
	}
	return verdict != subscribe.Unknown
}

func (b *batch) digest() uint64 {
	var text []byte
	for i := range b.elements {
		text = b.elements[i].raw.AppendJSON(text)
	}
	return xxhash.Sum64(text)
}
