package webhook_test

import (
	"bytes"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/webhook"
)

// BenchmarkPost sets the listener beside a server that does nothing. Both include the client.
func BenchmarkPost(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		socket, err := net.Listen("tcp", anyPort)
		if err != nil {
			b.Fatal(err)
		}
		defer socket.Close()
		go func() { _ = fasthttp.Serve(socket, func(*fasthttp.RequestCtx) {}) }()
		load(b, &hook{t: b, url: "http://" + socket.Addr().String()})
	})
	b.Run("webhook", func(b *testing.B) {
		h := open(b, webhook.Config{Path: "/events"})
		go func() {
			messages, results := make([]source.Message, 64), make([]source.Result, 64)
			for {
				n, err := h.Read(b.Context(), messages)
				for i := range n {
					results[i].Message = messages[i]
				}
				if err != nil || h.Ack(b.Context(), results[:n]) != nil {
					return
				}
			}
		}()
		load(b, h)
	})
}

func load(b *testing.B, h *hook) {
	body := padded(300)
	request := fmt.Appendf(nil, "POST /events HTTP/1.1\r\nHost: h\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	var sent atomic.Int64
	var clients sync.WaitGroup
	b.ReportAllocs()
	for range 64 {
		c := h.dial("")
		clients.Go(func() {
			for reply := make([]byte, 512); sent.Add(1) <= int64(b.N); {
				_, _ = c.Write(request)
				if n, err := c.Read(reply); !bytes.HasPrefix(reply[:n], []byte("HTTP/1.1 200")) {
					b.Errorf("got %q, %v", reply[:n], err)
					return
				}
			}
		})
	}
	clients.Wait()
}
