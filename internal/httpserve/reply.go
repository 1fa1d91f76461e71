package httpserve

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

// A Reply is the answer to a request.
type Reply struct {
	Status int
	// ContentType is plain text if it is empty. Browsers are told not to guess another.
	ContentType string
	Headers     event.Fields
	Body        string
}

// Text returns a reply of one line.
func Text(status int, line string) Reply { return Reply{Status: status, Body: line + "\n"} }

// Later returns a reply that asks the sender to try again.
func Later(status int, line string) Reply { return Text(status, line).With("Retry-After", "1") }

// With returns r with one more header.
func (r Reply) With(name, value string) Reply {
	r.Headers = append(slices.Clip(r.Headers), event.Field{Name: name, Value: value})
	return r
}

// NotReady is the reply while the engine is not reading.
func NotReady() Reply { return Later(http.StatusServiceUnavailable, "not taking events now") }

// Unsettled is the reply when [source.Push.Offer] fails. The engine's own words
// are for its log: they may name a store or a destination.
func Unsettled(err error) Reply {
	if errors.Is(err, source.ErrUnread) || errors.Is(err, source.ErrClosed) {
		return NotReady()
	}
	return Later(http.StatusServiceUnavailable, "the events could not all be delivered or stored; send them again")
}

func notFound() Reply { return Text(http.StatusNotFound, "nothing is served at this path") }
func tooSlow() Reply  { return Text(http.StatusRequestTimeout, "the request took too long to arrive") }

func (r Reply) setHeaders(set func(name, value string)) {
	for _, h := range r.Headers {
		set(h.Name, h.Value)
	}
	if r.Body != "" {
		set("Content-Type", cmp.Or(r.ContentType, "text/plain; charset=utf-8"))
		set("X-Content-Type-Options", "nosniff")
	}
}
