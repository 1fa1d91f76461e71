package httpserve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/logs"
)

const (
	// closeGrace is how long clients have to take their last replies.
	closeGrace = 2 * time.Second
	// lingerTime is how long a refused client may go on sending.
	lingerTime = time.Second
	// acceptPause follows a failure to accept, such as running out of descriptors.
	acceptPause = 50 * time.Millisecond
)

// A listener is one socket and its connections.
type listener struct {
	socket    *net.TCPListener
	tls       *tls.Config
	timeout   time.Duration
	transport *fastTransport

	stop, abort context.CancelFunc // end the reading from clients, and the writing
	running     sync.WaitGroup
}

// listen opens the socket that first asks for.
func listen(ctx context.Context, first *Server, route Handler, log *slog.Logger) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", first.cfg.Address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = terseError{op}
		}
		return nil, fmt.Errorf("cannot listen on %s: %w", first.cfg.Address, err)
	}
	l := &listener{socket: socket.(*net.TCPListener), tls: first.tls, timeout: first.cfg.Timeout}
	l.transport = newFastTransport(l.timeout, route)
	var stopped, aborted context.Context
	stopped, l.stop = context.WithCancel(context.Background())
	aborted, l.abort = context.WithCancel(context.Background())
	l.running.Go(func() { l.accept(stopped, aborted, logs.Throttle(log)) })
	return l, nil
}

// terseError leaves the address out of an error's text. A reload needs it to tell whose port was refused.
type terseError struct{ op *net.OpError }

func (e terseError) Error() string { return e.op.Err.Error() }
func (e terseError) Unwrap() error { return e.op }

func (l *listener) isLoopback() bool { return l.socket.Addr().(*net.TCPAddr).IP.IsLoopback() }

// accept stands in for fasthttp's own loop, whose goroutines outlive a shutdown,
// and which cannot end a connection that has stalled.
func (l *listener) accept(stopped, aborted context.Context, log *slog.Logger) {
	for stopped.Err() == nil {
		tcp, err := l.socket.AcceptTCP()
		if err == nil {
			l.running.Go(func() { l.serve(stopped, aborted, newConn(tcp)) })
		} else if !errors.Is(err, net.ErrClosed) {
			log.Warn("cannot accept a connection; trying again", "error", err)
			_ = backoff.Sleep(stopped, acceptPause)
		}
	}
}

func (l *listener) serve(stopped, aborted context.Context, c *conn) {
	defer c.TCPConn.Close()
	defer context.AfterFunc(stopped, c.stopReading)()
	defer context.AfterFunc(aborted, func() { _ = c.TCPConn.Close() })()
	var client net.Conn = c
	if l.tls != nil {
		_ = c.SetDeadline(time.Now().Add(l.timeout))
		client = tls.Server(c, l.tls)
	}
	_ = l.transport.server.ServeConn(client) // a client's mistakes are told to the client
}

func (l *listener) close() error {
	l.stop()
	err := l.socket.Close()
	defer l.abort()
	defer time.AfterFunc(closeGrace, l.abort).Stop()
	l.running.Wait()
	return err
}

// A conn is a connection that ends without losing its last reply.
type conn struct {
	*net.TCPConn
	peer             netip.Addr
	stopped, lingers atomic.Bool
}

func newConn(tcp *net.TCPConn) *conn {
	remote, _ := tcp.RemoteAddr().(*net.TCPAddr)
	return &conn{TCPConn: tcp, peer: remote.AddrPort().Addr()}
}

// stopReading ends an idle connection now, and a busy one after its reply.
func (c *conn) stopReading() {
	c.stopped.Store(true)
	_ = c.CloseRead()
}

// Close first drains a client that is still sending. Closing on unread bytes
// resets the connection, and the client would never learn why it was refused.
func (c *conn) Close() error {
	if c.lingers.Load() && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn)
	}
	return c.TCPConn.Close()
}
