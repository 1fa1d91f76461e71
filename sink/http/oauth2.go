package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// An issuer is an OAuth2 token endpoint.
type issuer struct {
	tokenCache
	grant clientcredentials.Config
	// endpoint carries the token requests, so that they travel as deliveries do.
	endpoint *Sink
	secrets  redact.Secrets
}

// newIssuer takes a checked configuration. home is the origin of its URL, if it has one.
func newIssuer(cfg *Config, home *origin) (*issuer, error) {
	o := cfg.Auth.OAuth2
	at, err := originOf(o.TokenURL)
	if err != nil {
		return nil, err
	}
	tls := cfg.TLS
	if home != nil && home.hostname != at.hostname {
		tls.ServerName = "" // it names the receiver
	}
	endpoint, err := New(Config{
		URL: o.TokenURL, Headers: map[string]string{"Accept": "application/json"},
		Timeout: cfg.Timeout, TLS: tls, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
	})
	if err != nil {
		return nil, err
	}

	params := make(url.Values, len(o.Params))
	for name, value := range o.Params {
		params.Set(name, value)
	}
	// The grant needs only the origin: endpoint has the rest of the URL.
	i := &issuer{endpoint: endpoint, grant: clientcredentials.Config{
		TokenURL: at.name, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: slices.Clone(o.Scopes), EndpointParams: params,
	}}
	i.fetch = i.request

	_, target := splitURL(o.TokenURL)
	i.secrets.AddTarget(target)
	i.secrets.AddTarget("?" + params.Encode())
	i.secrets.Add(o.ClientSecret)
	i.secrets.Add(strings.TrimPrefix(basicAuth(url.UserPassword(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret))), "Basic "))
	i.secrets.AddHeader("Authorization", at.authorization)
	return i, nil
}

func (i *issuer) request(ctx context.Context) (*token, error) {
	ctx, cancel := context.WithTimeout(ctx, i.endpoint.timeout)
	defer cancel()
	granted, err := i.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: i, CheckRedirect: noRedirect}))
	if err == nil && isToken(granted.AccessToken) {
		return &token{header: bearer + granted.AccessToken, expiry: granted.Expiry}, nil
	}
	return nil, fmt.Errorf("no OAuth2 token from %s: %w", i.grant.TokenURL, i.explain(err))
}

// explain never marks an error permanent, since it is not the delivery's fault,
// and never quotes a whole reply, which may hold a token.
func (i *issuer) explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &cleanedError{text: i.secrets.Excerpt(failure.Err.Error(), false, errorLength), err: failure.Err}
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return errors.New("the reply holds no usable access token")
	}
	status, detail := refusal.Response.StatusCode, i.secrets.Excerpt(refusal.ErrorCode+" "+refusal.ErrorDescription, false, excerptLength)
	if status/100 == 3 {
		detail = redirectAdvice
	}
	// Only its text, or it would pass for the receiver's answer.
	err = errors.New((&StatusError{Status: status, Detail: detail}).Error())
	if wait, asked := parseRetryAfter(refusal.Response.Header.Get("Retry-After"), time.Now()); asked || status == http.StatusTooManyRequests {
		return sink.RetryAfter(err, wait)
	}
	return err
}

// RoundTrip takes package oauth2's request to the endpoint.
func (i *issuer) RoundTrip(std *http.Request) (*http.Response, error) {
	defer std.Body.Close()
	form, err := io.ReadAll(std.Body)
	if err != nil {
		return nil, err
	}
	n := sink.Notification{Body: form}
	for name := range std.Header {
		n.Headers = append(n.Headers, event.Field{Name: name, Value: std.Header.Get(name)})
	}
	var a attempt
	if err := i.endpoint.build(&a.req, &n); err != nil {
		return nil, err
	}
	a.req.bodyWait = a.req.timeout
	if err := i.endpoint.transport.roundTrip(std.Context(), &a.req, &a.reply); err != nil {
		return nil, i.endpoint.cause(std.Context(), err)
	}
	body, whole := a.reply.Body()
	if !whole && isSuccess(a.reply.Status) {
		return nil, fmt.Errorf("the reply is incomplete or longer than %d KiB", maxReplyBody>>10)
	}
	return &http.Response{
		StatusCode: a.reply.Status,
		Header:     http.Header{"Content-Type": {a.reply.Header("Content-Type")}, "Retry-After": {a.reply.Header("Retry-After")}},
		Body:       io.NopCloser(bytes.NewReader(body)),
	}, nil
}

// exchangeWithToken goes once more, with a fresh token, if the receiver refuses the first.
func (s *Sink) exchangeWithToken(ctx context.Context, n *sink.Notification, req *request, reply *Reply) error {
	for again := true; ; again = false {
		t, err := s.issuer.get(ctx)
		if err != nil {
			return s.explain(req, err)
		}
		if err := req.authorizeWith(event.Fields{{Name: "Authorization", Value: t.header}}); err != nil {
			return s.explain(req, err)
		}
		if err := s.exchange(ctx, n, req, reply); err != nil || reply.Status != http.StatusUnauthorized || !again {
			return err
		}
		s.issuer.drop(t)
	}
}
