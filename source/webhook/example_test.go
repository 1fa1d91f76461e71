package webhook_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/webhook"
	"github.com/tocsin/tocsin/template"
)

// A host mounts the source in its own mux.
func Example() {
	hook, err := webhook.New(webhook.Config{NoListener: true})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/events", hook)

	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"plant": hook},
		Sinks: map[string]sink.Sink{"screen": sink.Func(func(_ context.Context, n sink.Notification) error {
			_, err := fmt.Printf("%s\n", n.Body)
			return err
		})},
		Rules: []alerting.Rule{{
			From: "plant",
			When: condition.MustCompile(`open`),
			Send: []alerting.Action{{To: "screen", Body: template.Must(template.Text("{{door}} is open"))}},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		for !hook.Ready() {
			time.Sleep(time.Millisecond)
		}
		reply, body := httptest.NewRecorder(), `[{"door": "north", "open": false}, {"door": "south", "open": true}]`
		mux.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/events", strings.NewReader(body)))
		fmt.Println(reply.Code)
	}()
	if err := engine.Run(ctx); err != nil {
		log.Print(err)
	}
	// Output:
	// south is open
	// 200
}
