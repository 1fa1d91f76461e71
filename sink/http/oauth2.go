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
	// styles are the ways of naming the client that are left to try. Fetches take turns, so it needs no lock.
	styles []oauth2.AuthStyle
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
	i.fetch, i.styles = i.request, []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}
	if o.ClientSecret == "" {
		i.styles = i.styles[1:] // a certificate or an assertion is the proof, and RFC 6749 allows only one
	}

	i.secrets.AddURL(o.TokenURL)
	i.secrets.AddTarget("?" + params.Encode())
	i.secrets.Add(o.ClientSecret)
	i.secrets.Add(strings.TrimPrefix(basicAuth(url.UserPassword(url.QueryEscape(o.ClientID), url.QueryEscape(o.ClientSecret))), "Basic "))
	return i, nil
}

// request finds the endpoint's style for itself. Package oauth2 would ask again after
// any failure, even one that says to wait, and report only the second.
func (i *issuer) request(ctx context.Context) (*token, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: i, CheckRedirect: noRedirect})
	var failure error
	for at, style := range i.styles {
		grant := i.grant
		grant.AuthStyle = style
		granted, err := grant.Token(ctx)
		if err == nil && isToken(granted.AccessToken) {
			i.styles = i.styles[at : at+1]
			return newToken(granted), nil
		}
		explained := i.explain(err)
		if failure == nil {
			failure = explained
		} else if failure.Error() != explained.Error() {
			failure = fmt.Errorf("%w; with the secret in the form: %w", failure, explained)
		}
		if _, throttled := sink.RetryDelay(explained); throttled || !mayBeStyle(err) {
			break
		}
	}
	return nil, fmt.Errorf("no OAuth2 token from %s: %w", i.grant.TokenURL, failure)
}

func newToken(granted *oauth2.Token) *token {
	t := &token{header: bearer + granted.AccessToken}
	if granted.Expiry.After(time.Now()) { // some issuers write -1 for no end
		t.expiry = granted.Expiry
	}
	return t
}

// explain never marks an error permanent, since it is not the delivery's fault,
// and never quotes a whole reply, which may hold a token.
func (i *issuer) explain(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return i.secrets.Clean(redact.WithoutURL(err), errorLength)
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

// mayBeStyle reports whether the endpoint itself has turned a request down.
// Those that look for the client elsewhere answer anything from 200 to 500.
func mayBeStyle(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && refusal.Response.StatusCode/100 != 3 && refusal.Response.StatusCode <= http.StatusInternalServerError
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
		if err := s.exchange(ctx, n, req, reply); err != nil {
			return err
		}
		if reply.Status != http.StatusUnauthorized {
			t.accepted.Store(true)
			return nil
		}
		if !again || !s.issuer.drop(t) {
			return nil
		}
	}
}
