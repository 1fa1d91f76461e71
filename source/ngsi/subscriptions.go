package ngsi

import (
	"context"
	"net/url"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/subscribe"
)

// subscriptions returns one want for each provider of each entity.
func (c *Config) subscriptions() (subscribe.Config, error) {
	cfg := subscribe.Config{Duration: c.SubscriptionDuration}
	host, err := url.Parse(c.Host)
	reachable := err == nil && (host.Scheme == "http" || host.Scheme == "https") && host.Host != ""
	for _, e := range c.Entities {
		for _, p := range e.Providers {
			if !reachable {
				return cfg, check.Fieldf("host", "must be the URL at which providers reach this source, starting with http:// or https://")
			}
			cfg.Wants = append(cfg.Wants, subscribe.Want{
				Provider:  p,
				Entity:    ngsi.Entity{Type: e.Type, ID: e.ID, Pattern: e.Pattern, Attributes: e.Attributes},
				Reference: (&url.URL{Scheme: host.Scheme, Host: host.Host, Path: notifyPath(p.Speaks())}).String(),
			})
		}
	}
	return cfg, nil
}

func notifyPath(version Version) string {
	switch version {
	case V2:
		return "/v2/notify"
	case LD:
		return "/ngsi-ld/v1/notify"
	default:
		return "/ngsi10/notifyContext"
	}
}

// KeepSubscriptions implements source.Subscriber: Close then leaves the subscriptions
// at their providers. The next source of the same name, on the same store, keeps
// those that it still wants and ends the rest.
func (s *Source) KeepSubscriptions() { s.subscriptions.Keep() }

// Unsubscribe ends the subscriptions within a few seconds, for a source that will
// not run again. Call it once the engine has stopped. Close does the same, except
// after KeepSubscriptions or on a store that replicas share.
func (s *Source) Unsubscribe(ctx context.Context) error { return s.subscriptions.Unsubscribe(ctx) }

// OwnsSubscription reports whether a notification is for s, given its subscription
// id and the raw query of its URL. The query identifies one that has overtaken the
// provider's reply.
func (s *Source) OwnsSubscription(id, query string) bool { return s.subscriptions.Owns(id, query) }

// admit reports whether to take the notification. It empties one that repeats
// what another subscription has just reported.
func (x *exchange) admit() bool {
	if x.subscriptions == nil {
		return false
	}
	if x.anySubscription && !x.OwnsSubscription(x.subscription, x.request.Query) {
		return true
	}
	verdict := x.subscriptions.Admit(x.subscription, x.request.Query, x.digest)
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
