package health_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/health"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

var errLeaky = errors.New("post \"https://me:hunter2@crm.example/hook/hunter2?key=hunter2\": no\nroute")

// A broken source cannot be read.
type broken struct{ source.Source }

func (broken) Read(context.Context, []source.Message) (int, error) { return 0, errLeaky }

// run starts an engine whose one destination is down.
func run(t *testing.T, in source.Source) *alerting.Engine {
	t.Helper()
	e, err := alerting.New(alerting.Config{
		Store: memory.New(), Logger: slog.New(slog.DiscardHandler), Sources: map[string]source.Source{"in": in},
		Sinks: map[string]sink.Sink{"crm": sink.Func(func(context.Context, sink.Notification) error { return errLeaky })},
		Rules: []alerting.Rule{{From: "in", Send: []alerting.Action{{To: "crm"}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = e.Run(t.Context()) })
	t.Cleanup(running.Wait)
	synctest.Wait()
	return e
}

func ask(t *testing.T, h *health.Handler, method, path, accept string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), method, path, nil)
	r.Header.Set("Accept", accept)
	h.ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, h *health.Handler, path string, status int, body string) {
	t.Helper()
	if w := ask(t, h, http.MethodGet, path, "*/*"); w.Code != status || w.Body.String() != body {
		t.Errorf("%s: got %d %q, want %d %q", path, w.Code, w.Body, status, body)
	}
}

func TestTheHostIsReadyFromStartToStop(t *testing.T) {
	h := new(health.Handler)
	expect(t, h, "/healthz", 200, "alive\nerror: host: it is starting\n")
	h.Start()
	expect(t, h, "/any/prefix/readyz", 200, "ready\n")
	if got := ask(t, h, http.MethodGet, "/readyz", "application/json").Body.String(); got != `{"ready":true,"problems":[]}`+"\n" {
		t.Errorf("got %s", got)
	}
	h.Stop()
	h.Start()
	expect(t, h, "/readyz", 503, "not ready\nerror: host: it is stopping\n")
	expect(t, h, "/healthz", 200, "alive\nerror: host: it is stopping\n")
	expect(t, h, "/other", 404, "404 page not found\n")
	if w := ask(t, h, http.MethodPost, "/readyz", ""); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST got %d", w.Code)
	}
}

const cause = "post \"https://crm.example\": no route\n"

func TestADestinationThatIsDownIsNamedAndReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, in := new(health.Handler), source.NewPush()
		h.Watch("", run(t, in))
		h.Start()
		expect(t, h, "/readyz", 200, "ready\n")
		for range 20 {
			if err := in.Submit(t.Context(), []byte("{}")); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Minute)
		expect(t, h, "/readyz", 200, "ready\nwarning: destination crm: it is paused with 20 waiting: "+cause)
	})
}

func TestAFailingSourceIsUnreadyUnlessItIsATenants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, e := new(health.Handler), run(t, broken{})
		h.Start()
		h.Watch("acme", e)
		release := h.Watch("", e)
		expect(t, h, "/readyz", 503, "not ready\nerror: source in: "+cause+"warning: tenant acme: source in: "+cause)
		release()
		expect(t, h, "/readyz", 200, "ready\nwarning: tenant acme: source in: "+cause)
	})
}

func TestALongListKeepsWhatFailsReadiness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, e := new(health.Handler), run(t, broken{})
		for i := range 150 {
			h.Watch(fmt.Sprint("t", i), e)
		}
		w := ask(t, h, http.MethodGet, "/readyz", "text/html, Application/JSON;q=0.9")
		var r health.Report
		if err := json.Unmarshal(w.Body.Bytes(), &r); err != nil {
			t.Fatal(err)
		}
		if w.Code != 503 || r.Ready || len(r.Problems) != 100 || r.More != 51 || r.Problems[0].Part != "host" || r.Problems[1].Tenant != "t0" {
			t.Errorf("got %d %+v", w.Code, r)
		}
		if text := ask(t, h, http.MethodGet, "/readyz", "").Body.String(); !strings.HasSuffix(text, "and 51 more\n") {
			t.Errorf("got %s", text)
		}
	})
}
