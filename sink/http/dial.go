package http

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"

	"github.com/tocsin/tocsin/internal/netguard"
)

// A dialer opens connections, through a proxy if it has one.
type dialer struct {
	direct netguard.DialFunc
	proxy  *url.URL
	tls    *tls.Config
	// header is what a host's client adds to a request for a tunnel.
	header http.Header
}

// dial returns a connection whose far end is address.
func (d dialer) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	switch {
	case d.proxy == nil:
		return d.direct(ctx, network, address)
	case isSOCKS(d.proxy):
		conn, err = d.dialSOCKS(ctx, network, address)
	default:
		conn, err = d.dialTunnel(ctx, address)
	}
	return conn, blameProxy(d.proxy, err)
}

// dialProxy returns a connection whose far end is the proxy.
func (d dialer) dialProxy(ctx context.Context) (net.Conn, error) {
	conn, err := d.direct(ctx, "tcp", net.JoinHostPort(d.proxy.Hostname(), portOf(d.proxy)))
	if err != nil || d.proxy.Scheme != "https" {
		return conn, err
	}
	return handshake(ctx, conn, d.tls, d.proxy.Hostname())
}

func (d dialer) dialTunnel(ctx context.Context, address string) (net.Conn, error) {
	conn, err := d.dialProxy(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	err = d.connect(conn, address)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (d dialer) connect(conn net.Conn, address string) error {
	req := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{"User-Agent": {userAgent}},
	}
	maps.Copy(req.Header, d.header)
	if auth := basicAuth(d.proxy.User); auth != "" {
		req.Header.Set("Proxy-Authorization", auth)
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// The reader can be dropped: in HTTP and TLS alike, the far end waits to be spoken to.
	in := bufio.NewReader(io.LimitReader(conn, maxReplyHeader))
	for {
		reply, err := http.ReadResponse(in, req) //nolint:bodyclose // the body is the tunnel
		switch {
		case err != nil:
			return err
		case isSuccess(reply.StatusCode):
			return nil
		case !isInterim(reply.StatusCode):
			return fmt.Errorf("refused a tunnel to %s: %s", address, statusLine(reply.StatusCode))
		}
	}
}

func (d dialer) dialSOCKS(ctx context.Context, network, address string) (net.Conn, error) {
	socks, err := proxy.FromURL(d.proxy, contextDialer(d.direct))
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, network, address)
}

// contextDialer gives a function the methods that package proxy looks for.
type contextDialer netguard.DialFunc

func (f contextDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return f(ctx, network, address)
}

func (f contextDialer) Dial(network, address string) (net.Conn, error) {
	return f(context.Background(), network, address)
}

// handshake starts TLS on conn, and closes conn if that fails.
func handshake(ctx context.Context, conn net.Conn, config *tls.Config, serverName string) (net.Conn, error) {
	config = config.Clone()
	config.ServerName = serverName
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		hangUp(conn)
		return nil, err
	}
	return secured, nil
}

// hangUp closes conn at once. Closing TLS politely can block for seconds on a peer that is not reading.
func hangUp(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		hangUp(secured.NetConn())
		return
	}
	_ = conn.Close()
}
