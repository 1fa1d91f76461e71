package protocol

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/source"
)

// What things cost in memory while a request waits, beyond their text.
const (
	elementOverhead = 480
	fieldOverhead   = 80
)

// An exchange is one request on its way to an answer.
type exchange struct {
	*batch
	Route
	schema *Schema
	query  string
	body   Body
	server Server
}

func (x *exchange) serve() Answer {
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
func (x *exchange) submit() (refusal *Answer) {
	if refusal := x.server.Hold(len(x.elements)*elementOverhead + x.fieldCount*fieldOverhead); refusal != nil {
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
		if refusal := x.server.Hold(len(m.Data)); refusal != nil {
			return refusal
		}
		x.messages = append(x.messages, m)
	}
	return x.offer()
}

// reject disposes of a request that cannot be taken at all. A notification becomes a dead letter.
func (x *exchange) reject(cause error) (refusal *Answer) {
	if x.notify {
		x.messages = append(x.messages, source.Message{Data: x.body.Data, Err: fmt.Errorf("NGSI notification: %w", cause)})
	}
	if refusal = x.offer(); refusal == nil && errors.Is(cause, errTooMany) {
		refusal = &Answer{Status: httpTooLarge, Body: cause.Error() + "\n"}
	}
	return refusal
}

func (x *exchange) offer() (refusal *Answer) {
	if len(x.messages) == 0 || !x.schema.configured() {
		return nil
	}
	return x.server.Offer(x.messages)
}

// admit reports whether to take the notification. It empties one that repeats another.
func (x *exchange) admit() bool {
	known, repeats := x.server.Admit(x.subscription, x.digest)
	if repeats {
		clear(x.elements)
		x.elements = x.elements[:0]
	}
	return known
}

func (b *batch) digest() uint64 {
	var text []byte
	for i := range b.elements {
		text = b.elements[i].raw.AppendJSON(text)
	}
	return xxhash.Sum64(text)
}
