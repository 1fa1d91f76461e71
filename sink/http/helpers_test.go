package http

import (
	"bufio"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/internal/leaktest"
	"github.com/tocsin/tocsin/sink"
)

func TestMain(m *testing.M) {
	// The benchmark of a bare fasthttp client leaves its cleaner asleep.
	leaktest.Main(m, "github.com/valyala/fasthttp.(*HostClient).connsCleaner")
}

func open(tb testing.TB, cfg Config) *Sink {
	tb.Helper()
	s, err := New(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { s.Close() })
	return s
}

// onBothTransports runs test with the Config that selects each transport.
func onBothTransports(t *testing.T, test func(t *testing.T, cfg Config)) {
	t.Run("wire", func(t *testing.T) { test(t, Config{Proxy: "none"}) })
	t.Run("client", func(t *testing.T) {
		client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
		t.Cleanup(client.CloseIdleConnections)
		test(t, Config{Client: client})
	})
}

func deliver(t *testing.T, s *Sink, n sink.Notification) {
	t.Helper()
	if err := s.Send(t.Context(), n); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, permanent bool, text string) {
	t.Helper()
	if err == nil || sink.IsPermanent(err) != permanent || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (permanent: %v), want %q (permanent: %v)", err, sink.IsPermanent(err), text, permanent)
	}
}

// A receiver is a loopback server that records what it is sent.
type receiver struct {
	*httptest.Server
	opened atomic.Int64

	mu   sync.Mutex
	seen []received
}

type received struct {
	*http.Request
	body string
}

func unstartedReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r := new(receiver)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.seen = append(r.seen, received{req, string(body)})
		r.mu.Unlock()
		if answer != nil {
			req.Body = io.NopCloser(strings.NewReader(string(body)))
			answer(w, req)
		}
	}))
	r.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.opened.Add(1)
		}
	}
	t.Cleanup(r.Close)
	return r
}

func newReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r := unstartedReceiver(t, answer)
	r.Start()
	return r
}

func (r *receiver) all() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

func (r *receiver) last() received {
	all := r.all()
	return all[len(all)-1]
}

func (r *receiver) byName() string { return strings.Replace(r.URL, "127.0.0.1", "localhost", 1) }

// listen serves each connection to a loopback port with serve, and returns the address.
func listen(tb testing.TB, serve func(net.Conn, *bufio.Reader)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn, bufio.NewReader(conn))
			}()
		}
	}()
	return listener.Addr().String()
}

func skipRequest(in *bufio.Reader) bool {
	req, err := http.ReadRequest(in)
	if err == nil {
		_, err = io.Copy(io.Discard, req.Body)
	}
	return err == nil
}

// answerOnce returns the URL of a server that gives one raw reply on each connection.
func answerOnce(t *testing.T, reply string) string {
	return "http://" + listen(t, func(conn net.Conn, in *bufio.Reader) {
		if skipRequest(in) {
			_, _ = io.WriteString(conn, reply)
		}
	})
}
