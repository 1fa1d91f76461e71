package http

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// Lengths in characters.
const (
	excerptLength = 200
	errorLength   = 500
)

// cause turns a transport's error into the reason that a person would give.
func (s *Sink) cause(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*netguard.RefusedError](err); ok {
		return sink.Permanent(refusal)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if isTimeout(err) {
		return fmt.Errorf("no reply within %v: %w", s.timeout, err)
	}
	return err
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// explain names the destination in an error whose text other code wrote, and removes any secret.
func (s *Sink) explain(req *request, err error) error {
	if _, ours := errors.AsType[*netguard.RefusedError](err); !ours {
		err = s.secretsOf(req).Clean(err, errorLength)
	}
	return req.origin.wrap(err)
}

// secretsOf collects all that must not show if a server quotes req back.
func (s *Sink) secretsOf(req *request) *redact.Secrets {
	secrets := s.declaredSecrets()
	secrets.AddTarget(string(req.target[:req.argsAt]))
	if len(req.args) > 0 {
		secrets.Add(string(req.target[req.argsAt+1:]))
	}
	for _, arg := range req.args {
		if redact.IsSecretName(arg.Name) {
			secrets.Add(arg.Value)
		}
	}
	for _, h := range req.headers {
		_, configured := s.headers.Get(h.Name)
		if configured && !isDescriptive(h.Name) || redact.Header(h.Name, h.Value) != h.Value {
			secrets.AddHeader(h.Name, h.Value)
		}
	}
	for _, h := range req.authorization {
		secrets.AddHeader(h.Name, h.Value)
	}
	secrets.AddHeader("Authorization", req.origin.authorization)
	if proxy := req.origin.proxy; proxy != nil {
		secrets.AddURL(proxy.String())
	}
	return secrets
}

func (s *Sink) declaredSecrets() *redact.Secrets {
	secrets := new(redact.Secrets)
	for _, secret := range s.secrets {
		secrets.Add(secret)
	}
	return secrets
}

// isDescriptive reports whether a header is known to hold no secret.
func isDescriptive(name string) bool {
	return slices.Contains([]string{"accept", "accept-encoding", "content-type", "user-agent"}, strings.ToLower(name))
}
