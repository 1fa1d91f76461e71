// Package email sends notifications through an SMTP server, one message for each recipient.
//
// A notification's arguments "to" and "subject" override the sink's own. Its body
// is sent as HTML if its content type is text/html, and otherwise as plain text.
package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// A Sink sends email. It connects when it first has something to send.
type Sink struct {
	cfg      Config
	address  string
	tls      *tls.Config
	from     *netmail.Address
	to       []string
	secrets  redact.Secrets
	sessions pool
}

// New returns a sink, or every mistake in cfg.
func New(cfg Config) (*Sink, error) {
	cfg = cfg.withDefaults()
	s := &Sink{cfg: cfg, address: net.JoinHostPort(cfg.Host, strconv.Itoa(cfg.Port))}
	var tlsErr, fromErr, toErr error
	s.tls, tlsErr = cmp.Or(cfg.TLS, &TLS{}).Load()
	if cfg.From != "" {
		s.from, fromErr = parseAddress(cfg.From)
	}
	s.to, toErr = configuredRecipients(cfg.To)
	if err := errors.Join(cfg.validate(), check.Under("tls", tlsErr), check.Under("from", fromErr), toErr); err != nil {
		return nil, fmt.Errorf("email sink: %w", err)
	}
	s.tls.ServerName = cmp.Or(s.tls.ServerName, cfg.Host)
	s.sessions.size = cfg.Concurrency
	if cfg.Password != "" {
		// A server may quote what it was sent: these are PLAIN's and LOGIN's spellings.
		s.secrets.Add(base64.StdEncoding.EncodeToString([]byte("\x00" + cfg.Username + "\x00" + cfg.Password)))
		s.secrets.Add(base64.StdEncoding.EncodeToString([]byte(cfg.Password)))
		s.secrets.Add(cfg.Password)
	}
	return s, nil
}

// Traits implements [sink.Describer].
func (s *Sink) Traits() sink.Traits {
	return sink.Traits{Concurrency: s.cfg.Concurrency, ContentType: s.cfg.ContentType, ListArg: argTo, HTTP: true}
}

// Send delivers n to n.Recipient. Without one, as when a host calls it directly,
// it checks all of [Sink.Recipients], delivers to each in turn and stops at the first failure.
//
// A 5xx reply to the message is permanent. Any other failure may pass, a refused
// login too: it is no fault of the message.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	l, err := s.compose(n)
	if err != nil {
		return sink.Permanent(err)
	}
	for _, recipient := range l.recipients {
		if err := s.deliver(ctx, l.message(s.from, recipient)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) deliver(ctx context.Context, m *mail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timeout)
	defer cancel()
	for ctx.Err() == nil {
		c := s.sessions.take()
		reused := c != nil
		if !reused {
			var err error
			if c, err = s.connect(ctx); err != nil {
				return s.failure(ctx, err)
			}
		}
		err := c.send(ctx, m)
		if err == nil {
			s.sessions.put(c)
			return nil
		}
		c.drop()
		// A server that hung up on an idle session has seen nothing of m.
		if failed, ok := errors.AsType[*mail.SendError](err); !reused || !ok || failed.Reason != mail.ErrConnCheck {
			return s.failure(ctx, err)
		}
	}
	return s.failure(ctx, ctx.Err())
}

// failure words err without secrets, and says whether to try again.
func (s *Sink) failure(ctx context.Context, err error) error {
	const loginRequired, maxText = 530, 400
	worded := fmt.Errorf("email: %s: %s", s.address, s.secrets.Excerpt(err.Error(), false, maxText))
	// IsTemp would call a lost connection, whose code is 0, permanent.
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.ErrorCode() >= 500 && refusal.ErrorCode() != loginRequired {
		return sink.Permanent(worded)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("email: %s: %w", s.address, ctx.Err())
	}
	return worded
}

// Preview implements [sink.Previewer]. It shows headers and body as a reader sees them.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	l, err := s.compose(n)
	if err != nil {
		return sink.Notification{}, sink.Permanent(err)
	}
	n.Method, n.URL, n.Args = "", "smtp://"+s.address, nil
	if s.cfg.Security == ImplicitTLS {
		n.URL = "smtps://" + s.address
	}
	n.Body, n.ContentType = []byte(l.body), string(l.contentType)
	n.Headers = event.Fields{
		{Name: "From", Value: s.cfg.From},
		{Name: "To", Value: strings.Join(l.recipients, ", ")},
		{Name: "Subject", Value: l.subject},
	}
	for _, h := range l.headers {
		n.Headers = append(n.Headers, event.Field{Name: h.Name, Value: redact.Header(h.Name, h.Value)})
	}
	return n, nil
}

// Close ends the idle connections.
func (s *Sink) Close() error {
	s.sessions.close()
	return nil
}
