package http

import (
	"bufio"
	"bytes"
	"net"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

var typical = sink.Notification{
	IdempotencyKey: "0123456789abcdef0123456789abcdef",
	Args:           event.Fields{{Name: "action", Value: "DELETE"}, {Name: "cpe", Value: "CPE1234"}},
	Body:           []byte(`{"action":"DELETE","cpe":"CPE1234"}`),
	ContentType:    "application/json",
}

// cheapReceiver answers typical with as little work as it can, and no allocation.
func cheapReceiver(tb testing.TB) (address string) {
	reply := []byte("HTTP/1.1 200 OK\r\nDate: Tue, 01 Jan 2030 00:00:00 GMT\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nok")
	return listen(tb, func(conn net.Conn, _ *bufio.Reader) {
		for buf := make([]byte, 4<<10); ; {
			n, err := conn.Read(buf)
			if err != nil {
				return
			}
			if bytes.HasSuffix(buf[:n], typical.Body) {
				_, _ = conn.Write(reply)
			}
		}
	})
}

func inParallel(b *testing.B, send func() error) {
	b.ReportAllocs()
	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := send(); err != nil {
				b.Error(err)
				return
			}
		}
	})
}

func BenchmarkSend(b *testing.B) {
	address := cheapReceiver(b)
	b.Run("configured URL", func(b *testing.B) {
		s, ctx := open(b, Config{URL: "http://" + address + "/post"}), b.Context()
		inParallel(b, func() error { return s.Send(ctx, typical) })
	})
	b.Run("event's URL", func(b *testing.B) {
		s, ctx, n := open(b, Config{AllowHosts: []string{"127.0.0.1"}}), b.Context(), typical
		n.URL = "http://" + address + "/post"
		inParallel(b, func() error { return s.Send(ctx, n) })
	})
	b.Run("bare fasthttp", func(b *testing.B) {
		client, url := &fasthttp.HostClient{Addr: address, Dial: func(addr string) (net.Conn, error) { return net.Dial("tcp", addr) }}, "http://"+address+"/post?action=DELETE&cpe=CPE1234"
		defer client.CloseIdleConnections()
		inParallel(b, func() error {
			req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
			defer fasthttp.ReleaseRequest(req)
			defer fasthttp.ReleaseResponse(resp)
			req.SetRequestURI(url)
			req.Header.SetMethod(fasthttp.MethodPost)
			req.Header.SetContentType(typical.ContentType)
			req.SetBodyRaw(typical.Body)
			return client.Do(req, resp)
		})
	})
}
