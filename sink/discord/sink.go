// Package discord posts notifications to a Discord webhook.
//
// Text becomes a plain message. A JSON object of text, title, severity, fields
// and link, or any other JSON, becomes an embed. Markdown in either is escaped.
package discord

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Config describes a Discord webhook.
type Config struct {
	// URL is the webhook's, and is kept secret. Add ?thread_id=ID to post in a thread.
	URL string `yaml:"url,omitempty" validate:"required"`
	// Username replaces the webhook's own name.
	Username string `yaml:"username,omitempty" validate:"max=80"`
	// Forum starts a post for each message, as a forum channel needs without a thread_id.
	Forum bool `yaml:"forum,omitempty"`
	// Mentions are notified of every message but a resolve. Each is "here",
	// "everyone", "user:ID" or "role:ID".
	Mentions []string `yaml:"mentions,omitempty" validate:"max=20"`

	// Timeout, TLS, Proxy, Pool and Client are as in [httpsink.Config].
	Timeout time.Duration  `yaml:"timeout,omitempty" file:"positive"`
	TLS     httpsink.TLS   `yaml:"tls,omitempty"`
	Proxy   string         `yaml:"proxy,omitempty"`
	Pool    *httpsink.Pool `yaml:"-" validate:"-"`
	Client  *http.Client   `yaml:"-" validate:"-"`
}

// A Sink posts each notification as one message.
// It is a [sink.Sink], a [sink.Describer], a [sink.Previewer] and an [io.Closer].
type Sink struct {
	*webhook
	limits *limits
}

type webhook = service.Sink[payload]

// New checks cfg. It opens no connection.
func New(cfg Config) (*Sink, error) {
	mentions, mentionsErr := parseMentions(cfg.Mentions)
	c, l := composer{username: cfg.Username, forum: cfg.Forum, mentions: mentions}, new(limits)
	hook, err := service.New(service.Spec[payload]{
		HTTP: httpsink.Config{
			URL: withWait(cfg.URL), Judge: l.judge,
			Timeout: cfg.Timeout, TLS: cfg.TLS, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
		},
		Traits:  sink.Traits{Concurrency: 1, Rate: 0.5, Burst: 4},
		Compose: func(n sink.Notification) (payload, error) { return c.compose(service.Read(n)), nil },
	}, check.Struct(cfg), mentionsErr)
	if err != nil {
		return nil, err
	}
	return &Sink{hook, l}, nil
}

// Send makes one attempt, after a wait if Discord's last reply left no requests to spare.
// Once Discord has said that the webhook is gone, it fails without asking again.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	if err := s.limits.await(ctx); err != nil {
		return err
	}
	return s.webhook.Send(ctx, n)
}

// withWait asks for the outcome: otherwise Discord answers 204 even for a message that it drops.
func withWait(rawURL string) string {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Host == "" {
		return rawURL // the HTTP sink says what is wrong
	}
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	return u.String()
}
