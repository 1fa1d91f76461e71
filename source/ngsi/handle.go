package ngsi

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/source"
)

// What things cost in memory while a request waits, beyond their text.
const (
	elementOverhead = 480
	fieldOverhead   = 80
)

// A route is what a path is for.
type route struct {
	version Version
	notify  bool
	v1      operation
}

func routeOf(path string) (route, bool) {
	switch path = strings.TrimSuffix(path, "/"); path {
	case "/v2/op/update":
		return route{version: V2}, true
	case "/v2/notify", "/v2/op/notify":
		return route{version: V2, notify: true}, true
	case "/ngsi-ld/v1/notify":
		return route{version: LD, notify: true}, true
	}
	prefix, name, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	op, ok := operationNamed(name)
	return route{version: V1, notify: name == "notifyContext", v1: op}, ok && (prefix == "v1" || prefix == "ngsi10" || prefix == "NGSI10")
}

func (s *Source) handle(r *httpserve.Request) httpserve.Reply {
	to, ok := routeOf(r.Path)
	switch {
	case !ok:
		return httpserve.Text(http.StatusNotFound, "no NGSI operation is served at this path")
	case r.Method != http.MethodPost:
		return httpserve.Text(http.StatusMethodNotAllowed, "NGSI requests are sent with POST").With("Allow", http.MethodPost)
	}
	content, refusal := readBody(r, to.version == V1)
	if refusal != nil {
		return *refusal
	}
	b, ok := s.spare.Get().(*batch)
	if !ok {
		b = new(batch)
	}
	x := exchange{Source: s, batch: b, route: to, request: r, body: content}
	reply := x.serve()
	if b.reset() {
		s.spare.Put(b)
	}
	return reply
}

// Unconfigured answers for a listener that has no source to pass a request to, as
// a source would that knows no type and no subscription.
func Unconfigured(r *httpserve.Request) httpserve.Reply { return new(Source).handle(r) }

// SubscriptionID returns the subscription that a notification names, and nothing
// for any other request. The request can still be served, unless there is a refusal.
func SubscriptionID(r *httpserve.Request) (id string, refusal *httpserve.Reply) {
	to, ok := routeOf(r.Path)
	if !ok || !to.notify || r.Method != http.MethodPost {
		return "", nil
	}
	content, refusal := readBody(r, to.version == V1)
	if refusal != nil {
		return "", refusal
	}
	object, _ := content.object() // whoever serves it says what is wrong
	return member(object, "subscriptionId").Text(), nil
}

// An exchange is one request on its way to an answer.
type exchange struct {
	*Source
	*batch
	route
	request *httpserve.Request
	body    body
}

func (x *exchange) serve() httpserve.Reply {
	switch {
	case x.version != V1 && x.notify:
		return x.notification()
	case x.version != V1:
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
	if refusal := x.request.Hold(len(x.elements)*elementOverhead + len(x.fields)*fieldOverhead); refusal != nil {
		return refusal
	}
	for i := range x.elements {
		e := &x.elements[i]
		var m source.Message
		if e.err == nil {
			m, e.err = x.schema.flatten(x.batch, e, x.version == V1)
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
	if len(x.messages) == 0 || x.push == nil {
		return nil
	}
	if headers := traceheader.Read(x.request.Header); headers != nil {
		for i := range x.messages {
			x.messages[i].Headers = headers
		}
	}
	if err := x.push.Offer(x.request.Reading, x.messages, x.server.Timeout()); err != nil {
		return new(httpserve.Unsettled(err))
	}
	return nil
}
