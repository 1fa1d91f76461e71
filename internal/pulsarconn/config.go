// Package pulsarconn holds what the Pulsar source and sink share: how to reach a
// broker, and a client that can be waited for, abandoned and built again.
package pulsarconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

const (
	defaultTimeout = 10 * time.Second
	plainScheme    = "pulsar"
	secureScheme   = "pulsar+ssl"
)

// Config is the settings that both drivers have, under the same names.
type Config struct {
	URL     string          `yaml:"url,omitempty" validate:"required"`
	Topic   string          `yaml:"topic,omitempty" validate:"required"`
	Token   string          `yaml:"token,omitempty"`
	TLS     *tlsconf.Client `yaml:"tls,omitempty" validate:"-"`
	Timeout time.Duration   `yaml:"timeout,omitempty" validate:"gte=0"`
}

// An Endpoint is a checked [Config].
type Endpoint struct {
	Config
	tls     *tls.Config
	secrets redact.Secrets
}

// topicName allows a bare name, or one under a tenant and namespace.
var topicName = regexp.MustCompile(`^(((non-)?persistent://)?[-=:.\w]+/[-=:.\w]+/)?[^/\s]+$`)

// New reports every mistake in cfg. It does not connect.
func New(cfg Config) (*Endpoint, error) {
	errs := []error{check.Struct(cfg)}
	cfg.Timeout = cmp.Or(cfg.Timeout, defaultTimeout)
	cfg.Token = strings.TrimSpace(cfg.Token) // one that came from a file ends in a line break
	cfg.URL = strings.TrimSuffix(cfg.URL, "/")
	e := &Endpoint{Config: cfg}
	e.secrets.Add(cfg.Token)

	scheme, hosts, _ := strings.Cut(cfg.URL, "://")
	switch {
	case cfg.URL == "":
	case strings.Contains(hosts, "@"):
		errs = append(errs, check.Fieldf("url", "must hold no credentials; use token or tls"))
	case scheme != plainScheme && scheme != secureScheme || !areHosts(hosts):
		errs = append(errs, check.Fieldf("url", "must look like pulsar://host:6650 or pulsar+ssl://host:6651"))
	case scheme == plainScheme && cfg.TLS != nil:
		errs = append(errs, check.Fieldf("tls", "needs a url that starts with pulsar+ssl://"))
	}
	if cfg.Topic != "" && !topicName.MatchString(cfg.Topic) {
		errs = append(errs, check.Fieldf("topic", "is %q, want a name or persistent://tenant/namespace/name", cfg.Topic))
	}
	if settings := cmp.Or(cfg.TLS, &tlsconf.Client{}); scheme == secureScheme {
		var err error
		e.tls, err = settings.Load()
		errs = append(errs, check.Under("tls", errors.Join(check.Struct(settings), err)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return e, nil
}

func areHosts(list string) bool {
	for host := range strings.SplitSeq(list, ",") {
		if u, err := url.Parse("//" + host); err != nil || u.Host != host || u.Hostname() == "" {
			return false
		}
	}
	return true
}

// Describe says where err happened. It returns nil for nil.
func (e *Endpoint) Describe(err error) error {
	if err == nil {
		return nil
	}
	if text := e.secrets.Remove(err.Error()); text != err.Error() {
		err = errors.New(text) // the broker quoted the token
	}
	return fmt.Errorf("pulsar topic %q at %s: %w", e.Topic, e.URL, err)
}
