package webhook_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
	"github.com/tocsin/tocsin/source/webhook"
)

const anyPort = "127.0.0.1:0"

// A hook is an open source and a client of it.
type hook struct {
	*webhook.Source
	t           testing.TB
	url         string
	client      *http.Client
	stopReading context.CancelFunc
}

func build(t testing.TB, cfg webhook.Config) *webhook.Source {
	t.Helper()
	src, err := webhook.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return src
}

func open(t testing.TB, cfg webhook.Config) *hook {
	t.Helper()
	if !cfg.NoListener {
		cfg.Address = anyPort
	}
	h := &hook{Source: build(t, cfg), t: t, client: &http.Client{Transport: new(http.Transport), Timeout: 20 * time.Second}}
	t.Cleanup(h.client.CloseIdleConnections)
	var reading context.Context
	reading, h.stopReading = context.WithCancel(t.Context())
	if err := h.Open(reading, sourcetest.NewState(t)); err != nil {
		t.Fatal(err)
	}
	if cfg.NoListener {
		host := httptest.NewServer(h.Source)
		t.Cleanup(func() { _ = h.Close(); host.Close() })
		h.url = host.URL
	} else {
		h.url = "http://" + h.Addr().String()
	}
	return h
}

func onBothTransports(t *testing.T, cfg webhook.Config, test func(*testing.T, *hook)) {
	t.Run("listener", func(t *testing.T) { test(t, open(t, cfg)) })
	cfg.NoListener = true
	t.Run("mounted", func(t *testing.T) { test(t, open(t, cfg)) })
}

// settleAll stands in for an engine. The function returns what was read since its last call.
func (h *hook) settleAll() func() []source.Message {
	var mu sync.Mutex
	var seen []source.Message
	go func() {
		for one := make([]source.Message, 1); ; {
			if _, err := h.Read(h.t.Context(), one); err != nil {
				return
			}
			mu.Lock()
			seen = append(seen, one[0])
			mu.Unlock()
			h.ack(one[0], nil)
		}
	}()
	return func() (messages []source.Message) {
		mu.Lock()
		defer mu.Unlock()
		messages, seen = seen, nil
		return messages
	}
}

func (h *hook) next() source.Message {
	h.t.Helper()
	one := make([]source.Message, 1)
	if _, err := h.Read(h.t.Context(), one); err != nil {
		h.t.Fatal(err)
	}
	return one[0]
}

func (h *hook) ack(m source.Message, outcome error) {
	if err := h.Ack(context.Background(), []source.Result{{Message: m, Err: outcome}}); err != nil {
		h.t.Error(err)
	}
}

// An answer has status 0, and the error as its body, if there was no reply.
type answer struct {
	status int
	body   string
	header http.Header
}

func answerOf(resp *http.Response, err error) answer {
	if err != nil {
		return answer{body: err.Error()}
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, string(body), resp.Header}
}

func (a answer) want(t testing.TB, status int, text string) {
	t.Helper()
	switch {
	case a.status != status || !strings.Contains(a.body, text):
		t.Errorf("got %d %q, want %d %q", a.status, a.body, status, text)
	case status >= 400 && (a.header.Get("X-Content-Type-Options") != "nosniff" || !strings.HasPrefix(a.header.Get("Content-Type"), "text/plain")):
		t.Errorf("a browser might render the reply: %v", a.header)
	case (status == 429 || status == 503) != (a.header.Get("Retry-After") != ""):
		t.Errorf("status %d came with Retry-After %q", status, a.header.Get("Retry-After"))
	}
}

// send takes headers as names and values in turn.
func (h *hook) send(method, path string, body io.Reader, headers ...string) answer {
	req, err := http.NewRequest(method, h.url+path, body)
	if err != nil {
		return answer{body: err.Error()}
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return answerOf(h.client.Do(req))
}

func (h *hook) post(body string, headers ...string) answer {
	return h.send(http.MethodPost, "/events", strings.NewReader(body), headers...)
}

func (h *hook) postInBackground(body string) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- h.post(body) }()
	return answered
}

// dial writes the start of a request by hand.
func (h *hook) dial(text string) *net.TCPConn {
	h.t.Helper()
	c, err := net.Dial("tcp", strings.TrimPrefix(h.url, "http://"))
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _ = c.Close() })
	_ = c.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.WriteString(c, text); err != nil {
		h.t.Fatal(err)
	}
	return c.(*net.TCPConn)
}

func answerOn(c net.Conn) answer {
	return answerOf(http.ReadResponse(bufio.NewReader(c), nil))
}

func zip(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func padded(size int) string { return `{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}` }

func dataOf(messages []source.Message) (data []string) {
	for _, m := range messages {
		data = append(data, string(m.Data))
	}
	return data
}
