package subscribe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/redact"
)

const (
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 4 << 20
)

// After any other error, nobody knows what the provider has done.
var (
	errRefused = errors.New("refused")
	errGone    = fmt.Errorf("%w as not found", errRefused)
)

// A client makes one attempt at each operation, in its provider's version.
type client struct {
	http     *http.Client
	duration time.Duration
}

func newClient(transport http.RoundTripper, duration time.Duration) client {
	if transport == nil {
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: settling}
	}
	return client{duration: max(duration, time.Second), http: &http.Client{
		Transport: transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (c client) subscribe(ctx context.Context, w *Want, key string) (id string, granted time.Duration, err error) {
	reference := w.Reference + "?" + keyParameter + key
	if ngsi.VersionOf(w.Provider) == ngsi.V1 {
		id, granted, err = c.subscribeV1(ctx, w, reference)
	} else {
		id, err = c.create(ctx, w, reference)
		granted = c.duration
	}
	if err == nil && !isID(id) {
		err = fmt.Errorf("%s: the reply names no subscription", redact.Origin(w.Provider.URL))
	}
	return id, granted, err
}

func (c client) renew(ctx context.Context, p ngsi.Endpoint, id string) (granted time.Duration, err error) {
	if ngsi.VersionOf(p) == ngsi.V1 {
		return c.renewV1(ctx, p, id)
	}
	_, err = c.call(ctx, p, http.MethodPatch, resource(p, id), c.expiry(p))
	return c.duration, err
}

func (c client) unsubscribe(ctx context.Context, p ngsi.Endpoint, id string) (err error) {
	if ngsi.VersionOf(p) == ngsi.V1 {
		_, err = c.callV1(ctx, p, "unsubscribeContext", requestV1{SubscriptionID: id})
	} else {
		_, err = c.call(ctx, p, http.MethodDelete, resource(p, id), nil)
	}
	return err
}

type reply struct {
	location string
	body     []byte
}

// call sends body as JSON, unless it is nil, and returns a reply of success.
func (c client) call(ctx context.Context, p ngsi.Endpoint, method, operation string, body any) (reply, error) {
	req, err := newRequest(ctx, p, method, operation, body)
	if err != nil {
		return reply{}, broken(p, err)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, broken(p, err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil {
		return reply{}, broken(p, err)
	}
	switch resp.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent:
		return reply{resp.Header.Get("Location"), data}, nil
	case http.StatusNotFound:
		if ngsi.VersionOf(p) != ngsi.V1 { // in v1 it is the operation that was not found
			return reply{}, answered(p, errGone, resp.StatusCode, string(data))
		}
	}
	return reply{}, answered(p, kindOf(resp.StatusCode), resp.StatusCode, string(data))
}

func newRequest(ctx context.Context, p ngsi.Endpoint, method, operation string, body any) (*http.Request, error) {
	var data bytes.Buffer
	headers := ngsi.HeadersOf(p)
	if body != nil {
		if err := json.NewEncoder(&data).Encode(body); err != nil {
			return nil, err
		}
		headers["Content-Type"] = "application/json"
	}
	req, err := http.NewRequestWithContext(ctx, method, ngsi.URLOf(p, operation), &data)
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	return req, nil
}

var errUnavailable = errors.New("unavailable")

// kindOf sorts a status of failure. A gateway's says nothing of what the provider did.
func kindOf(status int) error {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return errUnavailable
	default:
		return errRefused
	}
}

// broken describes a failure of transport, without the URL that net/http puts in it.
func broken(p ngsi.Endpoint, err error) error {
	return fmt.Errorf("%s: %s", redact.Origin(p.URL), excerpt(p, redact.WithoutURL(err).Error()))
}

func answered(p ngsi.Endpoint, kind error, code int, text string) error {
	return fmt.Errorf("%s: %w, with code %d: %s", redact.Origin(p.URL), kind, code, excerpt(p, text))
}

// excerpt makes a provider's text, which may quote the request, fit for a log.
func excerpt(p ngsi.Endpoint, text string) string {
	var secrets redact.Secrets
	secrets.AddHeader("X-Auth-Token", ngsi.HeadersOf(p)["X-Auth-Token"])
	secrets.AddURL(p.URL)
	secrets.Add(keyIn(text))
	return secrets.Excerpt(text, false, 200)
}

func (w *Want) attributes() []string {
	var names []string
	for _, a := range w.Entity.Attributes {
		names = append(names, a.Name)
	}
	return names
}

// selection returns the id to subscribe to. None means every entity of the type.
func (w *Want) selection() (id string, pattern bool) {
	if w.Entity.ID == "" {
		return ".*", true
	}
	return w.Entity.ID, w.Entity.Pattern
}
