package webhook_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/webhook"
)

func TestStandbyAnswers503UntilItTakesOver(t *testing.T) {
	db := memory.New()
	lease, err := db.Acquire(t.Context(), store.Lease{Name: "leader", Holder: "another"}, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	hook, err := webhook.New(webhook.Config{Address: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := alerting.New(alerting.Config{Store: db, Sources: map[string]source.Source{"in": hook}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	running.Go(func() { _ = engine.Run(ctx) })

	status := func(once func() bool) int {
		for !once() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		reply, err := client.Post("http://"+hook.Addr().String(), "application/json", strings.NewReader(`{}`))
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}
	standing := status(func() bool { return hook.Addr() != nil })
	if err := db.Release(ctx, lease); err != nil {
		t.Fatal(err)
	}
	if leading := status(hook.Ready); standing != http.StatusServiceUnavailable || leading != http.StatusOK {
		t.Fatalf("got %d standing by and %d leading", standing, leading)
	}
}
