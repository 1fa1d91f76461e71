package webhook_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/webhook"
)

// runEngine sends every event to out. Each call of post is an attempt at the same request.
func runEngine(t *testing.T, out sink.Func) (post func() answer, stop func()) {
	src := build(t, webhook.Config{NoListener: true})
	engine, err := alerting.New(alerting.Config{
		Store: memory.New(), Logger: slog.New(slog.DiscardHandler),
		Sources: map[string]source.Source{"in": src},
		Sinks:   map[string]sink.Sink{"out": out},
		Rules:   []alerting.Rule{{From: "in", Send: []alerting.Action{{To: "out"}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = engine.Run(ctx) })
	t.Cleanup(running.Wait)
	synctest.Wait()
	return func() answer {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}"))
		r.Header.Set("Idempotency-Key", "k")
		src.ServeHTTP(w, r)
		return answerOf(w.Result(), nil)
	}, stop
}

func TestSendersDoNotWaitForADestinationThatIsDown(t *testing.T) {
	for name, out := range map[string]sink.Func{
		"failing": func(context.Context, sink.Notification) error { return errors.New("down") },
		"hanging": func(ctx context.Context, _ sink.Notification) error { <-ctx.Done(); return ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			post, _ := runEngine(t, out)
			start := time.Now()
			if post().want(t, http.StatusOK, ""); time.Since(start) > 2*time.Second {
				t.Errorf("with a %s destination, the answer took %v", name, time.Since(start))
			}
		})
	}
}

func TestRepeatsShareAnAnswerThroughAShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent atomic.Int32
		post, stop := runEngine(t, func(context.Context, sink.Notification) error {
			time.Sleep(200 * time.Millisecond)
			sent.Add(1)
			return nil
		})
		var senders sync.WaitGroup
		for range 2 {
			senders.Go(func() { post().want(t, http.StatusOK, "") })
		}
		synctest.Wait()
		stop()
		synctest.Wait()
		post().want(t, http.StatusServiceUnavailable, "not taking events")
		if senders.Wait(); sent.Load() != 1 {
			t.Errorf("%d notifications were sent, want 1", sent.Load())
		}
	})
}
