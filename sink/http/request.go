package http

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/httpname"
	"github.com/tocsin/tocsin/sink"
)

const userAgent = "tocsin"

// A request is a notification made ready for any transport: every part is
// checked and escaped, and safe to write as it is.
type request struct {
	method string
	origin *origin
	// target is the path and query. The notification's args start at argsAt.
	target []byte
	argsAt int
	// host is the Host header, and headers are the rest, except for Content-Length.
	host    string
	headers event.Fields
	body    []byte

	timeout time.Duration
	// bodyWait is how long the reply's body may take once its status is in.
	bodyWait time.Duration

	// These are already part of target and headers, and are kept for their secrets.
	args, authorization event.Fields
}

// reset lets go of the caller's memory and keeps the request's own.
func (r *request) reset() {
	clear(r.headers)
	*r = request{target: r.target[:0], headers: r.headers[:0]}
}

// build is the one place where a notification becomes a request.
func (s *Sink) build(req *request, n *sink.Notification) (err error) {
	rawURL := cmp.Or(n.URL, s.url)
	if rawURL == "" {
		return sink.Permanent(errors.New("no URL: neither the sink nor the notification has one"))
	}
	prefix, rest := splitURL(rawURL)
	if req.origin, err = s.origins.get(prefix, n.URL != "" && !n.TrustedHost); err != nil {
		return err
	}
	if err := s.refuseStranger(req.origin, n); err != nil {
		return err
	}
	req.target = appendTarget(req.target, rest)
	req.argsAt, req.args = len(req.target), n.Args
	req.target = appendArgs(req.target, n.Args)

	req.method = s.method
	if n.Method != "" && n.Method != s.method {
		method, err := httpname.Method(n.Method)
		if err != nil {
			return sink.Permanent(req.origin.wrap(fmt.Errorf("the method %w", err)))
		}
		req.method = cmp.Or(method, s.method)
	}
	if req.method != http.MethodGet && req.method != http.MethodHead {
		req.body = n.Body
	}
	if err := s.buildHeaders(req, n); err != nil {
		return sink.Permanent(req.origin.wrap(err))
	}

	req.timeout, req.bodyWait = s.timeout, s.timeout
	if s.judge == nil {
		// The status has settled the matter, so a slow body is not worth holding a slot for.
		req.bodyWait = time.Second
	}
	return nil
}

// buildHeaders lays the notification's headers over the sink's, and those over the defaults.
func (s *Sink) buildHeaders(req *request, n *sink.Notification) error {
	req.host = req.origin.host
	for _, h := range s.headers {
		if h.Value != "" {
			req.add(h.Name, h.Value)
		}
	}
	if len(req.body) > 0 {
		s.addDefault(req, "Content-Type", cleanValue(n.ContentType))
	}
	s.addDefault(req, "Authorization", req.origin.authorization)
	s.addDefault(req, "Idempotency-Key", cleanValue(n.IdempotencyKey))
	s.addDefault(req, "Accept-Encoding", "gzip")
	s.addDefault(req, "User-Agent", userAgent)
	return req.override(n.Headers)
}

func (s *Sink) addDefault(req *request, name, value string) {
	if value != "" && !hasHeader(s.headers, name) {
		req.headers = append(req.headers, event.Field{Name: name, Value: value})
	}
}

// override adds headers that nobody has checked, in place of any of the same name.
func (r *request) override(headers event.Fields) error {
	if len(headers) == 0 {
		return nil
	}
	r.headers = slices.DeleteFunc(r.headers, func(h event.Field) bool { return hasHeader(headers, h.Name) })
	for _, h := range headers {
		if !httpguts.ValidHeaderFieldName(h.Name) {
			return fmt.Errorf("%.40q is not a valid header name", h.Name)
		}
		if !isFraming(h.Name) {
			r.add(h.Name, cleanValue(h.Value))
		}
	}
	if !httpguts.ValidHostHeader(r.host) {
		return errors.New("the Host header is not a valid host")
	}
	return nil
}

// authorizeWith adds headers whose values are secrets.
func (r *request) authorizeWith(headers event.Fields) error {
	r.authorization = append(r.authorization, headers...)
	return sink.Permanent(r.override(headers))
}

func (r *request) add(name, value string) {
	if sameName(name, "Host") {
		r.host = cmp.Or(value, r.host)
		return
	}
	r.headers = append(r.headers, event.Field{Name: name, Value: value})
}

// hasLength reports whether the request states its Content-Length.
func (r *request) hasLength() bool {
	return len(r.body) > 0 || r.method == http.MethodPost || r.method == http.MethodPut || r.method == http.MethodPatch
}

func sameName(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

func hasHeader(headers event.Fields, name string) bool {
	return slices.ContainsFunc(headers, func(h event.Field) bool { return sameName(h.Name, name) })
}

// isFraming reports whether a header is the transport's alone, as it says where
// a request ends or what becomes of the connection.
func isFraming(name string) bool {
	for _, framing := range [...]string{
		"Connection", "Content-Length", "Expect", "Keep-Alive", "TE", "Trailer", "Transfer-Encoding", "Upgrade",
	} {
		if sameName(name, framing) {
			return true
		}
	}
	return false
}

// cleanValue turns line breaks and other control characters into spaces.
func cleanValue(value string) string {
	if !httpguts.ValidHeaderFieldValue(value) {
		clean := []byte(value)
		for i, c := range clean {
			if c < ' ' || c == 0x7f {
				clean[i] = ' '
			}
		}
		value = string(clean)
	}
	return strings.TrimSpace(value)
}
