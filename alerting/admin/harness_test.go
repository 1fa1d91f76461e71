package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rule(name, from, when string, sinks ...string) alerting.Rule {
	r := alerting.Rule{Name: name, From: from, When: condition.MustCompile(when)}
	for _, to := range sinks {
		r.Send = append(r.Send, alerting.Action{To: to})
	}
	return r
}

// run runs an engine that h watches until the test ends.
func run(tb testing.TB, h *admin.Handler, tenant string, cfg alerting.Config) *alerting.Engine {
	tb.Helper()
	cfg.Store, cfg.Logger, cfg.DrainTimeout = memory.New(), slog.New(slog.DiscardHandler), 100*time.Millisecond
	cfg.Observers = []alerting.Observer{h.Observer(tenant)}
	engine := must(alerting.New(cfg))
	done := make(chan error)
	go func() { done <- engine.Run(tb.Context()) }()
	tb.Cleanup(func() {
		if err := <-done; err != nil {
			tb.Log(err)
		}
	})
	tb.Cleanup(h.Watch(tenant, engine))
	return engine
}

// A plant pages for high pressure and logs high temperatures. Its pager can be made to refuse.
type plant struct {
	*admin.Handler
	engine       *alerting.Engine
	events       *source.Push
	refusing     atomic.Bool
	paged, noted atomic.Int64
}

func newPlant(t *testing.T, h *admin.Handler, tenant string) *plant {
	p := &plant{Handler: h, events: source.NewPush()}
	p.engine = run(t, h, tenant, alerting.Config{
		Sources: map[string]source.Source{"plant": p.events},
		Sinks: map[string]sink.Sink{
			"pager": sink.Func(func(_ context.Context, n sink.Notification) error {
				if p.refusing.Load() {
					return sink.Permanent(errors.New("will not take " + string(n.Body)))
				}
				p.paged.Add(1)
				return nil
			}),
			"log": sink.Func(func(context.Context, sink.Notification) error {
				p.noted.Add(1)
				return nil
			}),
		},
		Rules: []alerting.Rule{rule("pressure", "plant", `bar > 6 and pump != 'spare'`, "pager"), rule("heat", "plant", `celsius > 90`, "log")},
	})
	return p
}

func (p *plant) submit(t *testing.T, events ...string) {
	t.Helper()
	for _, e := range events {
		if err := p.events.Submit(t.Context(), []byte(e)); err != nil {
			t.Fatal(err)
		}
	}
}

// bury makes a dead letter of each event.
func (p *plant) bury(t *testing.T, events ...string) {
	t.Helper()
	p.refusing.Store(true)
	p.submit(t, events...)
	p.refusing.Store(false)
}

func local(method, target, body string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.RemoteAddr, r.Host = "127.0.0.1:4000", "localhost:8081"
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// call makes a request such as "GET flow?q=x", which must succeed.
func call[T any](t *testing.T, h http.Handler, request, body string) (answer T) {
	t.Helper()
	method, target, _ := strings.Cut(request, " ")
	w := serve(h, local(method, "/api/"+target, body))
	if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil || w.Code != http.StatusOK {
		t.Fatalf("%s: status %d, %s", request, w.Code, w.Body)
	}
	return answer
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
