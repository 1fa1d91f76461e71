// Package pagerduty triggers and resolves alerts through PagerDuty's Events API v2.
//
// A body is text, a JSON object of text, title, severity, fields and link, or
// any other JSON, which becomes the alert's custom details.
package pagerduty

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Config describes a PagerDuty integration.
type Config struct {
	// RoutingKey is the integration key, and is kept secret.
	RoutingKey string `yaml:"routing_key,omitempty" validate:"required"`
	// URL defaults to https://events.pagerduty.com/v2/enqueue.
	URL string `yaml:"url,omitempty"`
	// Severity is for a body that names none that is known. It defaults to "error".
	Severity string `yaml:"severity,omitempty" validate:"omitempty,oneofci=critical error warning info"`
	// Source names the affected system. It defaults to "tocsin".
	Source string `yaml:"source,omitempty" validate:"max=255"`
	// Component, Group and Class go with every alert. Class defaults to the rule's name.
	Component string `yaml:"component,omitempty" validate:"max=255"`
	Group     string `yaml:"group,omitempty" validate:"max=255"`
	Class     string `yaml:"class,omitempty" validate:"max=255"`

	// Timeout, TLS, Proxy, Pool and Client are as in [httpsink.Config].
	Timeout time.Duration  `yaml:"timeout,omitempty" file:"positive"`
	TLS     httpsink.TLS   `yaml:"tls,omitempty"`
	Proxy   string         `yaml:"proxy,omitempty"`
	Pool    *httpsink.Pool `yaml:"-" validate:"-"`
	Client  *http.Client   `yaml:"-" validate:"-"`
}

// A Sink sends each notification as a trigger, or as a resolve if it is marked so.
// It is a [sink.Sink], a [sink.Describer], a [sink.Previewer] and an [io.Closer].
type Sink struct{ *endpoint }

type endpoint = service.Sink[request]

const (
	defaultURL = "https://events.pagerduty.com/v2/enqueue"
	keyLength  = 32
	// advisedWait is how long PagerDuty asks a throttled sender to stay away.
	advisedWait = 30 * time.Second
)

// New checks cfg. It opens no connection.
func New(cfg Config) (*Sink, error) {
	var keyErr error
	if cfg.RoutingKey = strings.TrimSpace(cfg.RoutingKey); cfg.RoutingKey != "" && len(cfg.RoutingKey) != keyLength {
		keyErr = check.Fieldf("routing_key", "must be the %d characters of an Events API v2 integration key", keyLength)
	}
	out, err := service.New(service.Spec[request]{
		HTTP: httpsink.Config{
			URL: cmp.Or(cfg.URL, defaultURL), Judge: judge, Secrets: []string{cfg.RoutingKey},
			Timeout: cfg.Timeout, TLS: cfg.TLS, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
		},
		// With its burst, this is under 120 in a minute.
		Traits:    sink.Traits{Concurrency: 4, Rate: 1.8, Burst: 10},
		Compose:   cfg.compose,
		PublicURL: true,
	}, check.Struct(cfg), keyErr)
	if err != nil {
		return nil, err
	}
	return &Sink{out}, nil
}

type refusal struct {
	Message string   `json:"message"`
	Errors  []string `json:"errors"`
}

func judge(r *httpsink.Reply) error {
	reply := service.Decode[refusal](r)
	err := r.Explain(strings.Trim(reply.Message+": "+strings.Join(reply.Errors, "; "), ": "))
	if wait, throttled := sink.RetryDelay(err); throttled && wait == 0 {
		return sink.RetryAfter(err, advisedWait)
	}
	return err
}
