package http

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	readBuffer     = 1 << 10
	maxReplyHeader = 256 << 10
	// maxInterim bounds the 1xx replies that may come before the real one.
	maxInterim = 32
	// maxJoined is the largest request that is copied into one write, and the largest buffer kept.
	maxJoined = 16 << 10
)

var errHungUp = errors.New("the connection was closed before any reply")

// A conn is a connection that one Send holds at a time.
type conn struct {
	socket net.Conn
	in     *bufio.Reader
	out    []byte
	swept  bool // the pool's

	// mu orders a change of watched against the interruption for the context before.
	mu      sync.Mutex
	watched <-chan struct{}
	unwatch func() bool
}

func newConn(socket net.Conn) *conn {
	return &conn{socket: socket, in: bufio.NewReaderSize(socket, readBuffer)}
}

func (c *conn) close() {
	if c.unwatch != nil {
		c.unwatch()
	}
	hangUp(c.socket)
}

// watch makes the end of ctx interrupt c. The watch outlasts the request, so
// that it costs nothing while requests keep coming under the same context.
func (c *conn) watch(ctx context.Context) {
	done := ctx.Done()
	if done == c.watched {
		return
	}
	if c.unwatch != nil {
		c.unwatch()
	}
	c.mu.Lock()
	c.watched = done
	c.mu.Unlock()
	c.unwatch = context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.watched == done {
			_ = c.socket.SetDeadline(time.Unix(1, 0))
		}
	})
}

// setDeadline looks at ctx afterwards, in case it has just undone an interruption.
func (c *conn) setDeadline(ctx context.Context, deadline time.Time) error {
	if err := c.socket.SetDeadline(deadline); err != nil {
		return err
	}
	return ctx.Err()
}

// exchange sends req and reads the reply. It reports whether c can carry another.
func (c *conn) exchange(ctx context.Context, deadline time.Time, req *request, reply *Reply) (reusable bool, err error) {
	c.watch(ctx)
	if err := c.setDeadline(ctx, deadline); err != nil {
		return false, err
	}
	// A server may refuse a request and hang up before it is all written, so a
	// reply is looked for even when writing fails.
	writeErr := c.write(req)
	if _, err := c.in.Peek(1); isTimeout(err) {
		return false, err
	} else if err != nil {
		return false, fmt.Errorf("%w: %w", errHungUp, err)
	}
	header := &reply.fast.Header
	header.SetNoDefaultContentType(true) // or a reply without one would seem to be text/plain
	if err := c.readFinalHeader(header); err != nil {
		return false, err
	}
	reply.Status = header.StatusCode()
	c.readBody(ctx, deadline, req, reply)

	// Bytes beyond the reply would be taken for the answer to the next request.
	return writeErr == nil && !reply.cut && c.in.Buffered() == 0 &&
		!header.ConnectionClose() && reply.Status != http.StatusSwitchingProtocols, nil
}

func (c *conn) write(req *request) error {
	out, body := appendHead(c.out[:0], req), req.body
	if len(out)+len(body) <= maxJoined {
		out, body = append(out, body...), nil
	}
	if len(out) <= maxJoined {
		c.out = out
	}
	_, err := c.socket.Write(out)
	if err == nil && len(body) > 0 {
		_, err = c.socket.Write(body)
	}
	return err
}

func appendHead(out []byte, req *request) []byte {
	forwarded := req.origin.forwarded()
	out = append(append(out, req.method...), ' ')
	if forwarded {
		out = append(out, req.origin.name...)
	}
	out = append(append(out, req.target...), " HTTP/1.1\r\n"...)
	out = appendHeader(out, "Host", req.host)
	for _, h := range req.headers {
		out = appendHeader(out, h.Name, h.Value)
	}
	if forwarded && req.origin.proxy.User != nil {
		out = appendHeader(out, "Proxy-Authorization", basicAuth(req.origin.proxy.User))
	}
	if req.hasLength() {
		out = strconv.AppendInt(append(out, "Content-Length: "...), int64(len(req.body)), 10)
		out = append(out, "\r\n"...)
	}
	return append(out, "\r\n"...)
}

func appendHeader(out []byte, name, value string) []byte {
	out = append(append(out, name...), ": "...)
	return append(append(out, value...), "\r\n"...)
}

func (c *conn) readFinalHeader(header *fasthttp.ResponseHeader) error {
	for range maxInterim {
		if err := c.readHeader(header); err != nil {
			return err
		}
		if !isInterim(header.StatusCode()) {
			return nil
		}
	}
	return fmt.Errorf("the server sent %d interim replies and no final one", maxInterim)
}

// readHeader grows the buffer as needed, since fasthttp wants all the headers in it at once.
func (c *conn) readHeader(header *fasthttp.ResponseHeader) error {
	for {
		err := header.Read(c.in)
		if err == nil {
			return nil
		}
		if _, tooSmall := errors.AsType[*fasthttp.ErrSmallBuffer](err); !tooSmall {
			if isTimeout(err) || errors.Is(err, fasthttp.ErrTimeout) {
				return os.ErrDeadlineExceeded
			}
			// fasthttp's error quotes the reply, cut at places that could split a secret.
			return errors.New("the reply is incomplete or not HTTP")
		}
		if c.in.Size() >= maxReplyHeader {
			return fmt.Errorf("the reply's headers exceed %d KiB", maxReplyHeader>>10)
		}
		read, _ := c.in.Peek(c.in.Buffered())
		c.in = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(read), c.socket), 4*c.in.Size())
	}
}

func (c *conn) readBody(ctx context.Context, deadline time.Time, req *request, reply *Reply) {
	reply.raw, reply.cut = reply.raw[:0], false
	status, length := reply.Status, reply.fast.Header.ContentLength()
	if req.method == http.MethodHead || status < http.StatusOK || status == http.StatusNoContent || status == http.StatusNotModified {
		return
	}
	if 0 <= length && length <= min(c.in.Buffered(), maxReplyBody) {
		body, _ := c.in.Peek(length)
		reply.raw = append(reply.raw, body...)
		_, _ = c.in.Discard(length)
		return
	}

	if soon := time.Now().Add(req.bodyWait); soon.Before(deadline) {
		deadline = soon
	}
	reply.fast.StreamBody = true
	if c.setDeadline(ctx, deadline) != nil || reply.fast.ReadBody(c.in, 0) != nil {
		reply.cut = true
		return
	}
	reply.raw, reply.cut = readSome(reply.raw, reply.fast.BodyStream())
	_ = reply.fast.CloseBodyStream()
}
