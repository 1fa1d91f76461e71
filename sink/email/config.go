package email

import (
	"cmp"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

// Security says how a connection is encrypted.
type Security string

// The kinds of security. None of them falls back to a weaker one.
const (
	// StartTLS connects in the clear and must upgrade before it says anything else.
	StartTLS Security = "starttls"
	// ImplicitTLS speaks TLS from the first byte.
	ImplicitTLS Security = "tls"
	// NoTLS never encrypts.
	NoTLS Security = "none"
)

// TLS says how to trust the server and how to prove who is calling.
type TLS = tlsconf.Client

// Config says which server to send through, and from whom to whom.
type Config struct {
	// Host is the server's name or IP address, without a port.
	Host string `yaml:"host,omitempty" validate:"required"`
	// Port is by default 587 with StartTLS, 465 with ImplicitTLS and 25 with NoTLS.
	Port int `yaml:"port,omitempty" validate:"min=0,max=65535" file:"positive"`
	// Security is by default ImplicitTLS on port 465, NoTLS for a loopback host
	// with no TLS settings, and otherwise StartTLS.
	Security Security `yaml:"security,omitempty" validate:"omitempty,oneof=starttls tls none"`
	TLS      *TLS     `yaml:"tls,omitempty"`

	// Username and Password log in. They are sent unencrypted only to loopback.
	Username string `yaml:"username,omitempty" validate:"required_with=Password"`
	Password string `yaml:"password,omitempty" validate:"required_with=Username"`

	// From is an address, with or without a name: "Alerts <alerts@example.com>".
	From string `yaml:"from,omitempty" validate:"required"`
	// To are the recipients of a notification that has no argument "to".
	// Here, unlike there, an entry may be several addresses with commas between.
	To []string `yaml:"to,omitempty"`
	// Subject is for a notification that has no argument "subject".
	// The default is the rule's name.
	Subject string `yaml:"subject,omitempty"`
	// ContentType is how a configuration file's bodies are to be escaped and sent.
	// The default is text/plain.
	ContentType string `yaml:"content_type,omitempty" validate:"omitempty,oneof=text/plain text/html"`

	// Timeout limits one attempt, connecting included. The default is 30 seconds.
	Timeout time.Duration `yaml:"timeout,omitempty" validate:"min=0" file:"positive"`
	// Concurrency is how many connections are used at once. The default is 2,
	// since providers allow an account very few.
	Concurrency int `yaml:"concurrency,omitempty" validate:"min=0" file:"positive"`
}

const submissionPort, implicitTLSPort, relayPort = 587, 465, 25

func (c Config) withDefaults() Config {
	switch {
	case c.Security != "":
	case c.Port == implicitTLSPort:
		c.Security = ImplicitTLS
	case c.TLS == nil && netguard.IsLoopback(c.Host):
		c.Security = NoTLS
	default:
		c.Security = StartTLS
	}
	usualPorts := map[Security]int{StartTLS: submissionPort, ImplicitTLS: implicitTLSPort, NoTLS: relayPort}
	c.Port = cmp.Or(c.Port, usualPorts[c.Security])
	c.ContentType = cmp.Or(c.ContentType, "text/plain")
	c.Timeout = cmp.Or(c.Timeout, 30*time.Second)
	c.Concurrency = cmp.Or(c.Concurrency, 2)
	return c
}

func (c Config) validate() error {
	errs := []error{check.Struct(c)}
	if strings.ContainsAny(c.Host, ":/@[ \r\n") && net.ParseIP(c.Host) == nil {
		errs = append(errs, check.Fieldf("host", "must be a name or an IP address alone; the port has its own setting"))
	}
	if c.Security == NoTLS && c.TLS != nil {
		errs = append(errs, check.Fieldf("tls", "would not be used, since security is none"))
	}
	if c.Security == NoTLS && c.Password != "" && !netguard.IsLoopback(c.Host) {
		errs = append(errs, check.Fieldf("security", "is none, so the password would cross the network in the clear; use starttls or tls"))
	}
	return errors.Join(errs...)
}
