package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"
)

// wireTransport speaks HTTP/1.1, one request at a time on each connection.
//
// fasthttp parses the replies, but the connections are not its client's: that
// cannot be interrupted, fails a whole exchange over a long body, and leaves a
// goroutine asleep after it is closed.
type wireTransport struct {
	pool *Pool
	tls  *tls.Config
}

func newWireTransport(pool *Pool, config *tls.Config) *wireTransport {
	pool.join()
	return &wireTransport{pool: pool, tls: config}
}

func (t *wireTransport) close() { t.pool.leave() }

func (t *wireTransport) roundTrip(ctx context.Context, req *request, reply *Reply) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline := time.Now().Add(req.timeout)
	if c := t.pool.take(req.origin.route); c != nil {
		// A server closes an idle connection when it likes, and some say 408 first.
		err := t.exchange(ctx, c, deadline, req, reply)
		if stale := errors.Is(err, errHungUp) || err == nil && reply.Status == http.StatusRequestTimeout && reply.fast.ConnectionClose(); !stale {
			return err
		}
	}
	c, err := t.dial(ctx, deadline, req.origin)
	if err != nil {
		return err
	}
	return t.exchange(ctx, c, deadline, req, reply)
}

// exchange uses c, and then keeps or closes it.
func (t *wireTransport) exchange(ctx context.Context, c *conn, deadline time.Time, req *request, reply *Reply) error {
	reusable, err := c.exchange(ctx, deadline, req, reply)
	if reusable {
		t.pool.put(req.origin.route, c)
	} else {
		c.close()
	}
	if err == nil && reply.Status == http.StatusProxyAuthRequired && req.origin.forwarded() {
		// The receiver has not seen the request, so this is no verdict on it.
		return blameProxy(req.origin.proxy, errors.New("refused the request: "+statusLine(reply.Status)))
	}
	return err
}

func (t *wireTransport) dial(ctx context.Context, deadline time.Time, o *origin) (*conn, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	d := dialer{direct: new(net.Dialer).DialContext, proxy: o.proxy, tls: t.tls}
	var socket net.Conn
	var err error
	switch {
	case o.forwarded():
		socket, err = d.dialProxy(ctx)
		err = blameProxy(o.proxy, err)
	case o.checked():
		socket, err = o.guard.Dialer(d.dial)(ctx, "tcp", o.address)
	default:
		socket, err = d.dial(ctx, "tcp", o.address)
	}
	if err == nil && o.secure {
		socket, err = handshake(ctx, socket, t.tls, cmp.Or(t.tls.ServerName, o.hostname))
	}
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}
