// Package service holds what the sinks for chat and paging services share: how a
// body is read as a message, how that is fitted to limits, and how it is posted.
package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// A Spec describes a service that takes each notification as the JSON of a P.
type Spec[P any] struct {
	HTTP    httpsink.Config
	Traits  sink.Traits
	Compose func(sink.Notification) (P, error)
	// PublicURL says that the URL's path is no secret, and may show in a preview.
	PublicURL bool
}

// A Sink posts to one URL, whatever a notification asks for.
type Sink[P any] struct {
	spec Spec[P]
	http *httpsink.Sink
}

// New reports any mistakes in spec.HTTP together with the caller's own.
func New[P any](spec Spec[P], mistakes ...error) (*Sink[P], error) {
	out, err := httpsink.New(spec.HTTP)
	if all := errors.Join(append(mistakes, err)...); all != nil {
		if err == nil {
			_ = out.Close() // it has joined its pool
		}
		return nil, all
	}
	return &Sink[P]{spec: spec, http: out}, nil
}

// Send makes one attempt.
func (s *Sink[P]) Send(ctx context.Context, n sink.Notification) error {
	n, err := s.request(n)
	if err != nil {
		return err
	}
	return s.http.Send(ctx, n)
}

// Preview returns the request that Send would make, with its secret hidden.
func (s *Sink[P]) Preview(n sink.Notification) (sink.Notification, error) {
	n, err := s.request(n)
	if err == nil {
		n, err = s.http.Preview(n)
	}
	if err != nil {
		return sink.Notification{}, err
	}
	if !s.spec.PublicURL {
		n.URL = redact.Origin(n.URL) + "/" + redact.Hidden
	}
	return n, nil
}

// Traits declares the service's rate limit.
func (s *Sink[P]) Traits() sink.Traits { return s.spec.Traits }

// Close closes the connections that no other sink shares.
func (s *Sink[P]) Close() error { return s.http.Close() }

var errRerouted = errors.New("this sink posts only to its own url; remove url, method and args from the action")

// request leaves an action no say in where the secret goes. Even a header, Host, would have one.
func (s *Sink[P]) request(n sink.Notification) (sink.Notification, error) {
	if n.URL != "" || len(n.Args) > 0 || n.Method != "" && !strings.EqualFold(n.Method, http.MethodPost) {
		return n, sink.Permanent(errRerouted)
	}
	payload, err := s.spec.Compose(n)
	if err != nil {
		return n, sink.Permanent(err)
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // as JSONBytes assumes
	if err := encoder.Encode(payload); err != nil {
		return n, sink.Permanent(fmt.Errorf("encode the message: %w", err))
	}
	n.Headers, n.Body, n.ContentType = traceheader.Only(n.Headers), bytes.TrimSpace(body.Bytes()), "application/json"
	return n, nil
}

// Decode returns as much of a reply's JSON as fits a T. What a proxy answered may give nothing.
func Decode[T any](r *httpsink.Reply) T {
	var reply T
	body, _ := r.Body()
	_ = json.Unmarshal(body, &reply)
	return reply
}
