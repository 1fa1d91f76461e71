package http

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/sink"
)

const replyOK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func TestRepliesOfEveryShape(t *testing.T) {
	const failed = "HTTP/1.1 500 Oops\r\n"
	for name, c := range map[string]struct{ reply, want string }{
		"interim":         {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + replyOK, ""},
		"endless interim": {strings.Repeat("HTTP/1.1 102 Processing\r\n\r\n", 100), "no final one"},
		"big headers":     {failed + "X-Big: " + strings.Repeat("a", 100<<10) + "\r\nContent-Length: 3\r\n\r\nwhy", "Error: why"},
		"huge headers":    {failed + "X-Big: " + strings.Repeat("a", 300<<10), "headers exceed 256 KiB"},
		"chunked":         {failed + "Transfer-Encoding: chunked\r\n\r\n1\r\nw\r\n2\r\nhy\r\n0\r\nX-Sum: 1\r\n\r\n", "Error: why"},
		"until close":     {"HTTP/1.0 500 Oops\r\n\r\nwhy", "Error: why"},
		"cut short":       {failed + "Content-Length: 99\r\n\r\nwhy", "Error: why…"},
		"cut success":     {"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nok", ""},
		"not HTTP":        {"-ERR unknown command\r\n", "not HTTP"},
		"nothing":         {"", "closed before any reply"},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, Config{URL: answerOnce(t, c.reply)})
			for range 2 {
				if err := s.Send(t.Context(), sink.Notification{}); c.want != "" {
					wantError(t, err, false, c.want)
				} else if err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestStaleConnectionCostsNoAttempt(t *testing.T) {
	for _, farewell := range []string{"", "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"} {
		var requests atomic.Int64
		idle, gone := make(chan struct{}), make(chan struct{})
		s := open(t, Config{URL: "http://" + listen(t, func(conn net.Conn, in *bufio.Reader) {
			skipRequest(in)
			requests.Add(1)
			_, _ = io.WriteString(conn, replyOK)
			<-idle
			_, _ = io.WriteString(conn, farewell)
			conn.Close()
			gone <- struct{}{}
		})})
		for range 3 {
			deliver(t, s, sink.Notification{Body: []byte("b")})
			idle <- struct{}{}
			<-gone
		}
		if got := requests.Load(); got != 3 {
			t.Errorf("the server saw %d requests, want 3", got)
		}
	}
}

func TestAFailedRequestIsSentOnce(t *testing.T) {
	r := newReceiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantError(t, open(t, Config{URL: r.URL}).Send(t.Context(), sink.Notification{}), false, "closed before any reply")
	if got := len(r.all()); got != 1 {
		t.Errorf("the server saw %d requests, want 1", got)
	}
}

func TestASurplusReplyAnswersNoLaterRequest(t *testing.T) {
	s := open(t, Config{URL: "http://" + listen(t, func(conn net.Conn, in *bufio.Reader) {
		for skipRequest(in) {
			_, _ = io.WriteString(conn, "HTTP/1.1 500 Oops\r\nContent-Length: 0\r\n\r\n"+replyOK)
		}
	})})
	for range 2 {
		wantError(t, s.Send(t.Context(), sink.Notification{}), false, "500")
	}
}

func TestRefusalBeforeTheBodyIsRead(t *testing.T) {
	s := open(t, Config{URL: "http://" + listen(t, func(conn net.Conn, in *bufio.Reader) {
		_, _ = http.ReadRequest(in)
		_, _ = io.WriteString(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
	})})
	wantError(t, s.Send(t.Context(), sink.Notification{Body: make([]byte, 16<<20)}), true, "413")
}

func TestTimeout(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		silent := listen(t, func(_ net.Conn, in *bufio.Reader) { _, _ = io.Copy(io.Discard, in) })
		for _, scheme := range []string{"http://", "https://"} {
			cfg.URL, cfg.Timeout = scheme+silent, 50*time.Millisecond
			wantError(t, open(t, cfg).Send(t.Context(), sink.Notification{}), false, "no reply within 50ms")
		}
	})
}

func TestOnlyItsOwnContextInterruptsASend(t *testing.T) {
	first, endFirst := context.WithCancel(t.Context())
	defer endFirst()
	second, endSecond := context.WithCancel(t.Context())
	defer endSecond()
	r := newReceiver(t, func(_ http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/end-first":
			endFirst()
			time.Sleep(20 * time.Millisecond)
		case "/end-second":
			endSecond()
			<-r.Context().Done()
		}
	})
	s := open(t, Config{Timeout: time.Hour})
	send := func(ctx context.Context, path string) error {
		return s.Send(ctx, sink.Notification{URL: r.URL + path, TrustedHost: true})
	}
	if err := errors.Join(send(first, "/"), send(second, "/end-first")); err != nil {
		t.Fatal(err)
	}
	if err := send(second, "/end-second"); !errors.Is(err, context.Canceled) || r.opened.Load() != 1 {
		t.Errorf("got %v over %d connections, want a cancellation over one", err, r.opened.Load())
	}
}

// trust returns settings that trust r, and show its own certificate back to it.
func trust(t *testing.T, r *receiver) TLS {
	key, err := x509.MarshalPKCS8PrivateKey(r.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "pair.pem")
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, pair, 0o600); err != nil {
		t.Fatal(err)
	}
	return TLS{CAFile: file, CertFile: file, KeyFile: file}
}

func TestTLS(t *testing.T) {
	r := unstartedReceiver(t, nil)
	r.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	r.StartTLS()
	pool, mutual := new(Pool), trust(t, r)
	deliver(t, open(t, Config{URL: r.URL, TLS: mutual, Pool: pool}), sink.Notification{})

	// The pool now holds a connection that these must not use.
	mutual.ServerName = "other.test"
	for want, settings := range map[string]TLS{"unknown authority": {}, "not other.test": mutual, "closed before any reply": {CAFile: mutual.CAFile}} {
		wantError(t, open(t, Config{URL: r.URL, TLS: settings, Pool: pool}).Send(t.Context(), sink.Notification{}), false, want)
	}
}
