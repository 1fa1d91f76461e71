// Package tlsconf holds the TLS settings that drivers share.
package tlsconf

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/textfile"
)

// Client says how to trust a server and how to prove who is calling.
// The zero value trusts the system's authorities.
type Client struct {
	// CAFile holds, as PEM, the authorities to trust instead of the system's.
	CAFile string `yaml:"ca_file,omitempty"`
	// CertFile and KeyFile hold a client certificate and its key, as PEM.
	CertFile string `yaml:"cert_file,omitempty" validate:"required_with=KeyFile"`
	KeyFile  string `yaml:"key_file,omitempty" validate:"required_with=CertFile"`
	// ServerName is the name to expect in the server's certificate, if not its address.
	ServerName string `yaml:"server_name,omitempty"`
	// InsecureSkipVerify accepts any certificate, and so any impostor.
	InsecureSkipVerify bool `yaml:"insecure_skip_verify,omitempty"`
}

// Load reads the files that c names.
func (c Client) Load() (*tls.Config, error) {
	cfg := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		ServerName:         c.ServerName,
		InsecureSkipVerify: c.InsecureSkipVerify, //nolint:gosec // asked for by name
	}
	var errs []error
	if c.CAFile != "" {
		cfg.RootCAs = x509.NewCertPool()
		if pem, err := textfile.Read(c.CAFile); err != nil {
			errs = append(errs, &check.FieldError{Field: "ca_file", Err: err})
		} else if !cfg.RootCAs.AppendCertsFromPEM(pem) {
			errs = append(errs, check.Fieldf("ca_file", "%s holds no PEM certificate", c.CAFile))
		}
	}
	if c.CertFile != "" && c.KeyFile != "" {
		pair, err := c.keyPair()
		if err != nil {
			errs = append(errs, &check.FieldError{Field: "cert_file", Err: err})
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return cfg, nil
}

func (c Client) keyPair() (tls.Certificate, error) {
	if strings.Contains(c.CertFile+c.KeyFile, "-----BEGIN") { // which the error of opening it would quote
		return tls.Certificate{}, errors.New("it and key_file must name files, not hold their PEM")
	}
	cert, err := textfile.Read(c.CertFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := textfile.Read(c.KeyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}
