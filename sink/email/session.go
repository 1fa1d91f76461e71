package email

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

// A session is one connection, greeted and logged in. One goroutine uses it at a time.
type session struct {
	conn      net.Conn // beneath any TLS, so that closing it never waits
	client    *mail.Client
	smtp      *smtp.Client
	idleSince time.Time
}

func (s *Sink) connect(ctx context.Context) (*session, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &session{conn: conn}
	defer context.AfterFunc(ctx, c.drop)()
	if err := c.greet(ctx, s.cfg, s.tls); err != nil {
		c.drop() // go-mail leaves it open
		return nil, err
	}
	return c, nil
}

func (c *session) greet(ctx context.Context, cfg Config, tlsConfig *tls.Config) error {
	conn, policy := c.conn, mail.NoTLS
	switch cfg.Security {
	case ImplicitTLS: // go-mail's WithSSL does nothing to a connection that it is given
		conn = tls.Client(conn, tlsConfig)
	case StartTLS:
		policy = mail.TLSMandatory
	case NoTLS:
	}
	var err error
	c.client, err = mail.NewClient(cfg.Host,
		mail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return conn, nil }),
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(tlsConfig), mail.WithTimeout(cfg.Timeout),
		mail.WithoutRset()) // only a session whose last message went through is used again
	if err != nil {
		return err
	}
	if c.smtp, err = c.client.DialToSMTPClientWithContext(ctx); err != nil || cfg.Username == "" {
		return err
	}
	if err := c.logIn(cfg); err != nil {
		return fmt.Errorf("logging in: %w", err)
	}
	return nil
}

// logIn prefers the mechanisms that work however a server keeps its passwords.
// New has made sure that the connection is encrypted or stays on this machine.
func (c *session) logIn(cfg Config) error {
	_, offer := c.smtp.Extension("AUTH")
	switch offered := strings.Fields(strings.ToUpper(offer)); {
	case slices.Contains(offered, "PLAIN"):
		return c.smtp.Auth(smtp.PlainAuth("", cfg.Username, cfg.Password, cfg.Host, true))
	case slices.Contains(offered, "LOGIN"):
		return c.smtp.Auth(smtp.LoginAuth(cfg.Username, cfg.Password, cfg.Host, true))
	case slices.Contains(offered, "CRAM-MD5"):
		return c.smtp.Auth(smtp.CRAMMD5Auth(cfg.Username, cfg.Password))
	}
	return fmt.Errorf("the server offers %q with security %s; want PLAIN, LOGIN or CRAM-MD5", offer, cfg.Security)
}

// send returns nil if the server accepted m, whatever happened afterwards.
func (c *session) send(ctx context.Context, m *mail.Msg) error {
	defer context.AfterFunc(ctx, c.drop)() // go-mail heeds a context only while it dials
	// The last message's deadline may have passed. If this fails, so does the next step.
	_ = c.conn.SetDeadline(time.Time{})
	if err := c.client.SendWithSMTPClient(c.smtp, m); !m.IsDelivered() {
		return err
	}
	return nil
}

func (c *session) drop() { _ = c.conn.Close() }

// quit says goodbye, but does not wait long for an answer.
func (c *session) quit() {
	defer time.AfterFunc(time.Second, c.drop).Stop()
	_ = c.smtp.Quit() // nothing is at stake
	c.drop()
}
