package httpserve

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

const (
	defaultMaxBytes = 4 << 20
	defaultTimeout  = 10 * time.Second
)

// Config is what every HTTP source is told. The tags name its fields in mistakes.
type Config struct {
	// Address is a host and port, or a port alone for every interface.
	// Empty means no listener, which leaves [Server.ServeHTTP].
	Address string `yaml:"address"`
	// Path is the only path served. Empty means all that no other server of the Pool names.
	Path string `yaml:"path"`
	// MaxBytes limits a body, both as it is sent and once it is decompressed.
	MaxBytes int `yaml:"max_bytes" validate:"gte=0"`
	// Timeout is how long a client has to send a request, and to take the reply.
	Timeout time.Duration `yaml:"timeout" validate:"gte=0s"`
	TLS     TLS           `yaml:"tls"`
	// Authenticates says that the handler demands proof that a browser would not
	// add by itself. Without it, pages of other origins are refused.
	Authenticates bool `yaml:"-"`
	// Ready, if not nil, can tell a load balancer to stay away from a server that is open.
	Ready func() bool `yaml:"-" validate:"-"`
	// Pool, if not nil, shares listeners with other servers.
	Pool *Pool `yaml:"-" validate:"-"`
}

// TLS says how a listener proves itself. The zero value serves plain HTTP.
type TLS struct {
	// CertFile and KeyFile hold the server's certificate and its key, as PEM.
	CertFile string `yaml:"cert_file,omitempty" validate:"required_with=KeyFile ClientCAFile"`
	KeyFile  string `yaml:"key_file,omitempty" validate:"required_with=CertFile"`
	// ClientCAFile holds, as PEM, the authorities of which one must have signed
	// each client's certificate.
	ClientCAFile string `yaml:"client_ca_file,omitempty"`
}

// complete checks c and fills in its defaults.
func (c *Config) complete() error {
	errs := []error{check.Struct(*c)}
	c.MaxBytes, c.Timeout = cmp.Or(c.MaxBytes, defaultMaxBytes), cmp.Or(c.Timeout, defaultTimeout)
	if c.MaxBytes > event.MaxSize {
		errs = append(errs, check.Fieldf("max_bytes", "must be at most %d", event.MaxSize))
	}
	if c.Path != "" && (c.Path[0] != '/' || strings.ContainsAny(c.Path, "?#{}")) {
		errs = append(errs, check.Fieldf("path", "must start with a slash and hold no query or pattern, as /events does"))
	}
	if c.Address != "" {
		if !strings.Contains(c.Address, ":") {
			c.Address = ":" + c.Address
		}
		_, port, _ := net.SplitHostPort(c.Address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			errs = append(errs, check.Fieldf("address", "must be a host and port, such as 127.0.0.1:8080"))
		}
	}
	return errors.Join(errs...)
}

// load reads the files that t names. It returns nil for plain HTTP.
func (t TLS) load() (*tls.Config, error) {
	if t.CertFile == "" || t.KeyFile == "" {
		return nil, nil
	}
	cfg, err := tlsconf.Client{CertFile: t.CertFile, KeyFile: t.KeyFile}.Load()
	trust, trustErr := tlsconf.Client{CAFile: t.ClientCAFile}.Load()
	if mistake, ok := errors.AsType[*check.FieldError](trustErr); ok {
		mistake.Field = "client_ca_file"
	}
	if err := errors.Join(err, trustErr); err != nil {
		return nil, check.Under("tls", err)
	}
	if cfg.ClientCAs = trust.RootCAs; cfg.ClientCAs != nil {
		cfg.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return cfg, nil
}
