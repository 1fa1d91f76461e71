package http

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/internal/netguard"
	"github.com/tocsin/tocsin/internal/redact"
)

// clientTransport sends through a host's own client.
type clientTransport struct {
	trusted http.Client
	// guarded has connections of its own, dialled through the guard. It is nil if
	// the host's transport is not one that can be copied so.
	guarded *http.Client
	proxy   func(*http.Request) (*url.URL, error)
}

// proxyKey carries a guarded request's proxy to the dialer.
type proxyKey struct{}

func newClientTransport(client *http.Client, guard *netguard.Guard) *clientTransport {
	t := &clientTransport{trusted: *client}
	t.trusted.CheckRedirect = noRedirect

	base := client.Transport
	if base == nil {
		base = http.DefaultTransport
	}
	//nolint:staticcheck // a transport that still uses the deprecated dialers would get around the guard
	if std, ok := base.(*http.Transport); ok && std.DialTLSContext == nil && std.DialTLS == nil && std.Dial == nil {
		guarded := t.trusted
		guarded.Transport = guardTransport(std, guard)
		t.guarded, t.proxy = &guarded, std.Proxy
	}
	return t
}

func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// guardTransport copies base with a dialer that checks each address and does its own tunnelling.
func guardTransport(base *http.Transport, guard *netguard.Guard) *http.Transport {
	t := base.Clone()
	t.MaxIdleConns = cmp.Or(t.MaxIdleConns, maxIdle)
	t.IdleConnTimeout = cmp.Or(t.IdleConnTimeout, 2*sweepEvery)

	// A copy may share its HTTP/2 connections with the original.
	t.Protocols, t.TLSNextProto = new(http.Protocols), nil
	t.Protocols.SetHTTP1(true)
	t.TLSClientConfig = cmp.Or(t.TLSClientConfig, &tls.Config{MinVersion: tls.VersionTLS12})
	t.TLSClientConfig.NextProtos = nil

	direct := t.DialContext
	if direct == nil {
		direct = new(net.Dialer).DialContext
	}
	t.Proxy = nil
	t.DialContext = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		// net/http lets a dial outlive its request, and so takes away the deadline.
		ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
		defer cancel()
		d := dialer{direct: direct, tls: t.TLSClientConfig, header: t.ProxyConnectHeader}
		if d.proxy, _ = ctx.Value(proxyKey{}).(*url.URL); d.proxy != nil && t.GetProxyConnectHeader != nil {
			if d.header, err = t.GetProxyConnectHeader(ctx, d.proxy, address); err != nil {
				return nil, err
			}
		}
		return guard.Dialer(d.dial)(ctx, network, address)
	}
	return t
}

func (t *clientTransport) close() {
	if t.guarded != nil {
		t.guarded.CloseIdleConnections()
	}
}

func (t *clientTransport) roundTrip(ctx context.Context, req *request, reply *Reply) error {
	ctx, cancel := context.WithTimeout(ctx, req.timeout)
	defer cancel()
	resp, err := t.do(ctx, req)
	if err != nil {
		return redact.WithoutURL(err)
	}
	defer resp.Body.Close()
	defer time.AfterFunc(req.bodyWait, cancel).Stop()
	reply.Status, reply.std = resp.StatusCode, resp.Header
	reply.raw, reply.cut = readSome(reply.raw, resp.Body)
	return nil
}

func (t *clientTransport) do(ctx context.Context, req *request) (*http.Response, error) {
	// net/http may still be reading the body after it has returned, hence the copy.
	std, err := http.NewRequestWithContext(ctx, req.method, req.origin.name+string(req.target), bytes.NewReader(bytes.Clone(req.body)))
	if err != nil {
		return nil, err
	}
	std.Host = req.host
	for _, h := range req.headers {
		std.Header.Add(h.Name, h.Value)
	}
	if !hasHeader(req.headers, "User-Agent") {
		std.Header.Set("User-Agent", "") // or net/http adds its own
	}

	switch {
	case !req.origin.checked():
		return t.trusted.Do(std)
	case t.guarded == nil:
		return t.doWatched(std, req.origin)
	case t.proxy == nil:
		return t.guarded.Do(std)
	}
	proxy, err := t.proxy(std)
	if err != nil {
		return nil, err
	}
	return t.guarded.Do(std.WithContext(context.WithValue(ctx, proxyKey{}, proxy)))
}

// doWatched guards a transport whose dialer is out of reach. It checks the name
// beforehand, and then cuts a connection to a refused address before anything is written to it.
func (t *clientTransport) doWatched(std *http.Request, o *origin) (*http.Response, error) {
	if _, err := o.guard.Resolve(std.Context(), o.hostname); err != nil {
		return nil, err
	}
	var proxied atomic.Bool
	var refusal atomic.Pointer[error]
	resp, err := t.trusted.Do(std.WithContext(httptrace.WithClientTrace(std.Context(), &httptrace.ClientTrace{
		GetConn: func(address string) { proxied.Store(address != o.address) },
		GotConn: func(got httptrace.GotConnInfo) {
			if peer, ok := got.Conn.RemoteAddr().(*net.TCPAddr); ok && !proxied.Load() {
				if err := o.guard.Check(o.hostname, peer.AddrPort().Addr()); err != nil {
					refusal.Store(&err)
					hangUp(got.Conn)
				}
			}
		},
	})))
	if refused := refusal.Load(); refused != nil && err != nil {
		return nil, *refused
	}
	return resp, err
}
