package sms

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/semaphore"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/smpp"
	"github.com/tocsin/tocsin/sink"
)

// throttlePause stands in for the wait that SMPP's refusals do not name. Servers count by the second.
const throttlePause = time.Second

var errClosed = errors.New("the sink is closed")

// A transmitter keeps one SMPP session, and binds anew when a text finds it ended.
type transmitter struct {
	url      url.URL
	from     string
	options  smpp.Options
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	window   chan struct{}
	progress progress

	// turn guards the rest. Unlike a mutex, it can be waited for under a context.
	turn    *semaphore.Weighted
	session *smpp.Session
	closed  bool
}

func newTransmitter(cfg SMPP, timeout time.Duration) (*transmitter, error) {
	dialer := &net.Dialer{Timeout: timeout}
	t := &transmitter{
		url: url.URL{Scheme: "smpp"},
		options: smpp.Options{
			Account: smpp.Account{SystemID: cfg.SystemID, Password: cfg.Password, SystemType: cfg.SystemType},
			Timeout: timeout, EnquireLink: cmp.Or(cfg.EnquireLink, defaultEnquireLink),
		},
		dial:   dialer.DialContext,
		window: make(chan struct{}, cmp.Or(max(cfg.Window, 0), defaultWindow)),
		turn:   semaphore.NewWeighted(1),
	}
	var tlsErr, addressErr, fromErr error
	port := "2775"
	if cfg.TLS != nil {
		secure := &tls.Dialer{NetDialer: dialer}
		secure.Config, tlsErr = cfg.TLS.Load()
		t.dial, t.url.Scheme, port = secure.DialContext, "ssmpp", "3550"
	}
	if cfg.Address != "" {
		t.url.Host, addressErr = parseAddress(strings.TrimSpace(cfg.Address), port)
	}
	t.from, fromErr = parseSender(cfg.From)
	return t, errors.Join(addressErr, oneLine("system_id", cfg.SystemID), oneLine("password", cfg.Password),
		oneLine("system_type", cfg.SystemType), fromErr, check.Under("tls", tlsErr))
}

func parseAddress(address, defaultPort string) (string, error) {
	if u, err := url.Parse("//" + address); err == nil && u.Host == address && u.Hostname() != "" {
		port := cmp.Or(u.Port(), defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
			return net.JoinHostPort(u.Hostname(), port), nil
		}
	}
	return "", check.Fieldf("address", "must be a host and perhaps a port, such as smsc.example.com:2775")
}

// oneLine leaves lengths to the server, since many take more than the protocol allows.
func oneLine(field, value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return check.Fieldf(field, "holds a line break or another control character")
	}
	return nil
}

func smppAddress(value string) smpp.Address {
	const international, alphanumeric, e164 = 1, 5, 1
	if isName(value) {
		return smpp.Address{TON: alphanumeric, Value: value}
	}
	if digits, ok := strings.CutPrefix(value, "+"); ok {
		return smpp.Address{TON: international, NPI: e164, Value: digits}
	}
	return smpp.Address{Value: value} // the server's to interpret
}

func (t *transmitter) describe() (url, from string, concurrency int) {
	return t.url.String(), t.from, cap(t.window)
}

func (t *transmitter) send(ctx context.Context, m message) error {
	err := t.submit(ctx, m)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s: %w", &t.url, err)
	switch status, _ := errors.AsType[smpp.Status](err); {
	case status.Throttled():
		return sink.RetryAfter(err, throttlePause)
	case status.Final() && !errors.Is(err, smpp.ErrBind): // which is no fault of the text
		return sink.Permanent(err)
	}
	return err
}

func (t *transmitter) submit(ctx context.Context, m message) error {
	select {
	case t.window <- struct{}{}:
		defer func() { <-t.window }()
	case <-ctx.Done():
		return ctx.Err()
	}
	session, err := t.bound(ctx)
	if err != nil {
		return err
	}
	from, to := smppAddress(t.from), smppAddress(m.to)
	for at := t.progress.resume(m); at.part < m.text.Parts(); at.part++ {
		if err := session.Submit(ctx, from, to, m.text, at.part, at.reference); err != nil {
			t.progress.suspend(m, at)
			return fmt.Errorf("part %d of %d: %w", at.part+1, m.text.Parts(), err)
		}
	}
	return nil
}

func (t *transmitter) bound(ctx context.Context) (*smpp.Session, error) {
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.turn.Release(1)
	if t.closed {
		return nil, errClosed
	}
	if t.session != nil && !t.session.Ended() {
		return t.session, nil
	}
	conn, err := t.dial(ctx, "tcp", t.url.Host)
	if err != nil {
		return nil, err
	}
	t.session, err = smpp.Bind(ctx, conn, t.options)
	return t.session, err
}

func (t *transmitter) close() error {
	if err := t.turn.Acquire(context.Background(), 1); err != nil {
		return err
	}
	defer t.turn.Release(1)
	if t.session != nil {
		t.session.Close()
	}
	t.session, t.closed = nil, true
	return nil
}
