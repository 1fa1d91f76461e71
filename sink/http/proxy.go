package http

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// A proxyFunc returns the proxy for an origin, or nil to connect directly.
type proxyFunc func(*origin) (*url.URL, error)

const proxyForm = "a URL that starts with http://, https:// or socks5://, with special characters in a password percent-encoded"

func chooseProxy(setting string) (proxyFunc, error) {
	switch setting = strings.TrimSpace(setting); strings.ToLower(setting) {
	case "":
		return environmentProxy(), nil
	case "none":
		return func(*origin) (*url.URL, error) { return nil, nil }, nil
	}
	u := parseProxy(setting)
	if u == nil {
		return nil, errors.New("must be " + proxyForm + `, or "none"`)
	}
	return func(*origin) (*url.URL, error) { return u, nil }, nil
}

// environmentProxy asks package httpproxy only whether a proxy applies. Given a
// variable that it cannot parse, it would connect directly, or to a host called "http".
func environmentProxy() proxyFunc {
	env := httpproxy.FromEnvironment()
	plain, secure := strings.TrimSpace(env.HTTPProxy), strings.TrimSpace(env.HTTPSProxy)
	env.HTTPProxy, env.HTTPSProxy = "some", "some"
	applies := env.ProxyFunc()
	return func(o *origin) (*url.URL, error) {
		scheme, setting := "http", plain
		if o.secure {
			scheme, setting = "https", secure
		}
		if setting == "" {
			return nil, nil
		}
		if some, err := applies(&url.URL{Scheme: scheme, Host: o.address}); some == nil {
			return nil, err
		}
		if !strings.Contains(setting, "://") {
			setting = "http://" + setting
		}
		if u := parseProxy(setting); u != nil {
			return u, nil
		}
		return nil, fmt.Errorf("%s_PROXY must be %s", strings.ToUpper(scheme), proxyForm)
	}
}

// parseProxy returns nil for a mistake. An @ after the host is one: a password
// with a bare / or # has ended the host early, and its start would pass for a port.
func parseProxy(setting string) *url.URL {
	u, err := url.Parse(setting)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" && !isSOCKS(u) ||
		strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil
	}
	return u
}

func isSOCKS(u *url.URL) bool { return u.Scheme == "socks5" || u.Scheme == "socks5h" }

// blameProxy is nil if err is.
func blameProxy(proxy *url.URL, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("proxy %s: %w", proxy.Host, err)
}
