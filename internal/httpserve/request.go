package httpserve

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const (
	// maxHeld bounds the memory of one server's requests. It has room for the
	// largest body, both as it is sent and decompressed.
	maxHeld = 64 << 20
	// firstChunk is as much as a client is given before it has sent anything.
	firstChunk = 16 << 10
)

// A Request is one request, on either transport. Its strings may point into the
// transport's buffers: clone any that must outlive the handler.
//
// A method that returns a *Reply refuses the request with it, or returns nil.
type Request struct {
	Method, Path string
	// Query is as it was sent, without the question mark.
	Query string
	// Host is the name and port that the client asked for.
	Host string
	// Peer is the address that it connects from, or the zero value if there is none.
	Peer netip.Addr
	// Reading ends when the engine stops reading the source.
	Reading context.Context

	headers interface{ Get(name string) string }
	body    io.Reader
	length  int64 // negative if it is not declared

	server        *Server
	raw, unzipped []byte
	held          int64
}

// Header returns the first value of a header, or nothing.
func (r *Request) Header(name string) string { return r.headers.Get(name) }

// Hold counts memory against the server's limit until the handler returns.
// Bodies are counted already.
func (r *Request) Hold(size int) *Reply {
	r.held += int64(size)
	switch all := r.server.held.Add(int64(size)); {
	case r.held > maxHeld: // trying again would not help
		return new(Text(http.StatusRequestEntityTooLarge, "the request needs too much memory; send it in parts"))
	case all > maxHeld:
		return new(Later(http.StatusTooManyRequests, "too much is waiting"))
	}
	return nil
}

func (r *Request) release() { r.server.held.Add(-r.held) }

// Raw returns the body as it was sent, which is the caller's to keep.
func (r *Request) Raw() (body []byte, refusal *Reply) {
	if r.raw != nil {
		return r.raw, nil
	}
	if r.length > int64(r.server.cfg.MaxBytes) {
		return nil, r.tooLarge()
	}
	body, refusal, err := r.readAll(r.body, r.length)
	if err == nil && (refusal != nil || int64(len(body)) >= r.length) {
		r.raw = body
		return body, refusal
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return nil, new(tooSlow())
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, new(Text(http.StatusRequestEntityTooLarge, "the body is too large"))
	}
	if !r.server.Ready() { // closing cuts reads short
		return nil, new(NotReady())
	}
	return nil, new(Text(http.StatusBadRequest, "the body was cut short or is badly framed"))
}

// Body is [Request.Raw], with its Content-Encoding undone.
func (r *Request) Body() (body []byte, refusal *Reply) {
	switch strings.ToLower(r.Header("Content-Encoding")) {
	case "", "identity":
		return r.Raw()
	case "gzip", "x-gzip":
		return r.gunzip()
	default:
		return nil, new(Text(http.StatusUnsupportedMediaType, "the only Content-Encoding understood is gzip").With("Accept-Encoding", "gzip"))
	}
}

func (r *Request) gunzip() (body []byte, refusal *Reply) {
	if r.unzipped != nil {
		return r.unzipped, nil
	}
	if body, refusal = r.Raw(); refusal != nil {
		return nil, refusal
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		body, refusal, err = r.readAll(unzipped, -1)
	}
	if err != nil {
		return nil, new(Text(http.StatusBadRequest, "the body is not valid gzip: "+err.Error()))
	}
	r.unzipped = body
	return body, refusal
}

// readAll takes memory only as bytes arrive, so that declaring a length costs
// the server nothing. An ordinary body is one allocation of its own size.
func (r *Request) readAll(from io.Reader, length int64) (body []byte, refusal *Reply, err error) {
	most := r.server.cfg.MaxBytes + 1
	for len(body) < most && err == nil {
		if len(body) == cap(body) {
			more := min(max(len(body), firstChunk), most-len(body))
			if left := int(length) - len(body); left >= 0 {
				more = min(more, left+1) // with room to see the end
			}
			if refusal := r.Hold(more); refusal != nil {
				return nil, refusal, nil
			}
			body = append(make([]byte, 0, len(body)+more), body...)
		}
		var n int
		n, err = from.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	switch {
	case len(body) > r.server.cfg.MaxBytes:
		return nil, r.tooLarge(), nil
	case err != nil && !errors.Is(err, io.EOF):
		return nil, nil, err
	case len(body) < cap(body)/2: // or a small event would pin a whole chunk
		return slices.Clone(body), nil, nil
	}
	return body, nil, nil
}

func (r *Request) tooLarge() *Reply {
	return new(Text(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes", r.server.cfg.MaxBytes)))
}
