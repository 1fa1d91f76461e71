package http

import (
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redact"
)

// Auth says how the sink proves who it is. Exactly one field is set.
type Auth struct {
	Basic *BasicAuth `yaml:"basic,omitempty"`
	// Bearer is a fixed token, without the word "Bearer".
	Bearer string  `yaml:"bearer,omitempty"`
	OAuth2 *OAuth2 `yaml:"oauth2,omitempty"`
}

// BasicAuth is a user and password, neither of them escaped.
type BasicAuth struct {
	Username string `yaml:"username,omitempty" validate:"required"`
	Password string `yaml:"password,omitempty"`
}

// OAuth2 describes a client-credentials grant.
type OAuth2 struct {
	// TokenURL is reached with the sink's TLS settings, proxy and timeout.
	TokenURL     string   `yaml:"token_url,omitempty" validate:"required"`
	ClientID     string   `yaml:"client_id,omitempty" validate:"required"`
	ClientSecret string   `yaml:"client_secret,omitempty"`
	Scopes       []string `yaml:"scopes,omitempty"`
	// Params are further fields of the token request, such as an audience.
	Params map[string]string `yaml:"params,omitempty"`
}

// header returns the value of Authorization. For OAuth2 it only holds the place of each attempt's token.
func (a *Auth) header(tls TLS) (string, error) {
	switch token := strings.TrimSpace(a.Bearer); {
	case a.Basic != nil && token == "" && a.OAuth2 == nil:
		return a.Basic.header()
	case a.Basic == nil && token != "" && a.OAuth2 == nil:
		if !isToken(token) {
			return "", check.Fieldf("auth.bearer", `must be the token alone, with no "Bearer", space or control character`)
		}
		return bearer + token, nil
	case a.Basic == nil && token == "" && a.OAuth2 != nil:
		return bearer + redact.Hidden, a.OAuth2.check(tls)
	default:
		return "", check.Fieldf("auth", "needs exactly one of basic, bearer and oauth2, and it cannot be empty")
	}
}

const bearer = "Bearer "

func isToken(s string) bool {
	return httpguts.ValidHeaderFieldValue(s) && !strings.ContainsAny(s, " \t")
}

func (b *BasicAuth) header() (string, error) {
	if strings.Contains(b.Username, ":") {
		return "", check.Fieldf("auth.basic.username", "cannot hold a colon")
	}
	return basicAuth(url.UserPassword(b.Username, b.Password)), nil
}

func (o *OAuth2) check(tls TLS) error {
	var errs []error
	if o.TokenURL != "" {
		_, err := originOf(o.TokenURL)
		errs = append(errs, fieldError("auth.oauth2.token_url", err))
	}
	if o.ClientSecret == "" && tls.CertFile == "" && o.Params["client_assertion"] == "" {
		errs = append(errs, check.Fieldf("auth.oauth2.client_secret", "is required without tls.cert_file or a client_assertion in params"))
	}
	if _, ok := o.Params["scope"]; ok && len(o.Scopes) > 0 {
		errs = append(errs, check.Fieldf("auth.oauth2.params.scope", "cannot be set together with scopes"))
	}
	return errors.Join(errs...)
}
