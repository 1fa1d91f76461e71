package sms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

const (
	twilioURL = "https://api.twilio.com"
	// twilioMaxParts keeps a text within Twilio's 1600 characters.
	twilioMaxParts    = 10
	twilioConcurrency = 4
	twilioQueueFull   = 21611
)

type twilio struct {
	out                   *httpsink.Sink
	origin, from, service string
}

func newTwilio(cfg Twilio, timeout time.Duration) (*twilio, error) {
	root := strings.TrimRight(cmp.Or(strings.TrimSpace(cfg.URL), twilioURL), "/")
	account, token := strings.TrimSpace(cfg.AccountSID), strings.TrimSpace(cfg.AuthToken)
	t := &twilio{origin: redact.Origin(root), service: strings.TrimSpace(cfg.MessagingServiceSID)}

	var fromErr, httpErr error
	if t.from, fromErr = parseSender(cfg.From); fromErr == nil && t.from == "" && t.service == "" {
		fromErr = check.Fieldf("from", "or messaging_service_sid is required")
	}
	out := httpsink.Config{
		URL:   root + "/2010-04-01/Accounts/" + url.PathEscape(account) + "/Messages.json",
		Judge: judgeTwilio, Secrets: []string{token},
		Timeout: timeout, TLS: cfg.TLS, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
	}
	if account != "" { // its absence is reported once, under its own name
		out.Auth = &httpsink.Auth{Basic: &httpsink.BasicAuth{Username: account, Password: token}}
	}
	t.out, httpErr = httpsink.New(out)
	return t, errors.Join(fromErr, httpErr)
}

func (t *twilio) describe() (url, from string, concurrency int) {
	return t.origin, cmp.Or(t.from, t.service), twilioConcurrency
}

func (t *twilio) send(ctx context.Context, m message) error {
	form := url.Values{"To": {m.to}, "Body": {m.text.String()}}
	if t.from != "" {
		form.Set("From", t.from)
	}
	if t.service != "" {
		form.Set("MessagingServiceSid", t.service)
	}
	return t.out.Send(ctx, sink.Notification{
		IdempotencyKey: m.key, Body: []byte(form.Encode()), ContentType: "application/x-www-form-urlencoded",
	})
}

func (t *twilio) close() error { return t.out.Close() }

type twilioRefusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func judgeTwilio(r *httpsink.Reply) error {
	if r.Status/100 == 2 {
		return nil
	}
	refusal := service.Decode[twilioRefusal](r)
	if refusal.Code == 0 {
		return r.Err()
	}
	err := r.Explain(fmt.Sprintf("code %d: %s", refusal.Code, refusal.Message))
	if status, ok := errors.AsType[*httpsink.StatusError](err); ok && refusal.Code == twilioQueueFull && sink.IsPermanent(err) {
		return sink.RetryAfter(status, 0)
	}
	return err
}
