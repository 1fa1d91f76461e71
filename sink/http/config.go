package http

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/httpname"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/sink"
)

// Config describes an HTTP destination. The zero value is a sink for
// notifications that each bring their own URL.
type Config struct {
	// URL is where notifications go unless they name their own.
	// A user and password in it become basic authentication.
	URL string `yaml:"url,omitempty"`
	// Method, in any letter case, defaults to POST. GET and HEAD send no body.
	Method string `yaml:"method,omitempty"`
	// Headers go with every request. An empty value leaves a header out, even one
	// that the sink would add by itself.
	Headers map[string]string `yaml:"headers,omitempty"`
	// Auth sets the Authorization header.
	Auth *Auth `yaml:"auth,omitempty"`
	// Sign adds Standard Webhooks signatures.
	Sign *Sign `yaml:"sign,omitempty"`
	// Timeout bounds one attempt, from dialling to the reply. It defaults to 15s.
	Timeout time.Duration `yaml:"timeout,omitempty" validate:"gte=0s" file:"positive"`
	// TLS applies to https URLs.
	TLS TLS `yaml:"tls,omitempty"`
	// Proxy is an http, https or socks5 URL, or "none". By default HTTP_PROXY,
	// HTTPS_PROXY and NO_PROXY decide.
	Proxy string `yaml:"proxy,omitempty"`
	// AllowHosts lists the host names, IP addresses and CIDR ranges that an event
	// may choose although they are not public, or would be sent credentials.
	AllowHosts []string `yaml:"allow_hosts,omitempty"`
	// RetryStatuses lists the statuses worth another attempt, such as "404" or
	// "5xx". Nil means 408, 425 and 5xx. 429 is always retried.
	RetryStatuses []string `yaml:"retry_statuses,omitempty"`

	// Pool shares connections with the other sinks that are given it.
	Pool *Pool `yaml:"-" validate:"-"`
	// Client carries the requests instead of the sink's own, faster transport.
	// It brings its own TLS settings, proxy and connections. Redirects stay off.
	Client *http.Client `yaml:"-" validate:"-"`

	// Authorize returns headers for one attempt, such as a signature or a fresh
	// token, which replace any of the same name. It is given the body as it will
	// be sent, and is called concurrently. Preview does not call it.
	Authorize func(ctx context.Context, n sink.Notification) (event.Fields, error) `yaml:"-"`
	// Judge decides what a reply means, in place of [Reply.Err], which it may fall
	// back on. The text of its error is cleaned of secrets. It is called concurrently.
	Judge func(*Reply) error `yaml:"-"`
	// Secrets are kept out of errors and previews, besides those in the URL and
	// headers: a key that travels in the body, say.
	Secrets []string `yaml:"-"`
}

// TLS has a CAFile, a client's CertFile and KeyFile, the ServerName to expect, and
// InsecureSkipVerify. They are documented at [tlsconf.Client].
type TLS = tlsconf.Client

const defaultTimeout = 15 * time.Second

// fieldError is nil if err is.
func fieldError(field string, err error) error {
	if err == nil {
		return nil
	}
	return &check.FieldError{Field: field, Err: err}
}

// parseHeaders returns the configured headers in a stable order.
func parseHeaders(configured map[string]string) (event.Fields, error) {
	var headers event.Fields
	errs := []error{httpname.CheckHeaders(maps.Keys(configured))}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		field, value := "headers."+name, strings.TrimSpace(configured[name])
		switch {
		case !httpguts.ValidHeaderFieldValue(value):
			errs = append(errs, check.Fieldf(field, "holds a line break or another control character"))
		case strings.EqualFold(name, "Host") && !httpguts.ValidHostHeader(value):
			errs = append(errs, check.Fieldf(field, "is not a valid host"))
		case !isFraming(name):
			headers = append(headers, event.Field{Name: name, Value: value})
		}
	}
	return headers, errors.Join(errs...)
}

// addAuth returns headers with the one that cfg.Auth stands for. home is the origin of cfg.URL, if any.
func addAuth(headers event.Fields, cfg *Config, home *origin) (event.Fields, error) {
	if cfg.Auth == nil {
		return headers, nil
	}
	value, err := cfg.Auth.header(cfg.TLS)
	if hasHeader(headers, "Authorization") {
		err = errors.Join(err, check.Fieldf("auth", "cannot be set together with an Authorization header"))
	}
	if home != nil && home.authorization != "" {
		err = errors.Join(err, check.Fieldf("auth", "cannot be set together with a user or password in url"))
	}
	return append(headers, event.Field{Name: "Authorization", Value: value}), err
}

// statuses is a set of HTTP statuses, as inclusive ranges.
type statuses [][2]int

func (s statuses) has(status int) bool {
	return slices.ContainsFunc(s, func(r [2]int) bool { return r[0] <= status && status <= r[1] })
}

func parseRetryStatuses(list []string) (statuses, error) {
	if list == nil {
		list = []string{"408", "425", "5xx"}
	}
	var set statuses
	var errs []error
	for i, item := range list {
		item = strings.ToLower(strings.TrimSpace(item))
		digits, isClass := strings.CutSuffix(item, "xx")
		first, err := strconv.Atoi(digits)
		last := first
		if isClass {
			first, last = first*100, first*100+99
		}
		if err != nil || len(item) != 3 || first < 400 || last > 599 {
			errs = append(errs, check.Fieldf(fmt.Sprintf("retry_statuses[%d]", i), "must be a status from 400 to 599, 4xx or 5xx"))
		}
		set = append(set, [2]int{first, last})
	}
	return set, errors.Join(errs...)
}
