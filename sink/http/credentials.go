package http

import (
	"cmp"
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// nameCredentials says, for an error, what a sink must not give to a stranger. It is empty if there is nothing.
func nameCredentials(cfg *Config, headers event.Fields) string {
	if cfg.Auth != nil || cfg.Authorize != nil || len(cfg.Secrets) > 0 {
		return "the sink's credentials"
	}
	for _, h := range headers {
		if !isDescriptive(h.Name) && redact.MayHoldSecret(h.Name, h.Value) {
			return "the sink's " + h.Name + " header"
		}
	}
	return ""
}

// refuseStranger fails if credentials would go to a host that only an event vouches for.
func (s *Sink) refuseStranger(o *origin, n *sink.Notification) error {
	if !o.stranger || s.credentials == "" && o.authorization == "" && !n.HasCredentials {
		return nil
	}
	// A URL's userinfo may be the configured part of a template whose host is the event's.
	what := cmp.Or(s.credentials, "the user and password in the URL")
	if n.HasCredentials {
		what = "the action's credentials"
	}
	return sink.Permanent(o.wrap(fmt.Errorf(
		"the event chose this host, and it would be sent %s; to permit that, pass --allow-host %s or list it in allow_hosts",
		what, o.hostname)))
}

// knows reports whether the configuration names o. Where a name leads does not
// count, as anyone can point a name of their own anywhere.
func (c *origins) knows(o *origin) bool {
	if c.home != nil && c.home.secure == o.secure && c.home.address == o.address {
		return true
	}
	return c.guard.Lists(o.hostname)
}
