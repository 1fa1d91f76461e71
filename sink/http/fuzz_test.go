package http

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/sink"
)

func FuzzRetryAfter(f *testing.F) {
	for _, seed := range []string{"120", "0.5", strings.Repeat("9", 400), "Wed, 21 Oct 2015 07:28:00 GMT", "Wed Oct 21 07:28:00 9999"} {
		f.Add(seed)
	}
	now := time.Date(2015, time.October, 21, 7, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, value string) {
		if wait, asked := parseRetryAfter(value, now); wait < 0 || wait > maxRetryAfter || wait > 0 && !asked {
			t.Errorf("got %v, %t", wait, asked)
		}
	})
}

// A recording is a connection that says its piece, whatever it is told.
type recording struct {
	net.Conn
	says io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.says.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) SetDeadline(time.Time) error  { return nil }
func (recording) Close() error                 { return nil }

// FuzzReply takes its input as all that a server sends.
func FuzzReply(f *testing.F) {
	const secret = "s3cret"
	f.Add("HTTP/1.1 100 \r\n\r\nHTTP/1.1 200 \r\nContent-Length: 1\r\n\r\nab")
	f.Add("HTTP/1.1 503 \r\nRetry-After: 1\r\nTransfer-Encoding: chunked\r\n\r\n6\r\n" + secret + "\r\n0\r\n\r\n")
	f.Add("HTTP/1.0 400 \r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00\x03\x00")
	f.Add("HTTP/1.1 302 \r\nLocation: http://a:" + secret + "@b/\r\n\r\n")
	s := open(f, Config{URL: "http://localhost/", Auth: &Auth{Bearer: secret}, Proxy: "none"})
	f.Fuzz(func(t *testing.T, said string) {
		var a attempt
		if err := s.build(&a.req, &typical); err != nil {
			t.Fatal(err)
		}
		a.reply.reset(s, &a.req)
		c := newConn(recording{says: strings.NewReader(said)})
		defer c.close()
		_, err := c.exchange(t.Context(), time.Now().Add(time.Hour), &a.req, &a.reply)
		if err == nil {
			if err = a.reply.Err(); (err == nil) != isSuccess(a.reply.Status) {
				t.Errorf("got %v for %d", err, a.reply.Status)
			}
		}
		if wait, _ := sink.RetryDelay(err); wait > maxRetryAfter || err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, and a wait of %v", err, wait)
		}
	})
}
