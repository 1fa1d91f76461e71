package httpserve

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/valyala/fasthttp"
)

const (
	maxConnections = 16384
	maxHeaderBytes = 16 << 10
	// idleTimeout outlasts that of common clients and proxies, so that they are
	// the ones to close, and never post into a connection that is closing.
	idleTimeout = 2 * time.Minute
	// smallBody is as much of a refused body as is read to keep its connection.
	smallBody = 8 << 10
)

// A fastTransport serves connections with fasthttp.
type fastTransport struct {
	server fasthttp.Server
	route  Handler
	spare  sync.Pool // of *Request
}

func newFastTransport(timeout time.Duration, route Handler) *fastTransport {
	t := &fastTransport{route: route, spare: sync.Pool{New: func() any { return new(Request) }}}
	t.server = fasthttp.Server{
		Handler: t.serve, ErrorHandler: refuseMalformed, Logger: silent{},
		Concurrency: maxConnections, ReadBufferSize: maxHeaderBytes,
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: idleTimeout,
		// The handler reads the body, once it knows the sender and has the memory.
		StreamRequestBody: true, MaxRequestBodySize: smallBody, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true, NoDefaultDate: true, SecureErrorLogMessage: true,
	}
	return t
}

func (t *fastTransport) serve(ctx *fasthttp.RequestCtx) {
	r := t.spare.Get().(*Request)
	*r = Request{
		Method: view(ctx.Method()), Path: view(ctx.Path()), Query: view(ctx.URI().QueryString()),
		Host: view(ctx.Request.Header.Host()), Peer: connOf(ctx).peer,
		headers: fastHeaders{&ctx.Request.Header}, body: ctx.RequestBodyStream(), length: int64(ctx.Request.Header.ContentLength()),
	}
	if r.body == nil {
		r.body, r.length = http.NoBody, 0
	}
	write(ctx, t.route(r))
	if r.raw == nil && (r.length < 0 || r.length > smallBody) {
		hangUp(ctx)
	}
	*r = Request{}
	t.spare.Put(r)
}

func refuseMalformed(ctx *fasthttp.RequestCtx, err error) {
	reply := Text(http.StatusBadRequest, "the request is not valid HTTP/1.1")
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		reply = Text(http.StatusRequestHeaderFieldsTooLarge, "the headers are over the limit of "+strconv.Itoa(maxHeaderBytes)+" bytes")
	} else if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		reply = tooSlow()
	} else if connOf(ctx).stopped.Load() {
		reply = NotReady()
	}
	write(ctx, reply)
	hangUp(ctx)
}

func write(ctx *fasthttp.RequestCtx, reply Reply) {
	ctx.SetStatusCode(reply.Status)
	reply.setHeaders(ctx.Response.Header.Set)
	if reply.Body != "" {
		ctx.SetBodyString(reply.Body)
	}
}

// hangUp closes, after the reply, a connection whose client may still be sending.
func hangUp(ctx *fasthttp.RequestCtx) {
	ctx.SetConnectionClose()
	connOf(ctx).lingers.Store(true)
}

func connOf(ctx *fasthttp.RequestCtx) *conn {
	c := ctx.Conn()
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*conn)
}

type fastHeaders struct{ header *fasthttp.RequestHeader }

func (h fastHeaders) Get(name string) string { return view(h.header.Peek(name)) }

func view(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // Request says how long its strings last
}

// silent drops fasthttp's own log, which may quote a request.
type silent struct{}

func (silent) Printf(string, ...any) {}
