package ngsi

import (
	"context"
	"net/url"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/protocol"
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
				Entity:    e.declaration(),
				Reference: (&url.URL{Scheme: host.Scheme, Host: host.Host, Path: protocol.NotifyPath(ngsi.VersionOf(p))}).String(),
			})
		}
	}
	return cfg, nil
}

// KeepSubscriptions implements source.Subscriber: Close then leaves the subscriptions
// at their providers. The next source of the same name, on the same store, keeps
// those that it still wants and ends the rest.
func (s *Source) KeepSubscriptions() { s.subscriptions.Keep() }

// Unsubscribe ends the subscriptions within a few seconds, for a source that will
// not run again. Call it once the engine has stopped. Close does the same, except
// after KeepSubscriptions or on a store that replicas share.
func (s *Source) Unsubscribe(ctx context.Context) error { return s.subscriptions.Unsubscribe(ctx) }
