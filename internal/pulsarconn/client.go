package pulsarconn

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	pulsarbackoff "github.com/apache/pulsar-client-go/pulsar/backoff"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/internal/backoff"
)

// connect builds a client once a host has taken a connection. The client itself would
// keep trying for several timeouts before it told of a refusal or a bad certificate.
func (e *Endpoint) connect(ctx context.Context, log logger) (pulsar.Client, error) {
	if err := e.reachAny(ctx); err != nil {
		return nil, err
	}
	return pulsar.NewClient(e.options(log))
}

func (e *Endpoint) reachAny(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	_, list, _ := strings.Cut(e.URL, "://")
	hosts := strings.Split(list, ",")
	outcomes := make(chan error, len(hosts))
	for _, host := range hosts {
		go func() { outcomes <- e.reach(ctx, &url.URL{Host: host}) }()
	}
	errs := make([]error, len(hosts))
	for i := range errs {
		if errs[i] = <-outcomes; errs[i] == nil {
			return nil
		}
	}
	return errors.Join(errs...)
}

func (e *Endpoint) reach(ctx context.Context, host *url.URL) error {
	dial, port := new(net.Dialer).DialContext, "6650"
	if e.tls != nil {
		dial, port = (&tls.Dialer{Config: e.tls}).DialContext, "6651"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(host.Hostname(), cmp.Or(host.Port(), port)))
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func (e *Endpoint) options(log logger) pulsar.ClientOptions {
	o := pulsar.ClientOptions{
		URL:               e.URL,
		ConnectionTimeout: e.Timeout,
		OperationTimeout:  e.Timeout,
		KeepAliveInterval: e.Timeout, // which also bounds the handshake
		TLSConfig:         e.tls,
		Logger:            log,
		MetricsRegisterer: prometheus.NewRegistry(),
		// The engine bounds what is in flight. The client's own limit would refuse sends.
		MemoryLimitBytes: -1,
	}
	switch {
	case e.Token != "":
		o.Authentication = pulsar.NewAuthenticationToken(e.Token)
	case e.tls != nil && len(e.tls.Certificates) > 0:
		o.Authentication = pulsar.NewAuthenticationFromTLSCertSupplier(func() (*tls.Certificate, error) {
			return &e.tls.Certificates[0], nil
		})
	}
	return o
}

// Backoff paces a client's reconnections. Its default grows to a minute, for which
// a broker that is back would go unused.
func Backoff() pulsarbackoff.Policy { return new(pacer) }

type pacer struct{ failures int }

func (p *pacer) Next() time.Duration {
	p.failures++
	return backoff.Reconnect().After(p.failures)
}

func (p *pacer) Reset() { p.failures = 0 }

// IsMaxBackoffReached only feeds a metric of the client's.
func (*pacer) IsMaxBackoffReached() bool { return false }
