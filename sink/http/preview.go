package http

import (
	"slices"
	"strconv"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// Preview returns n with the method, URL, headers and body that Send would use,
// and with credentials hidden. It fetches no token and looks up no name, so of
// the hosts that the address guard refuses it knows only IP addresses and localhost.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	var req request
	if err := s.build(&req, &n); err != nil {
		return sink.Notification{}, err
	}
	if err := s.sign(&req, n.IdempotencyKey); err != nil {
		return sink.Notification{}, err
	}

	args := slices.Clone(n.Args)
	for i, arg := range args {
		args[i].Value = redact.Arg(arg.Name, arg.Value)
	}
	shownURL := appendArgs([]byte(redact.URL(req.origin.name+string(req.target[:req.argsAt]))), args)

	n.Method, n.URL, n.Args, n.Headers = req.method, s.hideDeclared(string(shownURL)), nil, nil
	if req.host != req.origin.host {
		n.Headers = append(n.Headers, event.Field{Name: "Host", Value: req.host})
	}
	for _, h := range req.headers {
		n.Headers = append(n.Headers, event.Field{Name: h.Name, Value: s.hideDeclared(redact.Header(h.Name, h.Value))})
	}
	if req.hasLength() {
		n.Headers = append(n.Headers, event.Field{Name: "Content-Length", Value: strconv.Itoa(len(req.body))})
	}
	n.ContentType, _ = n.Headers.Get("Content-Type")
	if n.Body = req.body; len(n.Body) > 0 {
		n.Body = []byte(s.hideDeclared(string(n.Body)))
	}
	return n, nil
}

func (s *Sink) hideDeclared(text string) string { return s.declaredSecrets().Remove(text) }
