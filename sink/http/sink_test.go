package http

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestConformance(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
			var (
				broken   atomic.Bool
				stall    sync.RWMutex
				mu       sync.Mutex
				accepted [][]byte
			)
			cfg.URL = newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
				stall.RLock()
				defer stall.RUnlock()
				if broken.Load() {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				body, _ := io.ReadAll(r.Body)
				mu.Lock()
				defer mu.Unlock()
				accepted = append(accepted, body)
			}).URL
			return sinktest.Fixture{
				Open: func() (sink.Sink, error) { return New(cfg) },
				Received: func() ([][]byte, error) {
					mu.Lock()
					defer mu.Unlock()
					return slices.Clone(accepted), nil
				},
				Break: func() func() { broken.Store(true); return func() { broken.Store(false) } },
				Stall: func() func() { stall.Lock(); return sync.OnceFunc(stall.Unlock) },
			}
		})
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := New(Config{
		URL:           "https://ops:s3cret/x@crm.example/",
		Method:        "GET /",
		Headers:       map[string]string{"Bad Name": "x", "X-A": "s3cret\r\nX-B: 1", "X-C": "1", "x-c": "2"},
		Timeout:       -1,
		TLS:           TLS{CAFile: "missing.pem"},
		Proxy:         "ftp://ops:s3cret@proxy.example",
		AllowHosts:    []string{"a.example", "a.example:80"},
		RetryStatuses: []string{"5XX", "200", "soon"},
	})
	var fields []string
	for _, e := range check.Split(err) {
		mistake, _ := errors.AsType[*check.FieldError](e)
		fields = append(fields, mistake.Field)
	}
	want := []string{
		"timeout", "method", "headers.Bad Name", "headers.x-c", "headers.X-A",
		"retry_statuses[1]", "retry_statuses[2]", "allow_hosts[1]", "proxy", "tls.ca_file", "url",
	}
	if !slices.Equal(fields, want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got fields %q in:\n%v", fields, err)
	}
	_, err = New(Config{Client: new(http.Client), Proxy: "none"})
	wantError(t, err, false, "proxy: cannot be set together with Client")
}

func TestTraitsReportTheConfiguredContentType(t *testing.T) {
	got := open(t, Config{Headers: map[string]string{"content-type": "text/plain"}}).Traits()
	if got != (sink.Traits{Concurrency: 64, ContentType: "text/plain", HTTP: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestAuthorizeAndJudge(t *testing.T) {
	onBothTransports(t, func(t *testing.T, cfg Config) {
		r := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Outcome", "refused")
			_, _ = io.WriteString(w, "bad "+r.Header.Get("X-Proof")+" for routing-1")
		})
		cfg.URL, cfg.Secrets = r.URL, []string{"routing-1"}
		cfg.Authorize = func(_ context.Context, n sink.Notification) (event.Fields, error) {
			return event.Fields{{Name: "X-Proof", Value: "over-" + string(n.Body)}}, nil
		}
		cfg.Judge = func(reply *Reply) error {
			body, _ := reply.Body()
			return sink.Permanent(errors.New(reply.Header("x-outcome") + ": " + string(body)))
		}
		err := open(t, cfg).Send(t.Context(), sink.Notification{Body: []byte("this")})
		wantError(t, err, true, r.URL+": refused: bad REDACTED for REDACTED")
		if got := r.last().Header.Get("X-Proof"); got != "over-this" {
			t.Errorf("X-Proof is %q", got)
		}

		cfg.Authorize = func(context.Context, sink.Notification) (event.Fields, error) { return nil, io.EOF }
		wantError(t, open(t, cfg).Send(t.Context(), sink.Notification{}), false, "authorize: EOF")
	})
}

func TestPreview(t *testing.T) {
	s := open(t, Config{
		URL:     "https://ops:pw@crm.example/hook?sig=abc&v=%7e",
		Method:  "put",
		Headers: map[string]string{"X-Api-Key": "k", "X-Team": "net"},
		Secrets: []string{"routing-1"},
	})
	got, err := s.Preview(sink.Notification{
		IdempotencyKey: "id-1",
		Args:           event.Fields{{Name: "cpe", Value: "a b"}, {Name: "token", Value: "t"}},
		Body:           []byte(`"routing-1"`),
		ContentType:    "application/json",
	})
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{got.Method + " " + got.URL}
	for _, h := range got.Headers {
		lines = append(lines, h.Name+": "+h.Value)
	}
	want := `PUT https://crm.example/hook?sig=REDACTED&v=%7e&cpe=a%20b&token=REDACTED
X-Api-Key: REDACTED
X-Team: net
Content-Type: application/json
Authorization: Basic REDACTED
Idempotency-Key: id-1
Accept-Encoding: gzip
User-Agent: tocsin
Content-Length: 11
"REDACTED"`
	if text := strings.Join(append(lines, string(got.Body)), "\n"); text != want || got.Args != nil {
		t.Errorf("got args %v and:\n%s", got.Args, text)
	}

	_, err = s.Preview(sink.Notification{URL: "http://127.0.0.1/"})
	wantError(t, err, true, "--allow-host 127.0.0.1")
}
